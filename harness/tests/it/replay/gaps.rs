//! Merges that cannot be replayed, and objects that a replay has no need of.

use std::fs;

use mergeproof_core::{Changes, Commit, HashKind, Mode, ObjectId, ObjectKind, Repo};

use super::{Project, assert_equal_to_git};

#[test]
fn an_octopus_merge_is_named_and_has_no_row() {
    let project = Project::new(&[]);
    let plain = project.merge("topic");
    let parents = ["-p", "main", "-p", "main~1", "-p", "topic"];
    let octopus =
        project.git(&[&["commit-tree", "-m", "all", "main^{tree}"][..], &parents].concat());
    project.git(&["reset", "-q", &octopus]);
    let id = project.head_scenario();

    let run = project.replay(&["--summary", "summary.json"]);
    assert_equal_to_git(run.says(&id).says("octopus merge of 3 parents"), &[&plain]);
    assert!(fs::read_to_string(project.root.path().join("summary.json")).unwrap().contains(&id));
    project.replay(&["-n", "1"]).exits(2).says(&id);
}

#[test]
fn merges_that_reach_past_a_shallow_clone_are_named() {
    let project = Project::new(&[]);
    let root = project.git(&["rev-parse", "HEAD"]);
    let [old, new] = ["old", "new"].map(|name| project.merge(name));
    let shallow = project.clone_as("shallow", &["--no-local", "--depth=4"]);
    let run = project.replay_in(&shallow, &[]).says("the clone is shallow");
    assert_equal_to_git(
        run.says(&old).says(&format!("missing history: no commit {root}")),
        &[&new],
    );
    for pair in [["main", &root], [&root, &root]] {
        let run = project.replay_in(&shallow, &["--pair", pair[0], pair[1], "far"]);
        run.exits(2).says("replay/far").says("missing history");
    }
}

#[test]
fn a_partial_clone_fetches_nothing_and_names_what_it_lacks() {
    let project = Project::new(&[]);
    let merge = project.merge("topic");
    project.git(&["config", "uploadpack.allowFilter", "true"]);
    for (name, filter) in [("blobless", "--filter=blob:none"), ("treeless", "--filter=tree:0")] {
        let partial = project.clone_as(name, &["--no-local", "--bare", filter]);
        project.replay_in(&partial, &[]).exits(2).says(&merge).says("missing content");
    }
}

#[test]
fn a_damaged_repository_accuses_no_engine() {
    for lost in ["main~1:text", "main~2^{tree}", "main~2"] {
        let project = Project::new(&[]);
        project.merge("topic");
        let id = project.git(&["rev-parse", lost]);
        fs::remove_file(project.repo.join(".git/objects").join(&id[..2]).join(&id[2..])).unwrap();
        for selection in [&["main"][..], &["--pair", "main^1", "main^2", "pair"]] {
            let run = project.replay(selection);
            assert_ne!(run.code, Some(0), "{lost}");
            run.rows().iter().for_each(|row| assert_eq!(row["class"], "harness-error", "{lost}"));
        }
    }
}

/// Only the objects along the changed path exist, so reading any other would fail.
#[test]
fn a_tree_of_100_000_files_is_read_only_where_it_changed() {
    let project = Project::new(&[]);
    let repo = Repo::open(&project.repo.join(".git"), HashKind::Sha1);
    let store = repo.store();
    let listing = |mode: &str, count: u32, first| {
        let entries = (0..count).map(|n| {
            let id = if n == 0 { first } else { ObjectId::from_bytes_or_panic(&[n as u8; 20]) };
            [format!("{mode} {n:03}\0").as_bytes(), id.as_bytes()].concat()
        });
        store.write(ObjectKind::Tree, &entries.collect::<Vec<_>>().concat()).unwrap()
    };
    let file = |text: &str| store.write_entry(Mode::File, text.as_bytes()).unwrap();
    let files = listing("100644", 100, file("1\n2\n3\n").id);
    let tree = listing("40000", 10, listing("40000", 100, files));

    let commit = |tree, parents| {
        store.write_commit(&Commit { tree, parents, time: 1, message: "".into() }).unwrap()
    };
    let base = commit(tree, Vec::new());
    let [a, b] = ["one\n2\n3\n", "1\n2\nthree\n"].map(|text| {
        let edit = Changes::from([("000/000/000".into(), Some(file(text)))]);
        commit(store.edit_tree(tree, &edit).unwrap(), vec![base]).to_string()
    });
    repo.flush().unwrap();
    for engine in ["gix", "git"] {
        let run = project.replay(&["--engine", engine, "--pair", &a, &b, "large"]);
        assert_equal_to_git(run, &["replay/large"]);
    }
}
