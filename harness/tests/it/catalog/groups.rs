//! What the groups hold, and that Git does what their files say.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use mergeproof::internals::case::Case;
use mergeproof::internals::run::Executor;
use mergeproof::internals::source::user_cases;
use mergeproof_core::Store;
use mergeproof_host::oracle::Git;
use regex::Regex;

use super::{cases, embedded_cases};
use crate::support::checkout;

/// Every case of Git 2.50.1's t6423, less sections 10 and 11, which are about the work tree.
const T6423: &str = "1a 1b 1c 1d 1e 1f 2a 2b 3a 3b 4a 5a 5b 5c 5d 6a 6b1 6b2 6c 6d 6e \
    7a 7b 7c 7d 7e 8a 8b 8c 8d 8e 9a 9b 9c 9d 9e 9f 9g 9h \
    12a 12b1 12b2 12c1 12c2 12d 12e 12f 12g 12h 12i 12j 12k 12l 12m 12n 13a 13b 13c 13d 13e";
const T6422: &str = "break-detection-1 break-detection-2 break-detection-3 \
    rename-rename-1to2-binary";
const REPORTS: &str = "diffy-no-eol-glued-markers dulwich-same-dir-false-conflict \
    git-256-conflicts git-moved-line-duplicated git-rename-to-self gitea-quoted-paths \
    gix-deleted-file-becomes-dir gix-empty-base-both-fill gix-myers-false-conflict \
    gix-same-add-new-dir isogit-bystander-binary isogit-dir-emptied-vs-add \
    jgit-binary-conflict-emptied jgit-modify-delete-silent jgit-rename-vs-edit \
    jj-add-add-in-new-dir jj-criss-cross-drops-line libgit2-crlf-markers \
    libgit2-rename-loses-mode libgit2-rename-vs-same-add";

#[track_caller]
fn find<'a>(cases: &'a [Case], id: &str) -> &'a Case {
    cases.iter().find(|case| case.id == id).unwrap_or_else(|| panic!("{id} is missing"))
}

#[test]
fn t64xx_covers_gits_tests_and_credits_them() {
    let all = cases("t64xx");
    assert!(all.len() >= 110, "{}", all.len());
    for (file, ids) in [("t6423", T6423), ("t6422", T6422)] {
        for id in ids.split(' ') {
            find(&all, &format!("t64xx/{file}-{id}"));
        }
    }
    let mut files = BTreeSet::new();
    for case in &all {
        let upstream = case.upstream.clone().unwrap_or_default();
        let id = upstream.id.unwrap_or_default();
        assert_eq!(case.id.split('/').nth(1), Some(&*id.replace(' ', "-")));
        assert_eq!(upstream.license.as_deref(), Some("GPL-2.0-only"), "{}", case.id);
        assert!(upstream.version.is_some(), "{}", case.id);
        files.extend(id.split(' ').next().map(str::to_owned));
    }
    let expected = ["t6402", "t6404", "t6405", "t6411", "t6415", "t6416", "t6422", "t6423"];
    assert_eq!(Vec::from_iter(files), expected);
}

/// Catches what is pasted; it is no scan for similarity.
#[test]
fn t64xx_has_no_words_or_paths_of_gits_tests() {
    let harness = r"\btest_[a-z]+|\bgit [a-z-]+|&&|Testcase|Commit [OAB][:.]|Expected:|CONFLICT";
    let paths = r"\b[u-z]/[a-z{]|\b(node|leaf|dir|sub)[0-9A-Z]\b|\b(foo|bar|baz|wham|fickle)\b";
    let leak = Regex::new(&format!("{harness}|{paths}")).unwrap();
    for pasted in ["test_must_fail git merge", "write = \"z/b\"", "node1/leaf2"] {
        assert!(leak.is_match(pasted), "{pasted}");
    }
    for file in fs::read_dir(checkout().join("scenarios/t64xx")).unwrap() {
        let path = file.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        assert_eq!(leak.find(&text), None, "{}", path.display());
    }
}

