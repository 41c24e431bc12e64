//! Between a reply and what an engine answered.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use mergeproof_core::{
    BString, ConflictView, Conflicts, Ending, Failure, ObjectId, ObjectKind, Outcome, Store, Trace,
};

use super::protocol::{Conflict, ConflictedFiles, Id, Object, Reply, TreePath};
use super::stages::StagedPath;
use crate::Attempt;

impl Reply {
    /// Takes the objects that the merge wrote out of `store`.
    pub(crate) fn new(id: u64, attempt: Attempt, store: &Store) -> Self {
        let objects = store.take_written().filter_map(|(kind, data)| match kind {
            ObjectKind::Blob => Some(Object::Blob(BASE64_STANDARD.encode(data))),
            ObjectKind::Tree => Some(Object::Tree(BASE64_STANDARD.encode(data))),
            ObjectKind::Commit | ObjectKind::Tag => None,
        });
        let reply =
            Self { id, objects: objects.collect(), trace: attempt.trace, ..Self::default() };
        let outcome = match attempt.result {
            Ok(outcome) => outcome,
            Err(failure) => return reply.failing(failure),
        };
        Self {
            tree: outcome.merged_tree().map(Id),
            stages: outcome.stages.into_iter().map(StagedPath::from).collect(),
            conflicts: listed(outcome.conflicts),
            conflicted_files: match outcome.view {
                ConflictView::InResult | ConflictView::NothingMerged => ConflictedFiles::InResult,
                ConflictView::Separate(tree) => ConflictedFiles::Separate(Id(tree)),
                ConflictView::Unavailable => ConflictedFiles::Unavailable,
            },
            messages: outcome.messages,
            ..reply
        }
    }

    pub(crate) fn of_operation(id: u64, ending: Result<Ending, Failure>, trace: Trace) -> Self {
        let reply = Self { id, trace, ..Self::default() };
        match ending {
            Ok(Ending::Done) => Self { done: true, ..reply },
            Ok(Ending::Stopped(conflicts)) => {
                Self { stopped: true, conflicts: listed(conflicts), ..reply }
            }
            Ok(Ending::Refused(why)) => Self { refused: Some(why), ..reply },
            Err(failure) => reply.failing(failure),
        }
    }

    fn failing(self, failure: Failure) -> Self {
        match failure {
            Failure::Engine(why) => Self { error: Some(why), ..self },
            Failure::Unsupported(why) => Self { unsupported: Some(why), ..self },
            Failure::Skipped => Self { setup_failed: Some(failure.to_string()), ..self },
            Failure::Setup(why) | Failure::Harness(why) => Self { setup_failed: Some(why), ..self },
        }
    }

    fn take_failures(&mut self) -> Vec<Failure> {
        let all = [
            self.error.take().map(Failure::Engine),
            self.unsupported.take().map(Failure::Unsupported),
            self.setup_failed.take().map(Failure::Setup),
        ];
        all.into_iter().flatten().collect()
    }

    /// The outer error says how the reply is malformed.
    pub(super) fn into_ending(
        mut self,
        trace: &mut Trace,
    ) -> Result<Result<Ending, Failure>, String> {
        let mut all = Vec::from_iter(self.take_failures().into_iter().map(Err));
        trace.steps.append(&mut self.trace.steps);
        trace.details.append(&mut self.trace.details);
        trace.violations.append(&mut self.trace.violations);
        let has_stopped = self.stopped || !self.conflicts.is_empty();
        all.extend(self.done.then_some(Ok(Ending::Done)));
        all.extend(self.refused.map(|why| Ok(Ending::Refused(why))));
        all.extend(has_stopped.then(|| Ok(Ending::Stopped(by_path(self.conflicts)))));
        match (all.pop(), all.is_empty() && self.tree.is_none()) {
            (Some(ending), true) => Ok(ending),
            _ => Err("needs no tree, and exactly one of done, stopped or conflicts, refused, error, unsupported and setup_failed".into()),
        }
    }

