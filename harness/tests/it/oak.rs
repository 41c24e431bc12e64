//! Installing and finding Oak, and scripts, as far as they can be tested without Oak.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{finish, mergeproof};

/// Builds nothing but leaves a binary, after running `first`.
fn stand_in_cargo(first: &str) -> TempDir {
    let home = TempDir::new().unwrap();
    let script = format!(
        r#"#!/bin/sh
echo "$*" >>calls
echo "Compiling something" >&2
{first}
while [ "$1" != --root ]; do shift; done
mkdir -p "$2/bin"
echo built >"$2/bin/oak"
"#
    );
    fs::write(home.path().join("cargo"), script).unwrap();
    fs::set_permissions(home.path().join("cargo"), Permissions::from_mode(0o755)).unwrap();
    home
}

fn install(home: &Path, release: &str) -> Command {
    let mut command = mergeproof(home);
    command.env("PATH", format!("{}:/usr/bin:/bin", home.display()));
    command.env("MERGEPROOF_CACHE", home.join("cache")).args(["install", release]);
    command
}

fn calls(home: &Path) -> Vec<String> {
    fs::read_to_string(home.join("calls")).unwrap_or_default().lines().map(String::from).collect()
}

#[test]
fn install_shows_progress_prints_the_path_and_builds_once() {
    let home = stand_in_cargo("");
    let first = finish(&mut install(home.path(), "oak@1.2.3")).exits(0).says("Compiling something");
    let binary = home.path().join("cache/oak/1.2.3/bin/oak");
    assert_eq!(first.stdout, format!("{}\n", binary.display()));
    assert_eq!(fs::read_to_string(binary).unwrap(), "built\n");
    assert_eq!(finish(&mut install(home.path(), "oak@1.2.3")).exits(0).stdout, first.stdout);
    let [call] = &calls(home.path())[..] else { panic!("cargo did not run once") };
    assert!(call.starts_with("install oakvcs-cli --version =1.2.3 --locked --root "), "{call}");
}

#[test]
fn a_lock_file_that_cannot_be_met_is_dropped() {
    let home = stand_in_cargo(r#"case "$*" in *--locked*) exit 101 ;; esac"#);
    finish(&mut install(home.path(), "oak@1.2.3")).exits(0).says("Trying again");
    assert_eq!(calls(home.path()).len(), 2);
}

#[test]
fn a_build_that_fails_half_way_leaves_nothing() {
    let home = stand_in_cargo("trap 'exit 101' EXIT");
    let failed = finish(&mut install(home.path(), "oak@1.2.3")).exits(2).says("could not build");
    assert_eq!(failed.stdout, "");
    let left = fs::read_dir(home.path().join("cache/oak")).unwrap();
    assert_eq!(Vec::from_iter(left.map(|entry| entry.unwrap().file_name())), ["1.2.3.lock"]);
}

#[test]
fn a_second_install_waits_for_the_first() {
    use mergeproof_host::process::Child;
    let home = stand_in_cargo("until [ -e go ]; do sleep 0.02; done");
    let patience = std::time::Duration::from_secs(120);
    let start = |first_words: &str| {
        let inner = install(home.path(), "oak@1.2.3");
        let mut command = Command::new("sh");
        command
            .args(["-c", r#"exec "$@" 2>&1"#, "sh"])
            .arg(inner.get_program())
            .args(inner.get_args());
        command.envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let mut child = Child::spawn(command.current_dir(home.path())).unwrap();
        let line = child.exchange(b"", patience).unwrap().unwrap();
        assert!(line.starts_with(first_words.as_bytes()), "{}", String::from_utf8_lossy(&line));
        child
    };
    let both = [start("Building Oak 1.2.3"), start("Waiting for another install")];
    fs::write(home.path().join("go"), "").unwrap();
    for child in both {
        let output = child.finish(b"", patience).unwrap();
        assert!(output.status.success() && output.stdout.ends_with(b"/1.2.3/bin/oak\n"));
    }
    assert_eq!(calls(home.path()).len(), 1);
}

#[test]
fn only_a_version_is_installed() {
    let home = stand_in_cargo("");
    for release in ["oak", "jj@1.2.3", "oak@", "oak@latest", "oak@../../1.2.3", "oak@1.2.3/x"] {
        finish(&mut install(home.path(), release)).exits(2).says("oak@0.109.0");
    }
    assert!(calls(home.path()).is_empty());
}

#[test]
fn a_missing_or_foreign_binary_is_refused() {
    let home = TempDir::new().unwrap();
    for (binary, cause) in [("./absent", "found no program"), ("git", "is not Oak")] {
        let args = ["run", "--groups", "native", "--oak-bin", binary];
        finish(mergeproof(home.path()).args(args)).exits(2).says(cause);
    }
}

#[test]
fn a_graph_engine_runs_every_incident_and_no_hosted_spec() {
    let home = TempDir::new().unwrap();
    let args = ["run", "--engine", "git", "--groups", "native,hosted"];
    let rows = finish(mergeproof(home.path()).args(args)).exits(0).rows();
    let (native, hosted): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row["group"] == "native");
    assert_eq!(native.len(), 9);
    assert!(
        native.iter().all(|row| row["class"] == "equal-to-git" && row["oracle_suspect"] == false)
    );
    assert!(!hosted.is_empty() && hosted.iter().all(|row| row["class"] == "engine-unsupported"));
}
