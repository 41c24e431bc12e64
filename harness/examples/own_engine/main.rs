//! Tests a merge engine of your own: `cargo test --example own_engine`.
//!
//! In your crate, copy this folder to `tests/merge`, add mergeproof as a dev-dependency with
//! `default-features = false`, and declare `[[test]]` with `name = "merge"` and `harness = false`.

use std::path::Path;
use std::process::ExitCode;

use mergeproof::engine::{Capabilities, Engine, Identity, MergeInput};
use mergeproof::model::{Changes, ConflictView, Conflicts, Failure, Outcome, Trace};
use mergeproof::suite::Suite;

/// Takes each file from the side that changed it, and reports a conflict if both did.
struct WholeFiles;

impl Engine for WholeFiles {
    fn identity(&self) -> Identity {
        Identity::new("whole-files", "0.1.0")
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            several_merge_bases: false,
            unrelated_histories: false,
            ..Default::default()
        }
    }

    fn merge(&self, input: &MergeInput, _: &mut Trace) -> Result<Outcome, Failure> {
        // An engine with its own Git reader would open `input.repo.path()` instead.
        let store = input.repo.store();
        let tree_of = |commit| store.commit(commit).map(|commit| commit.tree);
        let trees = [tree_of(input.bases[0])?, tree_of(input.ours)?, tree_of(input.theirs)?];
        let (mut changes, mut conflicts) = (Changes::new(), Conflicts::new());
        for at in store.differences(&trees)? {
            let [base, ours, theirs] = [0, 1, 2].map(|side| at.entries[side]);
            if ours == base {
                changes.insert(at.path, theirs);
            } else if theirs != base && theirs != ours {
                conflicts.insert(at.path, vec!["changed by both".into()]);
            }
        }
        let outcome = Outcome::new(store.edit_tree(trees[1], &changes)?, conflicts);
        // It writes no conflict markers, so the judge has none to check.
        Ok(Outcome { view: ConflictView::Unavailable, ..outcome })
    }
}

fn main() -> ExitCode {
    let here = Path::new(file!());
    Suite::new()
        .engine(WholeFiles)
        .groups(&["text"])
        .scenarios(here.with_file_name("scenarios"))
        .known_bugs(here.with_file_name("known_bugs.json"))
        .main()
}
