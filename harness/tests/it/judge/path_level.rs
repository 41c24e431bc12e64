//! A correct engine that knows nothing of renames, and conflicts whenever in doubt.

use std::collections::{BTreeMap, BTreeSet};

use bstr::BString;
use gix::diff::blob::InternedInput;
use gix::merge::blob::{Resolution, builtin_driver};
use mergeproof_core::{
    Conflicts, Entry, Failure, Files, Identity, ObjectId, Outcome, Stages, Store, Trace, is_binary,
    path,
};
use mergeproof_engines::{Capabilities, Engine, MergeInput};

pub struct PathLevel;

struct Merged<'a> {
    labels: [String; 2],
    store: &'a Store,
    base: Files,
    ours: Files,
    theirs: Files,
    result: Files,
    conflicts: Conflicts,
    stages: BTreeMap<BString, Stages>,
}

impl Engine for PathLevel {
    fn identity(&self) -> Identity {
        Identity::new("path-level", "1")
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { attributes: false, ..Capabilities::default() }
    }

    fn merge(&self, input: &MergeInput, _: &mut Trace) -> Result<Outcome, Failure> {
        Ok(Merged::new(input).outcome())
    }
}

fn three_way<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == theirs || theirs == base { Some(ours) } else { (ours == base).then_some(theirs) }
}

impl<'a> Merged<'a> {
    fn new(input: &MergeInput<'a>) -> Self {
        let (store, bases) = (input.repo.store(), input.bases);
        let files = |id: &ObjectId| store.files(store.commit(*id).unwrap().tree).unwrap();
        let older = bases.get(1..2).map(|second| store.merge_bases(bases[0], second).unwrap());
        let older =
            older.filter(|older| older.len() == 1 && bases.len() == 2).map(|it| files(&it[0]));
        let mut bases: Vec<Files> = bases.iter().map(files).collect();
        let clash =
            |one: &Files, other| one.keys().any(|it| path::below(other, it).next().is_some());
        if let (Some(older), [one, other]) = (older, &mut bases[..])
            && !clash(one, other)
            && !clash(other, one)
        {
            // Two bases agree wherever only one of them changed something.
            for path in
                [&older, one, other].into_iter().flat_map(Files::keys).cloned().collect::<Vec<_>>()
            {
                if let Some(entry) = three_way(older.get(&path), one.get(&path), other.get(&path))
                    .map(|it| it.copied())
                {
                    for base in [&mut *one, &mut *other] {
                        base.remove(&path);
                        base.extend(entry.map(|entry| (path.clone(), entry)));
                    }
                }
            }
        }
        let mut merged = Self {
            labels: input.labels(),
            store,
            base: bases.first().cloned().unwrap_or_default(),
            ours: files(&input.ours),
            theirs: files(&input.theirs),
            result: Files::new(),
            conflicts: Conflicts::new(),
            stages: BTreeMap::new(),
        };
        for path in merged.paths() {
            let [base, ours, theirs] = merged.inputs(&path);
            let disputed = bases.iter().any(|other| other.get(&path) != base.as_ref());
            let (entry, clean) = match (three_way(base, ours, theirs), ours, theirs) {
                (Some(entry), ..) if !disputed || ours == theirs => (entry, true),
                // With no base to go by, no one file keeps every change.
                (_, Some(_), Some(_)) if disputed => {
                    merged.stages.insert(path.clone(), Stages { base: None, ours, theirs });
                    (ours, false)
                }
                (_, Some(ours), Some(theirs)) => merged.both(base, ours, theirs),
                _ => (ours.or(theirs), false),
            };
            merged.result.extend(entry.map(|entry| (path.clone(), entry)));
            if !clean {
                merged.conflicts.insert(path, Vec::new());
            }
        }
        for path in merged.paths() {
            if path::below(&merged.result, &path).next().is_some()
                && let Some(entry) = merged.result.remove(&path)
            {
                let displaced =
                    BString::from([&path, &b"~"[..], input.labels()[0].as_bytes()].concat());
                merged.result.insert(displaced.clone(), entry);
                merged.conflicts.insert(displaced, Vec::new());
            }
        }
        merged
    }

    fn both(&self, base: Option<Entry>, ours: Entry, theirs: Entry) -> (Option<Entry>, bool) {
        let base = base.filter(|base| base.mode.is_regular() || !ours.mode.is_regular());
        let contents = [base, Some(ours), Some(theirs)].map(|entry| self.content(entry));
        let all_regular = base.iter().chain([&ours, &theirs]).all(|entry| entry.mode.is_regular());
        let mode =
            three_way(base.map(|base| base.mode), Some(ours.mode), Some(theirs.mode)).flatten();
        if !all_regular || contents.iter().any(|content| is_binary(content)) {
            let id = three_way(base.map(|base| base.id), Some(ours.id), Some(theirs.id)).flatten();
            let merged = Entry { mode: mode.unwrap_or(ours.mode), id: id.unwrap_or(ours.id) };
            let is_one_kind =
                ours.mode == theirs.mode || ours.mode.is_regular() && theirs.mode.is_regular();
            return (Some(if is_one_kind { merged } else { ours }), false);
        }
        let [current, other] = self.labels.each_ref().map(|label| Some(label.as_str().into()));
        let [old, our_text, their_text] = &contents;
        let (mut text, mut scratch) = (Vec::new(), InternedInput::default());
        let resolution = builtin_driver::text(
            &mut text,
            &mut scratch,
            builtin_driver::text::Labels { ancestor: None, current, other },
            our_text,
            old,
            their_text,
            Default::default(),
        );
        let entry = self.store.write_entry(mode.unwrap_or(ours.mode), &text).unwrap();
        (Some(entry), mode.is_some() && resolution != Resolution::Conflict)
    }

    fn paths(&self) -> BTreeSet<BString> {
        [&self.base, &self.ours, &self.theirs].into_iter().flat_map(Files::keys).cloned().collect()
    }

    fn inputs(&self, path: &BString) -> [Option<Entry>; 3] {
        [&self.base, &self.ours, &self.theirs].map(|files| files.get(path).copied())
    }

    fn content(&self, entry: Option<Entry>) -> Vec<u8> {
        entry.map_or(Vec::new(), |entry| self.store.content(entry).unwrap().to_vec())
    }

    fn outcome(self) -> Outcome {
        let outcome = Outcome::new(self.store.write_tree(&self.result).unwrap(), self.conflicts);
        Outcome { stages: self.stages, ..outcome }
    }
}
