//! What the author of a text says, as opposed to what it only shows.
//!
//! Templates explain how to declare a revert in comments, code, quotations and unticked boxes.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

/// The text without those parts. Inline code goes only if it `is_example`, since ids stand in it.
pub fn said(text: &str, is_example: impl Fn(&str) -> bool) -> String {
    let (mut unsaid, mut item): (Vec<Range<usize>>, _) = (Vec::new(), 0..0);
    for (event, range) in Parser::new_ext(text, Options::ENABLE_TASKLISTS).into_offset_iter() {
        match event {
            Event::Start(Tag::Item) => item = range,
            Event::TaskListMarker(false) => unsaid.push(item.clone()),
            Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_)) => unsaid.push(range),
            Event::Code(code) if is_example(&code) => unsaid.push(range),
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                unsaid.extend(comments(text, range));
            }
            _ => {}
        }
    }
    unsaid.sort_by_key(|range| range.start);
    let (mut said, mut done) = (String::new(), 0);
    for range in unsaid {
        said += &text[done..range.start.max(done)];
        done = done.max(range.end);
        said.extend(text[..done].ends_with('\n').then_some('\n'));
    }
    said + &text[done..]
}

/// The comments that open within `html`. One that is never closed hides the rest of the page.
fn comments(text: &str, html: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let (offset, mut done) = (html.start, 0);
    text[html].match_indices("<!--").filter_map(move |(at, _)| {
        let start = Some(offset + at).filter(|start| *start >= done)?;
        done = text[start..].find("-->").map_or(text.len(), |end| start + end + "-->".len());
        Some(start..done)
    })
}
