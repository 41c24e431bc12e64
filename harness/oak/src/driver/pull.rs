//! The client's merge: `oak pull` brings main into the branch.

use std::collections::BTreeSet;

use bstr::{BString, ByteSlice};
use mergeproof_core::{
    Changes, ConflictView, Failure, Mode, ObjectId, Outcome, State, Trace, path,
};
use mergeproof_judge::Work;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::branch;
use super::checkout::Checkout;
use super::cli::Reply;
use super::remote::{MAIN, mode_named};
use super::session::Session;
use super::unsaved::starting_with;

const SENTINEL: &[u8] = b"resolved by mergeproof\n";

/// The conflicts that `oak merge --dry-run` foresees.
pub(super) struct Prediction(Option<BTreeSet<BString>>);

impl Prediction {
    pub fn ask(checkout: &Checkout) -> Result<Self, Failure> {
        let reply = checkout.attempt(&["merge", "--dry-run", "--json"])?;
        let said: Value = reply.json().unwrap_or_default();
        let files = said["conflict_files"].as_array().into_iter().flatten();
        let paths = files.filter_map(|file| file["path"].as_str()).map(BString::from);
        Ok(Self((said["prediction_available"] == true).then(|| paths.collect())))
    }

    /// A prediction for a merge that then fails is a wrong one.
    pub fn record(self, merged: &Result<Outcome, Failure>, trace: &mut Trace) {
        let Some(paths) = self.0 else { return };
        trace.prediction_agrees = match merged {
            Ok(outcome) => Some(outcome.conflicts.keys().eq(&paths)),
            Err(Failure::Engine(_)) => Some(false),
            Err(_) => None,
        };
        let prediction = json!({ "clean": paths.is_empty(), "conflicts": displayed(&paths) });
        trace.details.insert("prediction".into(), prediction);
    }
}

pub(super) fn measure(session: &Session, trace: &mut Trace) -> Result<Outcome, Failure> {
    let checkout = &branch::prepare_and_fetch(session)?;
    let prediction = Prediction::ask(checkout)?;
    let merged = Pull { session, checkout, trace }.merge();
    prediction.record(&merged, trace);
    merged
}

struct Pull<'a> {
    session: &'a Session<'a>,
    checkout: &'a Checkout<'a>,
    trace: &'a mut Trace,
}