#[test]
fn text_merges_one_file() {
    let all = cases("text");
    assert!(all.len() >= 60, "{}", all.len());
    for case in &all {
        let store = Store::in_memory(case.history.hash());
        let commits = case.history.build(&store).unwrap().named.into_values();
        let trees = commits.map(|commit| store.files(store.commit(commit).unwrap().tree).unwrap());
        let paths: BTreeSet<_> = trees.flat_map(|files| files.into_keys()).collect();
        assert_eq!(paths.len(), 1, "{}", case.id);
    }
}

#[test]
fn field_links_each_report() {
    let all = cases("field");
    for stem in REPORTS.split(' ') {
        let upstream = find(&all, &format!("field/{stem}")).upstream.clone();
        assert!(upstream.and_then(|it| it.url).is_some_and(|url| url.contains("://")), "{stem}");
    }
}

#[test]
fn syntax_covers_each_language() {
    let all = cases("syntax");
    assert!(all.len() >= 120, "{}", all.len());
    for kind in
        "c go java javascript python rust typescript json toml yaml lock notebook".split(' ')
    {
        let prefix = format!("syntax/{kind}-");
        assert!(all.iter().filter(|case| case.id.starts_with(&prefix)).count() >= 5, "{kind}");
    }
}

#[test]
fn operations_and_worktree_cover_each_operation_and_the_rest_of_t6423() {
    let [mut operations, worktree] = ["operations", "worktree"].map(cases);
    let matrix = operations.extract_if(.., |case| case.id.contains("matrix/")).count();
    assert_eq!(matrix, 4 * cases("matrix").len());
    assert!(operations.len() >= 80 && worktree.len() >= 80);
    for id in "10a 10b 10c1 10c2 10d 10e 11a 11b 11c 11d 11e 11f".split(' ') {
        find(&worktree, &format!("worktree/t6423-{id}"));
    }
}

#[test]
fn written_scenarios_state_what_git_gives() {
    let shrunk = |id: &str| id.starts_with("field/found-") || id.starts_with("field/replay-");
    for case in
        ["t64xx", "text", "field", "syntax", "attributes", "worktree"].into_iter().flat_map(cases)
    {
        let mut results = case.expect_of_git.iter().map(|git| &git.result);
        let stated = results
            .any(|result| result.clean.or(result.refused).is_some() || result.conflicts.is_some());
        assert!(stated || shrunk(&case.id), "{} needs a [[merge.git]]", case.id);
    }
}

/// Where the Git on the PATH does not do what the cases record.
fn unconfirmed(cases: Vec<Case>) -> Vec<String> {
    // Git may break a binding expectation: that is a bug in Git, not a wrong record.
    let recorded = cases.into_iter().filter(|case| !case.expect_of_git.is_empty());
    let recorded: Vec<Case> = recorded.map(|case| Case { expect: None, ..case }).collect();
    let (git, scratch) = (Git::locate(None).unwrap(), tempfile::tempdir().unwrap());
    let release = git.release();
    let executor = Executor::new(git, Vec::new(), scratch.path().into(), Duration::from_secs(60));
    let mut problems = Vec::new();
    for trial in executor.examine(&Vec::from_iter(&recorded)).unwrap().trials {
        let mut records = trial.case.expect_of_git.iter();
        let causes = match trial.git {
            Ok(mut reference) => {
                reference.suspicions.retain(|cause| cause.starts_with("expectation_violated"));
                reference.suspicions
            }
            Err(_) if records.any(|git| git.may_abort && git.applies_to(release)) => continue,
            Err(failure) => vec![failure.to_string()],
        };
        let id = trial.case.directional_id(trial.direction);
        problems.extend(causes.iter().map(|cause| format!("{id} {cause}")));
    }
    problems
}

#[test]
fn git_gives_what_each_scenario_records() {
    assert_eq!(unconfirmed(embedded_cases()), [""; 0]);
}

#[test]
fn a_wrong_record_is_noticed() {
    let folder = tempfile::tempdir().unwrap();
    let text = fs::read_to_string(checkout().join("scenarios/text/edits-far-apart.toml")).unwrap();
    let text = text.replace("clean = true", "clean = false");
    fs::write(folder.path().join("wrong.toml"), text).unwrap();
    assert_eq!(
        unconfirmed(user_cases(folder.path()).unwrap()),
        ["A-B", "B-A"].map(|way| format!("user/wrong/{way} expectation_violated:no_conflict"))
    );
}
