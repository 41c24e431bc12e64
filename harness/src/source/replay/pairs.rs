//! The pairs file: a line for each merge, `OURS THEIRS ID`.

use std::collections::HashMap;

use mergeproof_core::path;

const ID_LIMIT: usize = 200;

/// Two revisions, and the name under which to report their merge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pair<'a> {
    pub(super) ours: &'a str,
    pub(super) theirs: &'a str,
    pub(super) id: &'a str,
}

impl<'a> Pair<'a> {
    /// From the fields `OURS THEIRS ID`. The error says what is wrong with them.
    pub fn new(fields: &[&'a str]) -> Result<Self, String> {
        let &[ours, theirs, id] = fields else {
            return Err(format!("expected the 3 fields OURS THEIRS ID, found {}", fields.len()));
        };
        if id.len() > ID_LIMIT {
            return Err(format!("the ID is longer than the limit of {ID_LIMIT} bytes"));
        }
        if !path::is_legal(id.as_bytes()) || id.contains(char::is_control) {
            return Err(format!(
                "the ID {id:?} must be a plain relative path, as it names a folder"
            ));
        }
        Ok(Self { ours, theirs, id })
    }
}

/// Each pair with its line, or the first bad line with its fault.
pub(super) fn parse(text: &str) -> Result<Vec<(usize, Pair<'_>)>, (usize, String)> {
    let mut lines_by_id = HashMap::new();
    let mut pairs = Vec::new();
    for (line, row) in (1..).zip(text.lines().map(str::trim)) {
        if row.is_empty() || row.starts_with('#') {
            continue;
        }
        let fields: Vec<&str> = row.split_ascii_whitespace().collect();
        let pair = Pair::new(&fields).map_err(|cause| (line, cause))?;
        if let Some(first) = lines_by_id.insert(pair.id, line) {
            return Err((line, format!("the ID {:?} is already taken by line {first}", pair.id)));
        }
        pairs.push((line, pair));
    }
    Ok(pairs)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_bad_line_is_named_with_its_fault() {
        let long = format!("a b {}", "x".repeat(ID_LIMIT + 1));
        for (row, fault) in [
            ("a b", "found 2"),
            ("a b c d", "found 4"),
            ("a b ../up", "relative path"),
            ("a b \u{1b}[0m", "relative path"),
            ("a b one", "taken by line 1"),
            (&long, "limit of 200"),
        ] {
            let (line, cause) = parse(&format!("a b one\n\n{row}")).unwrap_err();
            assert!(line == 3 && cause.contains(fault), "{row}: {line}: {cause}");
        }
    }

    proptest! {
        #![proptest_config(mergeproof_core::seeded(128))]

        #[test]
        fn layout_changes_nothing(
            rows in prop::collection::btree_map("[a-zé*-]{1,4}", ("[a-f~^]{1,4}", "[0-9]{1,4}"), 0..5),
            gap in "[ \t]{1,2}",
            ending in " ?\r?\n(\r?\n|# a b c\n)?",
        ) {
            let lines = rows.iter().map(|(id, (a, b))| format!("{a}{gap}{b}{gap}{id}"));
            let text = lines.collect::<Vec<_>>().join(&ending);
            let read = parse(&text).unwrap().into_iter().map(|(_, pair)| pair);
            let written = rows.iter().map(|(id, (ours, theirs))| Pair { ours, theirs, id });
            prop_assert!(read.eq(written));
        }
    }
}
