use std::fs;

use super::{Project, assert_equal_to_git, assert_repro_runs};
use crate::support::Finished;

fn replay_pairs(project: &Project, text: &str) -> Finished {
    fs::write(project.root.path().join("pairs"), text).unwrap();
    project.replay(&["--pairs", "pairs"])
}

#[test]
fn pairs_take_any_revision_and_any_editors_layout() {
    let project = Project::new(&[]);
    project.diverge("topic");
    project.git(&["tag", "-am", "tag", "v1", "topic"]);
    let [main, tag] = ["main", "v1"].map(|name| project.git(&["rev-parse", name]));
    let text =
        format!("\u{feff}main topic a\r\n\r\n# note\r\n{main}\t{tag} b/c\r\nv1~1 {main:.9} d");
    assert_equal_to_git(replay_pairs(&project, &text), &["replay/a", "replay/b/c", "replay/d"]);
    assert_equal_to_git(project.replay(&["--pairs", "pairs", "-n", "1"]), &["replay/a"]);
}

#[test]
fn a_repro_needs_neither_the_file_nor_the_branches() {
    let project = Project::new(&[]);
    project.diverge("topic");
    let rows = replay_pairs(&project, "main topic --it's[$odd]*{\n").exits(0).rows();
    fs::remove_file(project.root.path().join("pairs")).unwrap();
    project.git(&["branch", "-qD", "topic"]);
    assert_repro_runs(&project, &rows[0]);
}

#[test]
fn a_bad_pair_is_named_by_file_and_line_before_anything_runs() {
    let project = Project::new(&[]);
    let absent = format!("main {} b", "1".repeat(40));
    for (row, cause) in [
        ("main main", "OURS THEIRS ID"),
        ("main gone b", "\"gone\" names no commit"),
        ("main main^{tree} b", "names no commit"),
        (&absent, "names no commit"),
    ] {
        let run = replay_pairs(&project, &format!("main main a\n\n{row}\n"));
        assert_eq!(run.exits(2).says("pairs:3: ").says(cause).stdout, "");
    }
    replay_pairs(&project, "\n").exits(2).says("no merge");
}
