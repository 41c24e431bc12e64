//! Losses that are already on the branch.

use super::history::*;

#[test]
fn a_loss_blocks_until_it_is_repaired_and_the_repair_is_no_loss() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let loss = h.stale(fix, &[(POOL, &around(BUG))]);
    let moved = h.commit(&[loss], "Move it", &[(POOL, GONE), ("slots.c", &around(BUG))]);
    let finding = h.audit(moved).blocks(&[fix]);
    assert_eq!(
        (&finding["commit"], &finding["unrepaired"]),
        (&loss.to_string().into(), &true.into())
    );
    h.audit(format!("{loss}..{moved}")).passes_with_notes(0);

    let files = [("slots.c", &(around(FIX) + "more();\n")[..]), ("new", "a\n")];
    let repair = h.commit(&[moved], "Extend it", &files);
    let findings = h.audit(h.go_on(repair, 1)).exits(0).findings();
    assert_eq!(findings.len(), 1);
    assert_eq!(findings[0]["repaired_by"], repair.to_string());
}

#[test]
fn a_merge_that_discards_either_parents_work_is_found() {
    let h = History::new();
    let (root, fix) = h.fixed();
    let other = h.stale(root, &[]);
    let ours = h.commit(&[other, fix], "Merge", &[]);
    assert_eq!(h.audit(ours).blocks(&[fix])["commit"], ours.to_string());
    h.audit(h.commit(&[fix, other], "Merge", &[(POOL, &around(BUG)), OTHER_WORK])).blocks(&[fix]);
    h.audit(h.commit(&[fix, h.go_on(root, 0), other], "Merge", &[])).blocks(&[other]);
}

#[test]
fn a_merge_that_discards_a_deletion_or_a_binary_is_found() {
    for text in [GONE, "\0new"] {
        let h = History::new();
        let root = h.commit(&[], "Start", &[("logo", "\0old")]);
        let side = h.commit(&[root], "Change it", &[("logo", text)]);
        h.audit(h.commit(&[h.stale(root, &[]), side], "Merge", &[])).blocks(&[side]);
    }
}

#[test]
fn good_merges_and_declared_reverts_are_clean() {
    let h = History::new();
    let (root, fix) = h.fixed();
    let moved = h.commit(&[root], "Move it", &[(POOL, GONE), ("slots.c", &around(BUG))]);
    let merge = h.commit(&[moved, fix], "Merge", &[("slots.c", &around(FIX))]);
    let library = h.commit(&[], "Start a library", &[("hash.c", "hash();\n"), ("icon", "\0")]);
    let subtree =
        h.commit(&[merge, library], "Import", &[("lib/hash.c", "hash();\n"), ("lib/icon", "\0")]);
    let newer = h.commit(&[library], "Go on", &[("hash.c", "rehash();\n"), ("icon", "\0\0")]);
    let pulled =
        h.commit(&[subtree, newer], "Pull", &[("lib/hash.c", "rehash();\n"), ("lib/icon", "\0\0")]);
    let message = format!("Undo\n\nThis reverts commit {fix}.");
    h.audit(h.commit(&[pulled], &message, &[("slots.c", &around(BUG))])).passes_with_notes(0);
}

#[test]
fn a_bad_range_has_no_answer() {
    let h = History::new();
    let (root, fix) = h.fixed();
    h.audit(format!("nowhere..{fix}")).exits(2).says("nowhere");
    h.audit(format!("{root}...{fix}")).exits(2).says("two dots");
}

#[test]
fn a_history_long_enough_for_several_threads_has_each_loss_once_and_in_order() {
    let h = History::new();
    let (mut tip, mut losses) = (h.commit(&[], "Start", &[]), Vec::new());
    for round in 0..100 {
        let (path, text) = (format!("{round}.c"), format!("step_{round}();\n"));
        let work = h.commit(&[tip], "Begin", &[(&path, &text)]);
        tip = h.commit(&[work], "Count", &[(&path, GONE), ("count", &round.to_string())]);
        losses.insert(0, tip.to_string());
    }
    let findings = h.audit(tip).exits(1).findings();
    assert_eq!(Vec::from_iter(findings.iter().map(|f| f["commit"].as_str().unwrap())), losses);
}

#[test]
fn a_pull_request_from_a_branch_named_revert_is_declared() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let files = [(POOL, &around(BUG)[..]), OTHER_WORK];
    for (branch, code) in [("revert-check", 0), ("counting", 1)] {
        let message = format!("Merge pull request #7 from team/{branch}\n\nCount requests");
        h.audit(h.commit(&[fix, h.stale(fix, &files)], &message, &files)).exits(code);
    }
}