impl Pull<'_> {
    fn merge(&mut self) -> Result<Outcome, Failure> {
        let head = self.checkout.pushed.clone().map_or_else(|| self.checkout.head(), Ok)?;
        let pulled = self.pull()?;
        if let Ok(receipt) =
            serde_json::from_str(&self.session.sandbox.program.scrub(&pulled.stdout.to_str_lossy()))
        {
            self.trace.details.insert("pull_receipt".into(), receipt);
        }
        match self.checkout.conflicts(&pulled) {
            Ok(conflicts) if conflicts.is_empty() => self.finish_clean(&pulled),
            Ok(conflicts) => self.finish_conflicted(conflicts),
            Err(failure) => {
                // The pull's own error is the finding, whether or not Oak still answers.
                self.trace.violations.extend(self.damage(&head).ok().flatten().map(String::from));
                Err(failure)
            }
        }
    }

    fn pull(&self) -> Result<Reply, Failure> {
        let with_receipt = self.session.sandbox.features().pull_receipt;
        self.checkout.attempt(if with_receipt { &["pull", "--json"] } else { &["pull"] })
    }

    fn head_after(&self, pulled: &Reply) -> Result<String, Failure> {
        let receipt: Value = pulled.json().unwrap_or_default();
        receipt["head_after"].as_str().map_or_else(|| self.checkout.head(), |head| Ok(head.into()))
    }

    /// A failed pull must leave the work tree matching HEAD.
    fn damage(&self, head_before: &str) -> Result<Option<&'static str>, Failure> {
        let (store, tree) = (self.session.store, self.checkout.tree);
        let before = starting_with(store, tree, tree)?;
        let state = State { files: self.checkout.read(store)?, ..before.start.clone() };
        let untouched = Work::new(store, &before)?.changed_by_refusal(&state)?.is_empty();
        Ok(if self.checkout.head()? == head_before {
            (!untouched).then_some("failed_pull_left_worktree_dirty")
        } else {
            // `oak status` may itself fail on what the pull left.
            let stale = self.checkout.is_dirty().unwrap_or(untouched);
            stale.then_some("failed_pull_moved_head_worktree_stale")
        })
    }

    fn finish_clean(&mut self, pulled: &Reply) -> Result<Outcome, Failure> {
        let store = self.session.store;
        let (head, on_disk) = (self.head_after(pulled)?, self.checkout.read(store)?);
        let tree = self.committed(on_disk)?;
        let again = self.pull()?;
        let head_unchanged = self.head_after(&again)? == head;
        let tree_unchanged = self.checkout.read(store)? == on_disk;
        self.trace.idempotent = Some(again.complaint.is_none() && head_unchanged && tree_unchanged);
        let idempotence = json!({
            "returncode": again.code, "head_unchanged": head_unchanged, "tree_unchanged": tree_unchanged,
        });
        self.trace.details.insert("idempotence".into(), idempotence);
        self.trace.details.insert("result_source".into(), "committed_by_pull".into());
        Ok(Outcome::clean(self.relabelled(tree)?))
    }

    /// The conflicted work tree is only a view, in which deleted files linger. The result is what
    /// Oak commits once each conflict is resolved.
    fn finish_conflicted(&mut self, conflicts: Vec<BString>) -> Result<Outcome, Failure> {
        let store = self.session.store;
        let shown = self.checkout.read(store)?;
        let sentinel = Some(store.write_entry(Mode::File, SENTINEL)?);
        self.checkout
            .resolve(store, &conflicts.iter().map(|at| (at.clone(), sentinel)).collect())?;
        let tree = self.committed(self.checkout.read(store)?)?;

        let mut stale = store.changes(tree, shown)?;
        stale.retain(|at, _| !conflicts.contains(at));
        self.trace
            .details
            .insert("conflict_worktree_stale_paths".into(), displayed(stale.keys()).into());
        self.trace
            .details
            .insert("result_source".into(), "committed_after_sentinel_resolution".into());
        let conflicts = conflicts.into_iter().map(|at| (at, Vec::new())).collect();
        let view = ConflictView::Separate(self.relabelled(shown)?);
        Ok(Outcome { view, ..Outcome::new(self.relabelled(tree)?, conflicts) })
    }

    /// The tree of HEAD. If the files on disk differ from it, the user's next commit would undo
    /// part of the merge.
    fn committed(&mut self, on_disk: ObjectId) -> Result<ObjectId, Failure> {
        if self.session.sandbox.features().tree_inspect && self.head_holds(on_disk)? {
            return Ok(on_disk);
        }
        let tree = head_through_server(self.session, self.checkout)?;
        let recorded = starting_with(self.session.store, tree, tree)?;
        let state = State { files: on_disk, ..recorded.start.clone() };
        let differing = Work::new(self.session.store, &recorded)?.stale_in(&state)?;
        // Oak does not answer for files that it ignores.
        if !differing.is_empty() && self.checkout.is_dirty()? {
            let reasons = displayed(differing.iter().map(|it| &it.path)).into_iter();
            self.trace
                .violations
                .extend(reasons.map(|at| format!("pull_left_worktree_stale:{at}")));
        }
        Ok(tree)
    }

    fn head_holds(&self, tree: ObjectId) -> Result<bool, Failure> {
        #[derive(Deserialize)]
        struct Inspection {
            evidence: Evidence,
        }
        #[derive(Deserialize)]
        struct Evidence {
            complete: bool,
            files: Vec<File>,
        }
        #[derive(Deserialize)]
        struct File {
            path: String,
            mode: String,
            sha256: String,
        }
        let reply = self.checkout.attempt(&["tree", "inspect", "--at", "HEAD", "--json"])?;
        let Ok(Inspection { evidence }) = reply.json() else { return Ok(false) };
        let store = self.session.store;
        let files = store.files(tree)?;
        let is_held = |file: &File| {
            let entry = files
                .get(file.path.as_bytes().as_bstr())
                .filter(|entry| entry.mode == mode_named(&file.mode));
            let content = entry.and_then(|entry| store.content(*entry).ok());
            content.is_some_and(|content| hex::encode(Sha256::digest(content)) == file.sha256)
        };
        Ok(evidence.complete
            && evidence.files.len() == files.len()
            && evidence.files.iter().all(is_held))
    }

    /// Replaces the branch's random name, which Oak writes into markers, with our label for it.
    fn relabelled(&self, tree: ObjectId) -> mergeproof_core::Result<ObjectId> {
        let (store, branch) = (self.session.store, &self.checkout.branch);
        let [label, _] = self.session.input.labels();
        let mut changes = Changes::new();
        for (at, entry) in store.changes(self.checkout.tree, tree)? {
            let Some(entry) = entry else { continue };
            let content = store.content(entry)?;
            if content.contains_str(branch) {
                changes.insert(
                    at,
                    Some(store.write_entry(entry.mode, &content.replace(branch, &label))?),
                );
            }
        }
        store.edit_tree(tree, &changes)
    }
}

pub(super) fn head_through_server(
    session: &Session,
    checkout: &Checkout,
) -> Result<ObjectId, Failure> {
    let head = checkout.head()?;
    checkout.push(&session.remote.owner)?;
    let mut listing = session.remote.history(&checkout.branch)?;
    // A branch with no commit of its own moves to main's.
    if !listing.commits.contains_key(&head) {
        listing = session.remote.history(MAIN)?;
    }
    Ok(session.download(&listing, &head)?)
}

fn displayed<'a>(paths: impl IntoIterator<Item = &'a BString>) -> Vec<String> {
    paths.into_iter().map(|at| path::display(at)).collect()
}