    /// Moves the objects into `store`, which has the commit `ours`. The outer error says how the
    /// reply is malformed.
    pub(super) fn accept(
        mut self,
        store: &Store,
        ours: ObjectId,
        trace: &mut Trace,
    ) -> Result<Result<Outcome, Failure>, String> {
        let failures = self.take_failures();
        *trace = self.trace;
        if self.done || self.stopped || self.refused.is_some() {
            return Err("done, stopped and refused answer only a request with a checkout".into());
        }
        let tree = match (self.tree, &failures[..]) {
            (Some(tree), []) => tree.0,
            (None, []) if !self.conflicts.is_empty() => {
                store.commit(ours).map_err(|error| error.to_string())?.tree
            }
            (None, [failure]) => return Ok(Err(failure.clone())),
            _ => {
                return Err("needs a tree or conflicts, or else exactly one of error, unsupported and setup_failed".into());
            }
        };
        for object in self.objects {
            let (kind, text) = match object {
                Object::Blob(text) => (ObjectKind::Blob, text),
                Object::Tree(text) => (ObjectKind::Tree, text),
            };
            let data = BASE64_STANDARD.decode(text).map_err(|_| "an object is not Base64")?;
            store.write(kind, &data).map_err(|error| error.to_string())?;
        }
        let mut outcome =
            Outcome { messages: self.messages, ..Outcome::new(tree, by_path(self.conflicts)) };
        if outcome.is_clean() && !self.stages.is_empty() {
            return Err("has stages and no conflicts".into());
        }
        for staged in self.stages {
            staged
                .add_to(&mut outcome.stages, store)
                .map_err(|error| format!("in its stages, {error}"))?;
        }
        outcome.view = match self.conflicted_files {
            _ if self.tree.is_none() => ConflictView::NothingMerged,
            ConflictedFiles::InResult => ConflictView::InResult,
            ConflictedFiles::Separate(tree) => ConflictView::Separate(tree.0),
            ConflictedFiles::Unavailable => ConflictView::Unavailable,
        };
        Ok(Ok(outcome))
    }
}

fn listed(conflicts: Conflicts) -> Vec<Conflict> {
    let conflict =
        |(path, kinds): (BString, _)| Conflict { path: TreePath::Bytes(path.into()), kinds };
    conflicts.into_iter().map(conflict).collect()
}

fn by_path(listed: Vec<Conflict>) -> Conflicts {
    let mut conflicts = Conflicts::new();
    for Conflict { path, kinds } in listed {
        conflicts.entry(path.into()).or_default().extend(kinds);
    }
    conflicts
}

#[cfg(test)]
mod tests {
    use mergeproof_core::{HashKind, Mode, Stages};
    use proptest::prelude::*;

    use super::*;
    use crate::exec::protocol::encode;

    proptest! {
        #![proptest_config(mergeproof_core::seeded(64))]

        #[test]
        fn an_outcome_crosses_the_pipe_whole(path: Vec<u8>, content: Vec<u8>, kinds: Vec<String>) {
            let [theirs, ours] = [(); 2].map(|()| Store::in_memory(HashKind::Sha256));
            let entry = theirs.write_entry(Mode::File, &content).unwrap();
            let tree = theirs.write_tree(&[("f".into(), entry)].into()).unwrap();
            let stages = [("g".into(), Stages { theirs: Some(entry), ..Stages::default() })].into();
            let outcome = Outcome { stages, ..Outcome::new(tree, Conflicts::from([(path.into(), kinds)])) };
            let line = encode(&Reply::new(1, Ok(outcome.clone()).into(), &theirs)).unwrap();

            let reply: Reply = serde_json::from_slice(&line).unwrap();
            prop_assert_eq!(reply.accept(&ours, tree, &mut Trace::default()), Ok(Ok(outcome)));
            prop_assert_eq!(ours.entry(tree, b"f").unwrap(), Some(entry));
            prop_assert_eq!(&*ours.content(entry).unwrap(), &content[..]);
        }
    }
}
