//! No correct engine is accused.

use std::sync::Arc;

use bstr::{BString, ByteSlice};
use mergeproof::internals::case::Case;
use mergeproof::internals::run::{Judged, Trial};
use mergeproof::internals::source::Catalog;
use mergeproof_core::{DirectoryRenames, Entry, Failure, MergeOptions, Store};
use mergeproof_judge::{Class, Finding, Reason};

use super::cases::{self, setting};
use super::path_level::PathLevel;
use crate::support::{checkout, finish, mergeproof};

fn unseen_cases() -> Vec<Case> {
    let count = setting("CASES", 2000);
    [cases::generated(count, Default::default()), cases::real(count / 100)].concat()
}

#[test]
fn a_correct_engine_without_renames_is_never_wrong() {
    let mut accusations = Vec::new();
    cases::each_trial(
        &[Arc::new(PathLevel)],
        &[cases::catalog(), unseen_cases()].concat(),
        |_, trial| {
            let verdict = &trial.judged[0].verdict;
            if verdict.class.is_failure() {
                accusations.push(format!(
                    "{} {:?}",
                    trial.case.directional_id(trial.direction),
                    verdict.reasons
                ));
            }
        },
    );
    assert_eq!(accusations, [""; 0]);
}

#[test]
fn git_in_any_style_is_wrong_only_by_a_confirmed_bug() {
    let folder = tempfile::tempdir().unwrap();
    let engines = cases::git_in_each_style(folder.path());
    let unexplained = |cases: &[Case]| {
        let (mut found, mut undecided) = (Vec::new(), 0);
        cases::each_trial(&engines, cases, |store, trial| {
            let is_undecided = |it: &Judged| Reason::are_undecided(&it.verdict.reasons);
            undecided += usize::from(trial.judged.iter().any(is_undecided));
            let mut failed =
                trial.judged.iter().filter(|it| it.verdict.class.is_failure() && !is_undecided(it));

            if let Some(judged) = failed.find(|it| !is_a_confirmed_bug(store, trial, it)) {
                let case = Case { directions: vec![trial.direction], ..trial.case.clone() };
                found.push((case, judged.verdict.reasons.clone()));
            }
        });
        (found, undecided)
    };
    // The other bugs are in Git's directory renames, and so must go away with them.
    let options = MergeOptions { directory_renames: DirectoryRenames::False, ..Default::default() };
    let cases = unseen_cases();
    let (suspects, undecided) = unexplained(&cases);
    let suspects = Vec::from_iter(suspects.into_iter().map(|(case, _)| Case { options, ..case }));
    println!(
        "of {} cases, {undecided} are undecided and {} need directory renames off",
        cases.len() * 2,
        suspects.len()
    );
    assert!(undecided * 1000 <= cases.len() * 2);
    let accused = unexplained(&suspects).0.into_iter();
    let accused = accused
        .map(|(case, reasons)| format!("{} {reasons:?}", case.directional_id(case.directions[0])));
    assert_eq!(Vec::from_iter(accused), [""; 0]);
}

/// Whether the row shows what a `git-` entry of `known_bugs.json` describes.
fn is_a_confirmed_bug(
    store: &Store,
    trial: &Trial,
    Judged { attempt, verdict, .. }: &Judged,
) -> bool {
    if let Err(failure) = &attempt.result {
        return matches!(failure, Failure::Engine(cause) if cause.starts_with("git ended with signal"));
    }
    let has = |start| verdict.reasons.iter().any(|reason| reason.to_string().starts_with(start));
    let is_at_same_add = |finding| is_at_rename_onto_same_add(store, trial, finding);
    verdict.class == Class::EngineWrong
        && (has("not_a_tree:null_entry:")
            || has("lost_change:resolution:")
            || verdict.findings().iter().all(is_at_same_add)
            || verdict.findings().iter().all(|it| is_binary_overwritten(store, trial, it))
            || is_retyped_and_overwritten(store, trial, verdict.findings()))
}

/// Git reports two renames of one file that is binary, and has only our content for their name.
fn is_binary_overwritten(store: &Store, trial: &Trial, finding: &Finding) -> bool {
    let (fixture, Some(git)) = (trial.fixture.as_ref().unwrap(), trial.git_outcome()) else {
        return false;
    };
    let has = |kinds: &Vec<String>, kind| kinds.iter().any(|it| it.contains(kind));
    // A directory of that name may have displaced the file.
    let home = |path: &BString| BString::from(path.split_str("~").next().unwrap());
    let mut named = git.conflicts.iter().filter(|(path, _)| home(path) == home(&finding.path));
    let Some((place, _)) = named.find(|(_, kinds)| has(kinds, "rename/rename")) else {
        return false;
    };
    let theirs = store.entry(fixture.trees[1], &home(place)).unwrap();
    let shown = store.entry(git.tree, place).unwrap();
    let mut ours = store.files(fixture.trees[0]).unwrap().into_values();
    git.conflicts.values().any(|kinds| has(kinds, "binary"))
        && theirs.zip(shown).is_some_and(|(theirs, shown)| {
            theirs.id != shown.id && ours.any(|it| it.id == shown.id)
        })
}

