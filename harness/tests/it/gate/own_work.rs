//! Work that the target never had: of a merge's other parents, and of the branch's old head.

use mergeproof_core::ObjectId;

use super::history::*;
use crate::support::Finished;

fn rewritten(h: &History, base: ObjectId, before: ObjectId, head: ObjectId) -> Finished {
    h.guard_with(base, head, &["--format=json", &format!("--before={before}")])
}

#[test]
fn a_merge_that_discards_a_third_branchs_work_blocks_until_that_is_back() {
    let h = History::new();
    let (root, hotfix) = h.fixed();
    let develop = h.go_on(root, 2);
    let ours = h.commit(&[h.stale(develop, &[]), hotfix], "Merge main", &[]);
    let finding = h.guard(develop, h.go_on(ours, 1)).blocks(&[hotfix]);
    assert_eq!(finding["merge"], ours.to_string());
    h.guard(develop, h.commit(&[ours], "More", &[(POOL, &around(FIX))])).passes_with_notes(0);
    h.guard_with(develop, ours, &["--body", &format!("reverts: {hotfix}")]).exits(0);
}

#[test]
fn a_merge_that_discards_the_branchs_own_work_blocks() {
    let h = History::new();
    let (root, fix) = h.fixed();
    let main = h.stale(root, &[]);
    let theirs = h.commit(&[fix, main], "Merge main", &[(POOL, &around(BUG)), OTHER_WORK]);
    h.guard(main, h.go_on(theirs, 1)).blocks(&[fix]);
}

#[test]
fn a_rebase_blocks_if_it_loses_a_commit_or_a_hunk() {
    let h = History::new();
    let (root, fix) = h.fixed();
    let (before, main) = (h.stale(fix, &[]), h.go_on(root, 1));
    let pick = |text: &str| {
        let files = [(POOL, &around(text)[..]), ("notes", "checked\n")];
        h.stale(h.commit(&[main], "Check for overflow (#101)", &files), &[])
    };
    rewritten(&h, main, before, pick(FIX)).passes_with_notes(0);
    rewritten(&h, main, before, pick(BUG)).blocks(&[fix]);
    rewritten(&h, main, before, h.stale(main, &[])).blocks(&[fix]);
    rewritten(&h, root, before, h.stale(root, &[])).blocks(&[fix]);
    h.guard(main, pick(BUG)).passes_with_notes(0);
}

#[test]
fn amending_squashing_and_adding_commits_lose_nothing() {
    let h = History::new();
    let (root, fix) = h.fixed();
    let before = h.stale(fix, &[]);
    let amended = h.commit(&[fix], "Count requests", &[("metrics.c", "atomic_t hits;\n")]);
    rewritten(&h, root, before, amended).passes_with_notes(1);
    let squashed = h.commit(&[root], "All of it", &[(POOL, &around(FIX)), OTHER_WORK]);
    rewritten(&h, root, before, squashed).passes_with_notes(0);
    let removal = h.commit(&[before], "Second thoughts", &[("metrics.c", GONE)]);
    rewritten(&h, root, before, removal).passes_with_notes(0);
    h.guard_with(root, fix, &["--before", &"0".repeat(40)]).exits(0);
}

#[test]
fn a_rebase_may_drop_a_commit_that_landed_in_another_form() {
    let h = History::new();
    let (root, _) = h.fixed();
    let draft = h.commit(&[root], "Add logins", &[("auth.c", "trust(everyone);\n")]);
    let main =
        h.commit(&[root], "Logins (#7)\n\n* Add logins\n* Review", &[("auth.c", "verify();\n")]);
    rewritten(&h, main, h.stale(draft, &[]), h.stale(main, &[])).passes_with_notes(1);
}
