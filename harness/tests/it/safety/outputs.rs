//! What is written replaces no input, can be read again, and stays private.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;
use std::process::Stdio;

use serde_json::Value;

use super::{Desk, reply};
use crate::support::{checkout, finish};

const LOSES_THEIRS: &str = "--only matrix/edit-top--edit-bottom --engine 'driver:true %A'";

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let desk = Desk::new();
    desk.run_into("run", "run --only text/bom-kept").exits(0);
    desk.stale_repository("r");
    fs::create_dir(desk.path("mine")).unwrap();
    fs::copy(checkout().join("scenarios/text/bom-kept.toml"), desk.path("mine/a.toml")).unwrap();
    fs::hard_link(desk.path("run"), desk.path("hard")).unwrap();
    symlink("new", desk.path("link")).unwrap();
    desk.write("findings.json", "{}");
    desk.write("pairs", "main topic x\n");
    let engine = desk.adapter("1", &reply(r#""error":"no""#));
    let inputs = || {
        ["run", "mine/a.toml", "findings.json", "pairs", "adapter.sh", "r/.git/HEAD"]
            .map(|it| desk.read(it))
    };
    let before = inputs();
    for command in [
        "report run --html ./run",
        "report run --junit hard",
        "report run --html link --markdown absent/../new",
        "report run --results out --markdown out/README.md",
        "run --scenarios mine --summary mine/a.toml",
        "run --resume new --summary link",
        "run --resummarize run --summary run",
        "run --known-bugs findings.json --resume findings.json",
        &format!("run {engine} --summary adapter.sh"),
        "fuzz --cases 2 --known-bugs findings.json --out .",
        "bless run --known-bugs run",
        "replay r --pairs pairs --summary pairs",
        "replay r --pairs pairs --summary r/.git/HEAD",
        "guard --repo r --base main --body-file pairs --json pairs",
        "audit --repo r --json r/.git/refs/heads/main",
    ] {
        desk.run(command).exits(2).says("name another file to write");
    }
    for command in ["report run", "compare run run", "run --only text/bom-kept --summary run"] {
        let appending = File::options().append(true).open(desk.path("run")).unwrap();
        finish(desk.command(command).stdout(appending)).exits(2).says("name another file");
    }
    assert_eq!(inputs(), before);
    assert!(!desk.path("new").exists() && !desk.path("out").exists());
}

#[test]
fn shrinking_does_not_replace_the_scenario_that_it_read() {
    let desk = Desk::new();
    let shrink = |case: &str| desk.run(&format!("shrink {case} --engine 'driver:true %A'"));
    let small = shrink("matrix/edit-top--edit-bottom").exits(0).stdout;
    let smallest = shrink(small.lines().next().unwrap()).stdout + &small;
    let file = smallest.lines().next().unwrap();
    desk.write(file, &format!("# my note\n{}", desk.read(file)));
    shrink(file).exits(2).says("is an input");
    assert!(desk.read(file).starts_with("# my note"));
}

#[test]
fn a_report_to_standard_output_keeps_what_a_shell_appends_to() {
    let desk = Desk::new();
    desk.run_into("run", "run --only text/bom-kept").exits(0);
    desk.write("log", "earlier\n");
    let appending = File::options().append(true).open(desk.path("log")).unwrap();
    finish(desk.command("report run --markdown /dev/stdout").stdout(appending)).exits(0);
    assert!(desk.read("log").starts_with("earlier\n# mergeproof"));
}

#[test]
fn blesses_at_once_all_count() {
    let desk = Desk::new();
    let versions = ["1", "main@abc", "", "@", "5", "6"];
    for (at, version) in versions.iter().enumerate() {
        let engine = desk.adapter(version, &reply(r#""error":"no""#));
        desk.run_into(&format!("run{at}"), &format!("run --only text/bom-kept {engine}")).exits(1);
    }
    desk.write("bugs", "{}");
    let bless = |at| {
        desk.command(&format!("bless run{at} --known-bugs bugs"))
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut child in Vec::from_iter((0..versions.len()).map(bless)) {
        assert!(child.wait().unwrap().success());
    }
    let bugs: Value = serde_json::from_str(&desk.read("bugs")).unwrap();
    assert_eq!(bugs["bugs"][0]["expected_rows"].as_object().unwrap().len(), versions.len());
    desk.run("run --resummarize run1 --known-bugs bugs --allow-known-bugs")
        .exits(0)
        .says("as pinned");
    assert!(!desk.names_in("").iter().any(|name| name.starts_with('.')));
}

#[test]
fn a_file_that_is_being_written_is_not_written_twice() {
    let desk = Desk::new();
    let waiting = format!("{} --only text/bom-kept", desk.adapter("1", "echo >started; sleep 600"));
    let second = "run --only text/bom-kept --resume rows";
    let mut redirected = desk.command(&format!("run {waiting}"));
    redirected.stdout(File::create(desk.path("rows")).unwrap());
    let fuzz = desk.command("fuzz --out found --jobs 1 --engine 'exec:sh adapter.sh'");
    for (first, second) in [
        (desk.command(&format!("run {waiting} --resume rows")), second),
        (redirected, second),
        (fuzz, "fuzz --out found --cases 2"),
    ] {
        let running = desk.start(first, "started");
        desk.run(second).exits(2).says("another process is writing it");
        running.end_by("TERM");
        desk.run(second);
        desk.write("rows", "");
    }
}

#[test]
fn whatever_an_engine_says_its_row_can_be_read() {
    let desk = Desk::new();
    let huge =
        r#"printf '{"id":%s,"error":"' $id; head -c 70000000 /dev/zero | tr '\0' x; echo '"}'"#;
    for answer in [huge, &reply(r#""error":"no","trace":{"details":{"clean":"yes"}}"#)] {
        let engine = desk.adapter("1", answer);
        desk.run_into("run", &format!("run --only text/bom-kept/A-B {engine}")).exits(1);
        desk.run("report run").exits(0).says("1 distinct bug");
        desk.run("bless run --known-bugs bugs").exits(0);
        desk.run("run --resummarize run --known-bugs bugs --allow-known-bugs").exits(0);
    }
}

#[test]
fn evidence_is_private_and_piles_up_only_where_the_user_said() {
    let desk = Desk::new();
    let case_dir = |more: &str| {
        let rows = desk.run(&format!("run {LOSES_THEIRS} {more}")).exits(1).rows();
        Path::new(rows[0]["case_dir"].as_str().unwrap()).to_owned()
    };
    let dirs = ["--workdir tmp", "", "", "--workdir tmp"].map(case_dir);
    desk.run("run --only text/bom-kept").exits(0);
    assert_eq!(dirs.each_ref().map(|dir| dir.exists()), [true, false, true, true]);
    assert_eq!(desk.names_in("tmp").len(), 3);
    for name in desk.names_in("tmp") {
        assert_eq!(desk.path("tmp").join(name).metadata().unwrap().mode() & 0o777, 0o700);
    }
    let replay =
        format!("replay {} --pair ours theirs x --engine 'driver:true %A'", dirs[2].display());
    desk.run(&replay).exits(1);
    assert!(dirs[2].exists(), "the new evidence borrows from it");
}