/// One side renamed a file to a path that the other added, and the other changed its kind. The
/// findings are at those two paths.
fn is_retyped_and_overwritten(store: &Store, trial: &Trial, findings: &[Finding]) -> bool {
    let fixture = trial.fixture.as_ref().unwrap();
    let mut paths = fixture.ancestry.tree.differences(store, &fixture.trees).unwrap();
    let is_retyped =
        |base: Option<Entry>, sides: &[Option<Entry>]| match (base, sides[0].xor(sides[1])) {
            (Some(old), Some(new)) => {
                old.mode != new.mode && !(old.mode.is_regular() && new.mode.is_regular())
            }
            _ => false,
        };
    let has_retyped = paths.iter().any(|(_, base, sides)| is_retyped(base.entry(), sides));
    paths.retain(|(path, ..)| findings.iter().any(|it| it.path == *path));
    let added =
        paths.iter().filter(|(_, base, sides)| base.is_absent() && !sides.contains(&None)).count();
    let retyped = paths.iter().filter(|(_, base, sides)| is_retyped(base.entry(), sides)).count();
    has_retyped && added == 1 && added + retyped == paths.len()
}

/// A side renamed a file to where the other has the same content, or an empty file. The finding is
/// at that path, or at the file's old one.
fn is_at_rename_onto_same_add(store: &Store, trial: &Trial, finding: &Finding) -> bool {
    let fixture = trial.fixture.as_ref().unwrap();
    let paths = fixture.ancestry.tree.differences(store, &fixture.trees).unwrap();
    let is_same = |sides: &[Option<Entry>]| match *sides {
        [Some(a), Some(b)] => a.id == b.id || a.id.is_empty_blob() || b.id.is_empty_blob(),
        _ => false,
    };
    let at = |tree| store.entry(tree, &finding.path).unwrap();
    let sides = fixture.trees.map(at);
    let lacks_it = |base: &_| at(store.commit(*base).unwrap().tree).is_none();
    let is_disputed = fixture.ancestry.tree.disputed.contains_key(&finding.path);
    let is_new_name =
        is_same(&sides) && (is_disputed || fixture.ancestry.bases.iter().any(lacks_it));
    let is_old_name = ["lost_change:edit:", "lost_mode_change:executable:"]
        .iter()
        .any(|start| finding.reason().to_string().starts_with(start))
        && sides.contains(&None)
        && paths.iter().any(|(_, base, sides)| base.entry().is_none() && is_same(sides));
    is_new_name || is_old_name
}

#[test]
fn merges_that_are_hard_to_explain_are_valid() {
    let folder = tempfile::tempdir().unwrap();
    let mut engines = Vec::from(cases::git_in_each_style(folder.path()));
    engines.push(cases::engine("gix"));
    let scenarios = Catalog::load(&[], &[checkout().join("harness/tests/it/judge/valid")]).unwrap();
    assert!(!scenarios.cases.is_empty());
    cases::each_trial(&engines, &scenarios.cases, |_, trial| {
        for Judged { verdict, .. } in &trial.judged {
            assert!(!verdict.class.is_failure(), "{}: {:?}", trial.case.id, verdict.reasons);
        }
    });
}

#[test]
fn a_link_that_one_merge_base_renames_and_another_changes_is_no_lost_resolution() {
    let folder = tempfile::tempdir().unwrap();
    let scenario = r#"format = 1
    about = "The merge bases agree on b, and Git follows it back to a."
    commit = [
        { id = "O", edits = [{ symlink = "a", target = "old" }] },
        { id = "C", parents = ["O"], edits = [{ symlink = "a", target = "newer" }] },
        { id = "D", parents = ["O"], edits = [{ move = "a", to = "b" }] },
        { id = "A", parents = ["C", "D"] },
        { id = "B", parents = ["D", "C"], edits = [{ write = "a", text = "" }, { symlink = "b", target = "newest" }] },
    ]
    merge = [{ sides = ["A", "B"] }]
    "#;
    std::fs::write(folder.path().join("link.toml"), scenario).unwrap();
    let args = ["run", "--engine", "git", "--scenarios", "link.toml"];
    let rows = finish(mergeproof(folder.path()).args(args)).rows();
    assert!(rows.len() == 2 && rows.iter().all(|row| row["class"] != "engine-wrong"), "{rows:?}");
}
