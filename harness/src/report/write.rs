//! A row as a line that [`read`](super::read) accepts, whatever an engine put into it.

use bstr::ByteSlice;
use mergeproof_judge::Reason;
use serde_json::Value;

use super::read::ROW_LIMIT;
use super::row::Row;
use super::version1;

/// What an oversized row keeps of each text and list. No row exceeds the limit after the last.
const KEPT: [(usize, usize); 2] = [(4096, 1000), (1000, 64)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// The Oak suite's names.
    One,
    Two,
}

/// With its newline. A row that is over the limit is cut down first, and keeps its verdict.
pub fn line(row: &mut Row, version: Version) -> Vec<u8> {
    let mut line = encode(row, version);
    for (bytes, items) in KEPT {
        if line.len() as u64 > ROW_LIMIT {
            cut_down(row, bytes, items);
            line = encode(row, version);
        }
    }
    line
}

fn encode(row: &Row, version: Version) -> Vec<u8> {
    let encoded = match version {
        Version::One => serde_json::to_vec(&version1::write::to_json(row)),
        Version::Two => serde_json::to_vec(row),
    };
    let mut line = encoded.expect("our maps have text for keys");
    // JSON allows these raw, but many readers of lines would end the row there.
    if !line.is_ascii() {
        for separator in ['\u{85}', '\u{2028}', '\u{2029}'] {
            line = line.replace(separator.to_string(), format!("\\u{:04x}", separator as u32));
        }
    }
    line.push(b'\n');
    line
}

fn cut_down(row: &mut Row, bytes: usize, items: usize) {
    // These nest as deep as the engine likes.
    row.engine_result.iter_mut().for_each(|result| result.details.clear());
    row.evidence.iter_mut().for_each(|evidence| evidence.truncated = true);
    let loses_reasons = row.reasons.len() > items;
    let mut json = serde_json::to_value(&*row).expect("our maps have text for keys");
    clip(&mut json, bytes, items);
    *row = serde_json::from_value(json).expect("no field is dropped, and no fixed word is so long");
    if loses_reasons {
        // So that no known bug explains it by accident.
        row.reasons.push(Reason::CutShort);
        row.known_bug = None;
    }
}

fn clip(json: &mut Value, bytes: usize, items: usize) {
    match json {
        Value::String(text) => clip_text(text, bytes),
        Value::Array(list) => {
            list.truncate(items);
            list.iter_mut().for_each(|item| clip(item, bytes, items));
        }
        Value::Object(fields) => {
            for (mut key, mut value) in std::mem::take(fields).into_iter().take(items) {
                clip_text(&mut key, bytes);
                clip(&mut value, bytes, items);
                fields.insert(key, value);
            }
        }
        _ => {}
    }
}

fn clip_text(text: &mut String, bytes: usize) {
    if text.len() > bytes {
        text.truncate(text.floor_char_boundary(bytes));
        text.push('…');
    }
}
