//! The output of `git merge-tree --write-tree -z --messages`.

use std::collections::BTreeMap;

use bstr::{BStr, BString, ByteSlice};
use mergeproof_core::{Conflicts, ObjectId, Outcome};

/// Every type of message that reports a conflict starts so; the prose beside it is never parsed.
const CONFLICT: &str = "CONFLICT";

/// The output and exit code for one merge. `None` if they are not a whole answer.
pub fn parse_single(output: &[u8], code: i32) -> Option<Outcome> {
    let status: &[u8] = match code {
        0 => b"1\0",
        1 => b"0\0",
        _ => return None,
    };
    parse_batch(&[status, output, b"\0"].concat()).next()
}

/// The whole answers at the start of the output of `--stdin`.
pub fn parse_batch(output: &[u8]) -> impl Iterator<Item = Outcome> {
    let mut fields = Fields(output);
    std::iter::from_fn(move || {
        let (status, tree) = (fields.next()?, fields.id()?);
        let outcome = fields.conflicts_and_messages(tree)?;
        match status.as_bytes() {
            b"1" => Some(Outcome::clean(tree)),
            b"0" if !outcome.is_clean() => Some(outcome),
            _ => None,
        }
    })
}

struct Fields<'a>(&'a [u8]);

struct Message<'a> {
    paths: Vec<&'a BStr>,
    kind: &'a BStr,
    prose: &'a BStr,
}

impl<'a> Fields<'a> {
    fn next(&mut self) -> Option<&'a BStr> {
        let (field, rest) = self.0.split_once_str(b"\0")?;
        self.0 = rest;
        Some(field.as_bstr())
    }

    /// The next field of a section; `Some(None)` at its end.
    fn in_section(&mut self) -> Option<Option<&'a BStr>> {
        self.next().map(|field| (!field.is_empty()).then_some(field))
    }

    fn id(&mut self) -> Option<ObjectId> {
        ObjectId::from_hex(self.next()?).ok()
    }

    fn conflicts_and_messages(&mut self, tree: ObjectId) -> Option<Outcome> {
        let mut conflicts = Conflicts::new();
        while let Some(stage) = self.in_section()? {
            conflicts.entry(stage.split_once_str(b"\t")?.1.into()).or_default();
        }
        let mut messages = Vec::new();
        while let Some(count) = self.in_section()? {
            let count: usize = count.to_str().ok()?.parse().ok()?;
            let paths = (0..count).map(|_| self.next()).collect::<Option<_>>()?;
            messages.push(Message { paths, kind: self.next()?, prose: self.next()? });
            // Advice on submodules follows the last message, with no count and no terminator.
            if self.0.starts_with(b"Recursive merging") {
                self.0 = &self.0[self.0.find_byte(0)?..];
            }
        }
        messages.retain(|message| message.kind.starts_with_str(CONFLICT));
        // Messages may name a file as it was called before a directory displaced it.
        let displaced = messages.iter().filter_map(|message| match message.paths[..] {
            [new, old] if message.kind == "CONFLICT (file/directory)" => Some((old, new)),
            _ => None,
        });
        let displaced: BTreeMap<&BStr, &BStr> =
            displaced.filter(|(old, _)| !conflicts.contains_key(*old)).collect();
        for message in &mut messages {
            message.paths.iter_mut().for_each(|path| *path = displaced.get(path).unwrap_or(path));
            attach(&mut conflicts, message);
        }
        let prose = messages.iter().map(|message| message.prose.trim_end().to_str_lossy().into());
        Some(Outcome { messages: prose.collect(), ..Outcome::new(tree, conflicts) })
    }
}

/// Gives the message's type to the conflicted paths that it names. Some conflicts, such as a
/// directory renamed two ways, leave no path unmerged: their first path stands for them.
fn attach(conflicts: &mut Conflicts, message: &Message) {
    let mut named: Vec<&BStr> = message.paths.clone();
    named.retain(|path| conflicts.contains_key(*path));
    if named.is_empty() {
        named.extend(message.paths.first());
    }
    for path in named {
        let kinds = conflicts.entry(BString::from(path)).or_default();
        if !kinds.iter().any(|kind| kind == message.kind) {
            kinds.push(message.kind.to_string());
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

    fn conflicted(path: &[u8]) -> Vec<u8> {
        let stage = format!("0\0{TREE}\x00100644 {TREE} 2\t");
        [stage.as_bytes(), path, b"\0\x001\0", path, b"\0CONFLICT (contents)\0words\n\0\0"].concat()
    }

    proptest! {
        #![proptest_config(mergeproof_core::seeded(256))]

        #[test]
        fn a_cut_batch_yields_exactly_its_whole_answers(
            paths in prop::collection::vec(prop::collection::vec(1..=255u8, 1..6), 1..4),
            cut in any::<prop::sample::Index>(),
        ) {
            let answers: Vec<_> = paths.iter().map(|path| conflicted(path)).collect();
            let output = answers.concat();
            let cut = cut.index(output.len() + 1);
            let whole = (1..=answers.len()).filter(|n| answers[..*n].concat().len() <= cut);
            let parsed = parse_batch(&output[..cut]).flat_map(|o| o.conflicts.into_keys());
            prop_assert_eq!(parsed.collect::<Vec<_>>(), &paths[..whole.count()]);
        }

        #[test]
        fn noise_is_not_an_answer(noise in prop::collection::vec(0..60u8, 0..80)) {
            prop_assert_eq!(parse_single(&noise, 0), None);
            prop_assert_eq!(parse_batch(&noise).count(), 0);
        }
    }
}
