//! The engines that need only Rust and Git.

mod drivers;
mod exec;
mod fixture;
mod operations;

use fixture::{BASE, BOTTOM, Fixture, RIVAL, TOP, assert_merges_and_conflicts, open, try_open};
use mergeproof_core::{DirectoryRenames, Failure, HashKind, MergeOptions, Trace};
use mergeproof_engines::MergeInput;

use crate::support::{finish, mergeproof};

const BUILT_IN: &[&str] = &[
    "gix",
    #[cfg(feature = "libgit2")]
    "libgit2",
    "git",
    "driver:git merge-file %A %O %B",
];

#[test]
fn each_merges_and_conflicts() {
    for spec in BUILT_IN {
        assert_merges_and_conflicts(&*open(spec));
    }
}

#[test]
fn attributes_come_from_our_side() {
    let fixture = Fixture::new(HashKind::Sha1);
    let union = ("dir/.gitattributes", "file merge=union\n");
    let [base, top, rival] = [BASE, TOP, RIVAL].map(|text| ("dir/file", text));
    let set_by_us = fixture.fork([&[base], &[top, union], &[rival]]);
    let set_by_them = fixture.fork([&[base], &[top], &[rival, union]]);
    for spec in BUILT_IN.iter().filter(|spec| !spec.starts_with("driver:")) {
        let engine = open(spec);
        let merged = fixture.merge(&*engine, &set_by_us).unwrap();
        assert_eq!(fixture.text(&merged, "dir/file"), "top\nrival\n2\n3\n4\n5\n", "{spec}");
        assert!(!fixture.merge(&*engine, &set_by_them).unwrap().is_clean(), "{spec}");
    }
}

#[test]
fn gix_follows_the_directory_rename_option_as_git_does() {
    let fixture = Fixture::new(HashKind::Sha1);
    let (old, new) = (("old/a", BASE), ("new/a", BASE));
    let fork = fixture.fork([&[old], &[new], &[old, ("old/b", "b\n")]]);
    let mut results = Vec::new();
    for directory_renames in
        [DirectoryRenames::Conflict, DirectoryRenames::True, DirectoryRenames::False]
    {
        let input = MergeInput {
            options: MergeOptions { directory_renames, ..Default::default() },
            ..fixture.input(&fork)
        };
        let [gix, git] = ["gix", "git"].map(|spec| {
            let outcome = open(spec).merge(&input, &mut Trace::default()).unwrap();
            (outcome.tree, outcome.conflicts.into_keys().collect::<Vec<_>>())
        });
        assert_eq!(gix, git, "{directory_renames}");
        assert!(!results.contains(&gix), "{directory_renames} made no difference");
        results.push(gix);
    }
}

#[test]
#[cfg(feature = "libgit2")]
fn libgit2s_index_reaches_the_judge_as_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let args = ["run", "--engine", "libgit2", "--only", "field/found-rename-onto-own-directory"];
    let rows = finish(mergeproof(folder.path()).args(args)).rows();
    let reasons: Vec<_> = rows.iter().map(|row| row["reasons"].to_string()).collect();
    assert_eq!(reasons, [r#"["not_a_tree:file_and_directory:c"]"#; 2]);
}

#[test]
#[cfg(feature = "libgit2")]
fn libgit2_gives_its_stages_and_the_file_that_a_checkout_shows() {
    let fixture = Fixture::new(HashKind::Sha1);
    let outcome = fixture.merge(&*open("libgit2"), &fixture.edits(TOP, RIVAL)).unwrap();
    let (path, stages) = outcome.stages.first_key_value().unwrap();
    let texts = stages.versions().map(|it| fixture.repo.store().content(it.unwrap()).unwrap());
    assert_eq!(texts.each_ref().map(|it| &it[..]), [BASE, TOP, RIVAL].map(str::as_bytes));
    assert!(fixture.text(&outcome, &path.to_string()).contains("top\n=======\nrival\n"));
}

#[test]
fn a_driver_may_name_a_file_in_the_current_directory() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("merge.sh"), r#"git merge-file "$@""#).unwrap();
    let driver = "driver:sh merge.sh %A %O %B";
    let args = ["run", "--engine", driver, "--only", "matrix/edit-top--edit-bottom"];
    let rows = finish(mergeproof(folder.path()).args(args)).exits(0).rows();
    assert_eq!(rows.iter().map(|row| &row["class"]).collect::<Vec<_>>(), ["equal-to-git"; 2]);
}

#[test]
fn a_driver_may_print_and_read_without_harming_the_batch() {
    assert_merges_and_conflicts(&*open("driver:echo noise; cat; git merge-file %A %O %B"));
}

#[test]
fn a_driver_that_hangs_is_the_engines_failure() {
    let fixture = Fixture::new(HashKind::Sha1);
    let fork = fixture.edits(TOP, BOTTOM);
    let input =
        MergeInput { timeout: std::time::Duration::from_millis(100), ..fixture.input(&fork) };
    let result = open("driver:sleep 600 # %A").merge(&input, &mut Trace::default());
    assert_eq!(result, Err(Failure::Engine("no answer within 0.1 s".into())));
}

#[test]
fn an_engine_that_cannot_run_is_refused_with_the_cause() {
    for (spec, cause) in [
        ("mercurial", "choose from gix"),
        ("git:/no/such/git", "was not found"),
        ("jj:/no/such/jj", "install Jujutsu"),
        ("jj:git", "is not Jujutsu"),
        ("dulwich@0.0.1", "run `mergeproof install dulwich@0.0.1`"),
        ("dulwich@new", "write one like dulwich@"),
        ("isomorphic-git:/", "It needs Node.js"),
        ("driver:", "names no command"),
        ("driver:no-such-driver %A", "not a program"),
        ("driver:git merge-file", "lacks %A"),
        ("driver:*;x true %A", "has a pattern with more than"),
        ("exec:", "names no command"),
        ("exec:sh -c 'open", "unclosed quote"),
        ("exec:/no/such/adapter", "does not start"),
        ("exec:sh -c 'echo no module >&2; exit 3'", "exit status: 3\nno module"),
        ("exec:cat", "missing field `name`"),
        (r#"exec:echo '{"protocol":2,"name":"x","version":"1"}'"#, "protocol 2, not 1"),
    ] {
        let message = try_open(spec).err().unwrap().to_string();
        assert!(message.contains(cause), "{spec}: {message}");
    }
}
