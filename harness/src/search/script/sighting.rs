//! A wrong result, as the checks by which a script knows it again. They follow `tools.sh`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use bstr::{BString, ByteSlice};
use mergeproof_core::{
    Aftermath, ConflictView, Entry, Mode, ObjectId, Outcome, Result, Stages, Store, Task,
};
use mergeproof_engines::Capabilities;
use mergeproof_judge::{Finding, FlawCode, FlawKind, Reason};
use regex::bytes::Regex;

use super::printf_literal;
use crate::run::Judged;

static LABEL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)([<|>%+\\]{7}).*").expect("a valid pattern"));

const AGAIN: &str = r#"cp files first && repo update-index --index-info <files
commit ours 1800000000 -p A -p B && try
[ "$ending" != done ] || ! cmp -s files first || finish 0 'The bug is gone: a second merge changes nothing.'
"#;
const MOVED: &str = r#"[ "$(git -C work rev-parse HEAD theirs)" != "$(repo rev-parse A B)" ] || finish 0 'The bug is gone: no ref moved.'
"#;
const CORRUPT: &str = r#"[ -z "$operation" ] || ! git -C work fsck --cache 2>&1 | grep -E '^(error|missing|broken)' || ending=failed
"#;
const ABORT: &str = "abort || :\nlist_folder work >files && list_index work >index\n";

/// `None` if a script can see nothing of what is wrong.
pub fn checks(
    store: &Store,
    task: &Task,
    judged: &Judged,
    can: Capabilities,
) -> Result<Option<String>> {
    let ending = |word: &str| seen("the ending", "$ending", word);
    let Ok(outcome) = &judged.attempt.result else {
        return Ok(Some(CORRUPT.to_owned() + &ending("failed")));
    };
    if let [Reason::NotIdempotent(_)] = judged.verdict.reasons[..] {
        return Ok(Some(AGAIN.into()));
    }
    let (mut before, mut after) = (Vec::new(), Vec::new());
    let sighting = Sighting { store, task, outcome, has_index: can.index };
    for finding in judged.verdict.findings() {
        let [of_result, of_abort] = sighting.of(finding)?;
        before.extend(of_result.filter(|it| !before.contains(it)));
        after.extend(of_abort.filter(|it| !after.contains(it)));
    }
    if before.is_empty() && after.is_empty() {
        return Ok(None);
    }
    let ending = ending(if outcome.is_clean() { "done" } else { "stopped" });
    let abort = if after.is_empty() { "" } else { ABORT };
    Ok(Some([&ending, &before.concat(), abort, &after.concat()].concat()))
}

struct Sighting<'a> {
    store: &'a Store,
    task: &'a Task,
    outcome: &'a Outcome,
    /// Its checkouts are Git's, so a script can read more than their files.
    has_index: bool,
}

impl Sighting<'_> {
    /// A check of the result, and one of the checkout after an abort.
    fn of(&self, Finding { path, flaw }: &Finding) -> Result<[Option<String>; 2]> {
        let FlawKind { code, detail } = flaw.kind();
        let is_staged =
            matches!(detail, "index" | "staged" | "stale_index" | "lost_stage" | "foreign_stage");
        let Some(after) = self.outcome.aftermath.as_deref() else {
            let check = match self.outcome.view {
                _ if is_staged => {
                    self.in_listing("index", self.outcome.tree, &self.outcome.stages, path)
                }
                ConflictView::Separate(shown) => self.in_files(shown, path),
                _ => self.in_files(self.outcome.tree, path),
            };
            return Ok([Some(check?), None]);
        };
        let may_be_of_abort =
            matches!(code, FlawCode::AbortChanged | FlawCode::UncommittedWorkLost)
                || detail == "staged";
        let state = after.aborted.as_ref().filter(|_| may_be_of_abort);
        let (is_of_abort, state) = (state.is_some(), state.unwrap_or(&after.state));
        let check = match (code, detail) {
            _ if !self.has_index && (is_staged || detail == "ref") => None,
            (_, "ref") => Some(MOVED.into()),
            (_, "stash") => Some(seen("the stash", "$(git -C work stash list)", "")),
            (FlawCode::BrokenHistory, _) => self.of_history(after)?,
            (_, "lock_left" | "written_outside") => None,
            _ if is_staged => Some(self.in_listing("index", state.index, &state.stages, path)?),
            (FlawCode::LostChange | FlawCode::LostModeChange | FlawCode::Fabricated, _)
                if self.has_index
                    && let Some(commit) = after.committed(self.task) =>
            {
                let check = self.in_listing(
                    "committed",
                    self.store.commit(commit)?.tree,
                    &BTreeMap::new(),
                    path,
                )?;
                Some(format!("list_tree \"$(git -C work rev-parse HEAD)\" >committed\n{check}"))
            }
            // A submodule is only an empty folder on disk.
            _ => {
                let mut gitlinks = self.store.files(state.files)?;
                gitlinks.retain(|_, it| it.mode == Mode::Gitlink);
                let without = gitlinks.into_keys().map(|at| (at, None)).collect();
                Some(self.in_files(self.store.edit_tree(state.files, &without)?, path)?)
            }
        };
        Ok(if is_of_abort { [None, check] } else { [check, None] })
    }

    fn of_history(&self, after: &Aftermath) -> Result<Option<String>> {
        let Some(mut commit) = after.committed(self.task) else { return Ok(None) };
        let mut made = 0;
        while commit != self.task.start.head {
            let Some(&parent) = self.store.commit(commit)?.parents.first() else { return Ok(None) };
            (commit, made) = (parent, made + 1);
        }
        let count = "$(git -C work rev-list --count --first-parent HEAD \"^$(repo rev-parse A)\")";
        Ok(Some(seen("the number of new commits", count, &made.to_string())))
    }

    fn in_files(&self, tree: ObjectId, path: &[u8]) -> Result<String> {
        self.in_listing("files", tree, &BTreeMap::new(), path)
    }

    fn in_listing(
        &self,
        listing: &str,
        tree: ObjectId,
        stages: &BTreeMap<BString, Stages>,
        path: &[u8],
    ) -> Result<String> {
        let home = |name: &[u8]| name.split_str("~").next().unwrap_or_default().to_vec();
        let settled =
            self.store.files(tree)?.into_iter().filter(|(at, _)| !stages.contains_key(at));
        let staged = stages.iter().flat_map(|(at, stages)| {
            let versions = (1..).zip(stages.versions());
            versions.filter_map(|(stage, it)| Some((at.clone(), stage, it?)))
        });
        let all = settled.map(|(at, it)| (at, 0, it)).chain(staged);
        let here = all.filter(|(at, ..)| home(at) == home(path));
        let mut versions =
            Result::<Vec<_>>::from_iter(here.map(|(_, stage, it)| self.version(stage, it)))?;
        versions.sort();
        let now = format!("$(at {listing} {})", printf_literal(&home(path)));
        Ok(seen(&format!("a path in {listing}"), &now, &versions.join(" ")))
    }

    fn version(&self, stage: u32, entry: Entry) -> Result<String> {
        let has_content = entry.mode != Mode::Gitlink && !entry.id.is_null();
        let content = if has_content { self.store.content(entry)? } else { Default::default() };
        let bare = self.store.write_entry(Mode::File, &LABEL.replace_all(&content, b"$1"))?;
        Ok(format!("{stage}:{}:{:.7}", entry.mode.octal(), bare.id.to_string()))
    }
}

fn seen(what: &str, now: &str, then: &str) -> String {
    format!("seen '{what}' \"{now}\" '{then}'\n")
}
