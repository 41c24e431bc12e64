//! YAML as data. An alias stays one, so that an edit to its anchor is a single change.

use std::borrow::Cow;

use saphyr::Scalar;
use saphyr_parser::{Event, Parser, ScalarStyle, Tag};

use super::data::{file, group, list, map, scalar, string};
use crate::finding::Flaw;
use crate::syntax::node::{DEEPEST, Node, Tree};

pub fn parse(text: &str) -> Result<Tree, Flaw> {
    // The parser counts in characters. What is left of these when scalars are blanked is markup.
    let mut markup = Vec::from_iter(text.chars());
    let (mut open, mut items) = (Vec::new(), Vec::new());
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|_| Flaw::SyntaxBroken)?;
        let source = markup.get_mut(span.start.index()..span.end.index()).unwrap_or_default();
        match event {
            Event::Alias(_) => items.push(scalar(String::from_iter(&*source))),
            Event::Scalar(text, style, _, tag) => {
                // The span of a quoted scalar takes in the comment after it.
                let quote = source.first().filter(|first| ['"', '\''].contains(first));
                let end = quote.and_then(|quote| source.iter().rposition(|it| it == quote));
                let end = end.map_or(source.len(), |at| at + 1);
                source[..end].iter_mut().filter(|it| **it == '#').for_each(|it| *it = '_');
                items.push(tagged(tag, resolved(text, style)));
            }
            // Each level is up to three nodes deep.
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() * 3 > DEEPEST => {
                return Err(Flaw::SyntaxBroken);
            }
            Event::SequenceStart(_, tag) | Event::MappingStart(_, tag) => {
                open.push((tag, std::mem::take(&mut items)));
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let (tag, outer) = open.pop().ok_or(Flaw::SyntaxBroken)?;
                let mut inner = std::mem::replace(&mut items, outer).into_iter();
                let node = match event {
                    Event::SequenceEnd => list(inner.collect()),
                    _ => map(std::iter::from_fn(|| inner.next().zip(inner.next())).collect()),
                };
                items.push(tagged(tag, node));
            }
            _ => {}
        }
    }
    let markup = String::from_iter(markup);
    let lines = markup.lines().zip(text.lines());
    let comments = lines.filter_map(|(markup, line)| Some(line[markup.find('#')?..].to_owned()));
    Ok(file(items, comments))
}

fn resolved(text: Cow<str>, style: ScalarStyle) -> Node {
    if style != ScalarStyle::Plain {
        return string(&text);
    }
    match Scalar::parse_from_cow(text) {
        Scalar::Null => scalar("null"),
        Scalar::Boolean(value) => scalar(value),
        Scalar::Integer(value) => scalar(value),
        Scalar::FloatingPoint(value) => scalar(value),
        Scalar::String(text) => string(&text),
    }
}

fn tagged(tag: Option<Cow<Tag>>, value: Node) -> Node {
    match tag {
        Some(tag) => group("tagged", [scalar(tag), value]),
        None => value,
    }
}
