//! Scenario files as users write them, mistakes included.

use std::fs;
use std::path::Path;

use mergeproof::internals::scenario::{Action, Bytes, CommitSpec, Edit, ResultSpec, Scenario};
use mergeproof_core::{DirectoryRenames, HashKind, Mode, Store};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::{checkout, finish, mergeproof};

/// The line numbers in the tests below count on this layout.
const SAMPLE: &str = r#"# A comment.
format = 1
about = "A sample."

[[commit]]
id = "O"
edits = [
  { write = "f", lines = 3 },
  { write = "g", text = "" },
]

[[commit]]
id = "A"
parents = ["O"]

[[commit]]
id = "B"
parents = ["O"]

[[merge]]
sides = ["A", "B"]
"#;

fn load(text: &str) -> Result<Scenario, String> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("s.toml");
    fs::write(&file, text).unwrap();
    Scenario::load(&file).map_err(|error| error.to_string())
}

#[track_caller]
fn refused(text: &str, line: usize, cause: &str) {
    for text in [text.to_owned(), text.replace('\n', "\r\n")] {
        let error = load(&text).unwrap_err();
        assert!(error.contains(&format!("s.toml:{line}: ")) && error.contains(cause), "{error}");
    }
}

fn with_edit(edit: &str) -> String {
    SAMPLE.replace(r#"{ write = "g", text = "" }"#, edit)
}

#[test]
fn a_bad_edit_is_refused_at_its_line() {
    for (edit, cause) in [
        (r#"{ wirte = "g" }"#, "unknown field `wirte`"),
        (r#"{ write = "g" }"#, "needs `text` or `lines`"),
        (r#"{ delete = "f", to = "g" }"#, r#"{ to = "g" } does not belong"#),
        (r#""delete f""#, "expected an edit such as"),
        (r#"{ chmod = "f", mode = 755 }"#, "write 755 in quotes"),
        (r#"{ write = "g", text = { hex = "abc" } }"#, "in `hex`"),
        (r#"{ change = "f", line = 4, text = "" }"#, "`f` has 3 lines"),
        (r#"{ delete = "g" }"#, "`g` does not exist"),
        (r#"{ write = "../g", text = "" }"#, "not a path that Git can check out"),
        (r#"{ write = "f/g", text = "" }"#, "`f` is a file"),
        (r#"{ take = "f", from = "B" }"#, "`B` is not an earlier commit"),
        (r#"{ write = "g", text = "x", repeat = 999999999999 }"#, "at most 256 MiB"),
        (r#"{ write = "g", lines = 20000000 }"#, "at most 256 MiB"),
    ] {
        refused(&with_edit(edit), 9, cause);
    }
}

#[test]
fn a_bad_merge_is_refused_at_its_line() {
    for (lines, cause) in [
        (r#"name = """#, "is empty"),
        ("directory_renames = true", "write true in quotes"),
        (r#"config = { "merge.x.driver" = "rm %A" }"#, "`merge.x.driver` is not a setting"),
        (r#"config = { "merge.renameThreshold" = "5" }"#, "a number from 20 to 100"),
        (r#"config = { "merge.favor" = "both" }"#, "expected `ours` or `theirs`"),
        (r#"operation = "squash""#, "expected one of `merge`, `cherry-pick`"),
        (r#"worktree.unstaged = [{ delete = "h" }]"#, "`h` does not exist"),
        (r#"worktree.untracked = [{ write = "f", text = "" }]"#, "`f` is tracked"),
        (r#"worktree.untracked = [{ write = "../f", text = "" }]"#, "not a path that Git can"),
        (r#"worktree.ignored = [{ write = ".git/config", text = "" }]"#, "not a path that Git can"),
        (r#"worktree.unstaged = [{ gitlink = "m", commit = "1" }]"#, "only `staged` can"),
        (r#"worktree.stashed = []"#, "unknown field `stashed`"),
        ("git = [{ refused = true }]", "needs an `operation`"),
        ("git = [{ since = 2.50 }]", "write 2.50 in quotes"),
        (r#"git = [{ since = "2.51.1" }]"#, "not a Git version such as 2.47"),
        (r#"git = [{ since = "2.51", before = "2.40" }]"#, "`since` must precede"),
        (r#"expect = { since = "2.51" }"#, "belong in [[merge.git]]"),
        (r#"expect = { clean = true, conflicts = ["f"] }"#, "contradicts"),
        (r#"expect = { absent = ["./f"] }"#, "`./f` is not a path"),
        (r#"script = { fork = "X", steps = [] }"#, "no commit has the id `X`"),
    ] {
        refused(&format!("{SAMPLE}{lines}"), 22, cause);
    }
    let of_root = SAMPLE.replace(r#""B"]"#, r#""O"]"#);
    refused(&format!("{of_root}operation = \"revert\""), 22, "only commits that have one parent");
    let scripted = format!("{SAMPLE}script = {{ fork = \"O\", steps = [] }}\nworktree = {{}}");
    refused(&scripted, 22, "takes no `operation`");
    refused(&SAMPLE.replace(r#""B"]"#, r#""B", "O"]"#), 21, "exactly two");
    refused(&SAMPLE.replace(r#""B"]"#, r#""C"]"#), 21, "no commit has the id `C`");
    refused(&format!("{SAMPLE}[[merge]]\nsides = [\"A\", \"O\"]"), 23, "its own `name`");
}

#[test]
fn a_bad_header_is_refused_at_its_line() {
    let with = |lines: &str| SAMPLE.replace("format = 1", lines);
    refused(&with("format = 2\nnovelty = 1"), 2, "reads `format = 1`, not 2");
    refused(&with("format = 1\nid = \"a\\nb\""), 3, "control character");
    refused(&with("format = 1\nupstream.licence = \"MIT\""), 3, "unknown field `licence`");
    refused("", 1, "missing field `format`");
}

#[test]
fn many_commits_of_a_large_tree_count_against_the_limit() {
    let files = (0..1000).map(|n| format!(r#"{{ write = "d/{n}", text = "" }}"#));
    let commits = (0..1100).map(|n| format!("[[commit]]\nid = \"{n}\"\nparents = [\"O\"]\n"));
    let text = with_edit(&Vec::from_iter(files).join(",")) + &String::from_iter(commits);
    assert!(load(&text).unwrap_err().contains("at most 256 MiB"));
}

#[test]
fn a_broken_file_stops_the_run_before_any_row() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("good.toml"), SAMPLE).unwrap();
    fs::write(folder.path().join("wrong.toml"), with_edit(r#"{ delete = "g" }"#)).unwrap();
    let run = finish(mergeproof(folder.path()).args(["run", "--scenarios", "."]));
    assert_eq!(run.exits(2).says("wrong.toml:9: commit `O`: `g` does not exist").stdout, "");
}

#[test]
fn the_manuals_example_runs_as_it_says() {
    let manual = fs::read_to_string(checkout().join("docs/scenarios.md")).unwrap();
    let example = manual.split("```").find_map(|block| block.strip_prefix("toml")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("example.toml"), example).unwrap();
    let args = ["run", "--engine", "git", "--scenarios", "example.toml"];
    let rows = finish(mergeproof(folder.path()).args(args)).exits(0).rows();
    assert_eq!(rows.len(), 2);
    assert!(rows.iter().all(|row| row["oracle_suspect"] == false));
}

#[test]
fn a_files_own_line_ends_are_not_content() {
    let text = with_edit("{ write = \"g\", text = '''\na\nb\n''' }");
    let hex = with_edit("{ write = \"g\", text = { hex = '''\n61 0a\n62 0a\n''' } }");
    for variant in [text.replace('\n', "\r\n"), hex] {
        assert_eq!(load(&variant).unwrap(), load(&text).unwrap());
    }
}

fn bytes() -> impl Strategy<Value = Bytes> {
    prop_oneof![
        "(?s).{0,6}".prop_map(|text| Bytes::from(&text)),
        "[a\"'\\\\\r\n]{0,6}".prop_map(|text| Bytes::from(&text)),
        prop::collection::vec(any::<u8>(), 0..6).prop_map(|bytes| Bytes::from(&bytes)),
    ]
}

fn action() -> impl Strategy<Value = Action> {
    let mode = select(vec![Mode::File, Mode::Executable]);
    (bytes(), 0..9usize, any::<bool>(), mode).prop_flat_map(|(text, n, given, mode)| {
        let (count, maybe_mode) = (given.then_some(n), given.then_some(mode));
        select(vec![
            Action::Write { text: text.clone(), repeat: count, mode: maybe_mode },
            Action::WriteLines { lines: n, tag: given.then(|| text.clone()), mode: maybe_mode },
            Action::Append { text: text.clone(), repeat: count },
            Action::Change { line: n, text: text.clone() },
            Action::Insert { after: n, text: text.clone() },
            Action::Remove { line: n, count },
            Action::Move { to: text.clone() },
            Action::Copy { to: text.clone() },
            Action::Delete,
            Action::Chmod { mode },
            Action::Symlink { target: text },
            Action::Gitlink { commit: n.to_string() },
            Action::Take { from: "A".into() },
        ])
    })
}

/// Well formed, though its history can seldom be built.
fn scenario() -> impl Strategy<Value = Scenario> {
    let edits = || {
        let edit = (bytes(), action()).prop_map(|(path, action)| Edit { path, action });
        prop::collection::vec(edit, 0..4)
    };
    let parts = ("(?s).{0,9}", edits(), edits(), any::<Option<i32>>(), "a[. \"é]{0,3}", bytes());
    parts.prop_map(|(about, first, second, time, path, text)| {
        let a = CommitSpec { id: "A".into(), edits: first, ..CommitSpec::default() };
        let b = CommitSpec { id: "B".into(), parents: vec!["A".into()], time, edits: second };
        let mut scenario = Scenario::new(about, vec![a, b]);
        let result = ResultSpec {
            conflicts: Some(vec![Bytes::from(&path)]),
            contains: Some([(path, vec![text])].into()),
            ..ResultSpec::default()
        };
        let merge = &mut scenario.merges[0];
        merge.directory_renames = time.map(|_| DirectoryRenames::True);
        merge.git = vec![ResultSpec { since: Some("2.50".into()), ..result.clone() }];
        merge.expect = Some(result);
        scenario
    })
}

fn parse(text: &str) -> mergeproof_core::Result<Scenario> {
    Scenario::parse(text, Path::new("s.toml"))
}

fn catalog_files() -> Vec<String> {
    let groups = fs::read_dir(checkout().join("scenarios")).unwrap().map(|it| it.unwrap().path());
    let groups = groups.filter(|group| group.is_dir() && !group.ends_with("matrix"));
    let files = groups.flat_map(|group| fs::read_dir(group).unwrap()).map(|it| it.unwrap().path());
    let mut texts: Vec<_> = files.map(|file| fs::read_to_string(file).unwrap()).collect();
    texts.sort();
    texts
}

#[test]
fn every_file_of_the_catalog_prints_as_itself() {
    for text in catalog_files() {
        let scenario = parse(&text).unwrap();
        assert_eq!(parse(&scenario.to_string()).unwrap(), scenario);
    }
}

proptest! {
    #![proptest_config(mergeproof_core::seeded(256))]

    #[test]
    fn parsing_undoes_printing(scenario in scenario()) {
        prop_assert_eq!(parse(&scenario.to_string()).unwrap(), scenario);
    }

    #[test]
    fn the_way_a_file_is_saved_changes_nothing(text in select(catalog_files())) {
        let saved = format!("\u{feff}\n{}", text.trim_end()).replace('\n', "\r\n");
        prop_assert_eq!(load(&saved).unwrap(), parse(&text).unwrap());
    }

    #[test]
    fn a_damaged_file_never_panics(
        text in select(catalog_files()),
        at: Index,
        other in prop::option::of(any::<Index>()),
        scrap in "|0|-1|9223372036854775807|[]\\[{}\"=,./\n\\\\é]",
    ) {
        // Swapping whole words gets past the syntax more often than flipping bytes does.
        let mut words: Vec<&str> = text.split(' ').collect();
        let new = other.map_or(scrap.as_str(), |other| words[other.index(words.len())]);
        *at.get_mut(&mut words) = new;
        let damaged = words.join(" ");
        match parse(&damaged) {
            Ok(scenario) => {
for merge in &scenario.merges { drop(scenario.build(&Store::in_memory(HashKind::Sha1), merge)); }
}
            Err(error) => prop_assert!(error.to_string().starts_with("s.toml:"), "{error}"),
        }
    }
}
