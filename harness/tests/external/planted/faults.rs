//! Faults that an engine might gain. Each strikes at the first path that suits it.

use bstr::ByteSlice;
use mergeproof_core::{ConflictView, Failure, Mode, Outcome, is_binary, path};
use mergeproof_engines::MergeInput;

#[derive(Clone, PartialEq)]
pub struct File(Mode, Vec<u8>);

/// One path of a merge.
pub struct At {
    base: Option<File>,
    ours: Option<File>,
    theirs: Option<File>,
    result: Option<File>,
    is_conflicted: bool,
    is_nested: bool,
    /// The result has a file that a side added elsewhere, and lacks this one.
    may_have_moved: bool,
}

pub enum Damage {
    /// The path is reported as merged, to this.
    Becomes(Option<File>),
    Fails(&'static str),
}

pub type Fault = fn(&At) -> Option<Damage>;

pub const FAULTS: [(&str, Fault); 20] = [
    ("drops their new file", |at| at.when(at.is_theirs_alone() && at.base.is_none(), &None)),
    ("drops a file that both added alike", |at| {
        at.when(at.base.is_none() && at.ours.is_some() && at.ours == at.theirs, &None)
    }),
    ("drops an empty file", |at| at.when(at.result.as_ref()?.1.is_empty(), &None)),
    ("undoes their deletion", |at| {
        at.when(at.is_theirs_alone() && at.theirs.is_none() && !at.may_have_moved, &at.base)
    }),
    ("keeps a renamed file's old name", |at| {
        at.when(at.may_have_moved && at.theirs.is_none(), &at.ours)
    }),
    ("ignores their edit", |at| {
        at.when(at.is_theirs_alone() && at.base.is_some() && at.theirs.is_some(), &at.base)
    }),
    ("takes ours of two edits", |at| at.when(at.blend().is_some(), &at.ours)),
    ("hides a conflict", |at| at.when(at.is_conflicted && at.has_two_sides(), &at.result)),
    ("settles a conflict for theirs", |at| {
        at.when(at.is_conflicted && at.has_two_sides(), &at.theirs)
    }),
    ("lets a deletion beat an edit", |at| {
        at.when(at.is_conflicted && at.base.is_some() && !at.has_two_sides(), &None)
    }),
    ("takes our binary", |at| {
        at.when(at.is_conflicted && is_binary(&at.theirs.as_ref()?.1), &at.ours)
    }),
    ("takes our side of two adds", |at| {
        at.when(at.is_conflicted && at.base.is_none() && at.has_two_sides(), &at.ours)
    }),
    ("clears the executable bit", |at| at.with_mode(Mode::Executable, Mode::File)),
    ("writes a link as a file", |at| at.with_mode(Mode::Symlink, Mode::File)),
    ("drops the last line", |at| {
        at.rewritten(|text| {
            bstr::concat(
                text.lines_with_terminator().rev().skip(1).collect::<Vec<_>>().into_iter().rev(),
            )
        })
    }),
    ("doubles the first line", |at| {
        at.rewritten(|text| {
            [text.lines_with_terminator().next().unwrap_or_default(), text].concat()
        })
    }),
    ("turns CRLF into LF", |at| at.rewritten(|text| text.replace("\r\n", "\n"))),
    ("adds a final newline", |at| {
        at.rewritten(|text| [text.strip_suffix(b"\n").unwrap_or(text), b"\n"].concat())
    }),
    ("trims trailing spaces", |at| at.rewritten(|text| text.replace(" \n", "\n"))),
    ("fails on a new folder", |at| {
        (at.is_nested && at.base.is_none() && at.has_two_sides())
            .then_some(Damage::Fails("cannot create 'a': File exists (os error 17)"))
    }),
];

impl At {
    fn when(&self, is_struck: bool, file: &Option<File>) -> Option<Damage> {
        is_struck.then(|| Damage::Becomes(file.clone()))
    }

    fn is_theirs_alone(&self) -> bool {
        self.ours == self.base
            && self.theirs != self.base
            && self.result == self.theirs
            && !self.is_conflicted
    }

    fn has_two_sides(&self) -> bool {
        self.ours.is_some() && self.theirs.is_some()
    }

    /// The result, if it is a clean merge of two texts.
    fn blend(&self) -> Option<&File> {
        let is_new = |it: &&File| {
            [&self.ours, &self.theirs]
                .iter()
                .all(|side| side.as_ref().is_some_and(|side| side.1 != it.1))
        };
        self.result.as_ref().filter(is_new).filter(|_| !self.is_conflicted)
    }

    fn rewritten(&self, edit: fn(&[u8]) -> Vec<u8>) -> Option<Damage> {
        let File(mode, text) = self.blend()?;
        self.when(edit(text) != *text, &Some(File(*mode, edit(text))))
    }

    fn with_mode(&self, old: Mode, new: Mode) -> Option<Damage> {
        let File(mode, text) = self.result.as_ref()?;
        self.when(*mode == old && !self.is_conflicted, &Some(File(new, text.clone())))
    }
}

pub fn plant(fault: Fault, input: &MergeInput, mut outcome: Outcome) -> Result<Outcome, Failure> {
    let store = input.repo.store();
    let base = input
        .bases
        .first()
        .map_or(Ok(store.empty_tree()), |it| store.commit(*it).map(|it| it.tree))?;
    let [ours, theirs] = store.trees_of([input.ours, input.theirs])?;
    let paths = store.differences(&[base, ours, theirs, outcome.tree])?;
    let has_new_file = paths.iter().any(|at| at.entries[0].is_none() && at.entries[3].is_some());
    for at in &paths {
        let file = |n: usize| {
            let entry = at.entries[n].filter(|it| it.mode != Mode::Gitlink)?;
            Some(File(entry.mode, store.content(entry).ok()?.to_vec()))
        };
        let here = At {
            base: file(0),
            ours: file(1),
            theirs: file(2),
            result: file(3),
            is_conflicted: outcome.conflicts.contains_key(&at.path),
            is_nested: path::ancestors(&at.path).next().is_some(),
            may_have_moved: has_new_file && at.entries[0].is_some() && at.entries[3].is_none(),
        };
        match fault(&here) {
            None => continue,
            Some(Damage::Fails(why)) => return Err(Failure::Engine(why.into())),
            Some(Damage::Becomes(file)) => {
                let entry =
                    file.map(|File(mode, text)| store.write_entry(mode, &text)).transpose()?;
                outcome.tree = store.edit_tree(outcome.tree, &[(at.path.clone(), entry)].into())?;
                outcome.conflicts.remove(&at.path);
                outcome.stages.remove(&at.path);
                if outcome.conflicts.is_empty() {
                    outcome.view = ConflictView::InResult;
                }
                break;
            }
        }
    }
    Ok(outcome)
}
