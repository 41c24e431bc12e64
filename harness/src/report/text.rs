//! Words for a terminal, whatever the rows hold.

use mergeproof_judge::Reason;

const REASON_WIDTH: usize = 160;

/// A titled list of at most `limit` items, or nothing if there are none.
pub fn section(
    title: &str,
    items: impl ExactSizeIterator<Item = String>,
    limit: usize,
) -> Vec<String> {
    let count = items.len();
    let heading = (count > 0).then(|| format!("\n{title}: {count}"));
    let rest = (count > limit).then(|| format!("  and {} more", count - limit));
    let items = items.take(limit).map(|item| format!("  {}", one_line(&item)));
    heading.into_iter().chain(items).chain(rest).collect()
}

pub fn rows(count: usize) -> String {
    format!("{count} {}", if count == 1 { "row" } else { "rows" })
}

pub fn shortened(reasons: &[Reason]) -> String {
    let text = Reason::join(reasons, "; ");
    match text.char_indices().nth(REASON_WIDTH) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

/// Text from a row with its control characters escaped, so that it cannot steer a terminal.
pub fn one_line(text: &str) -> String {
    // XML cannot hold the last two.
    let is_hidden = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let escape = |c: char| if is_hidden(c) { c.escape_debug().to_string() } else { c.into() };
    text.chars().map(escape).collect()
}
