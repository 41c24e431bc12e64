//! A reader's home directory, with the files and repositories that the manual's commands name.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use mergeproof_host::files::cache_dir;
use regex::Regex;
use tempfile::TempDir;

use super::page::Page;
use crate::support::{Finished, checkout, finish, git};
use crate::{installed_oak, program, shared};

/// What some commands need besides Rust and Git: where each thing goes, and where it is.
pub struct Needs(Vec<(&'static str, PathBuf)>);

impl Needs {
    pub fn of(commands: &str) -> Result<Self, String> {
        for release in Regex::new(r"oak(?:-hosted)?@([\d.]+)").unwrap().captures_iter(commands) {
            installed_oak(&release[1])?;
        }
        let things = [
            ("vendor sync", "Downloads", shared("gitoxide")),
            ("--oak-bin", "src/oak/target/release/oak", installed_oak("0.109.0")),
            ("dulwich", "bin/python3", program("dulwich-python").map(PathBuf::from)),
            ("diff3", "bin/diff3", program("diff3").map(PathBuf::from)),
            ("--engine jj", "bin/jj", program("jj").map(PathBuf::from)),
        ];
        let named = things.into_iter().filter(|(word, ..)| commands.contains(word));
        named.map(|(_, place, found)| Ok((place, found?))).collect::<Result<_, _>>().map(Self)
    }
}

/// Commands run in `src/git`, a small repository that stands for each one in the manual.
pub struct Home(TempDir);

impl Home {
    pub fn prepare(needs: &Needs) -> Self {
        let home = Self(TempDir::new().unwrap());
        let always = [
            ("bin/mergeproof", env!("CARGO_BIN_EXE_mergeproof").into()),
            ("src/git/git", which::which("git").unwrap()),
            ("src/git/adapters", checkout().join("adapters")),
        ];
        for (place, found) in always.iter().chain(&needs.0) {
            let link = home.0.path().join(place);
            fs::create_dir_all(link.parent().unwrap()).unwrap();
            symlink(found, link).unwrap();
        }
        make_history(&home.project());
        write_inputs(&home.project());
        home
    }

    pub fn run(&self, command: &str) -> Finished {
        let home = self.0.path();
        let path = format!("{}/bin:{}", home.display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("bash");
        shell.args(["-o", "pipefail", "-c", command]).current_dir(self.project());
        shell.env("HOME", home).env("TMPDIR", home).env("PATH", path);
        shell.env("MERGEPROOF_CACHE", cache_dir().unwrap()).env("CARGO_NET_OFFLINE", "true");
        finish(shell.env("MERGEPROOF_GITOXIDE", home.join("fixtures")))
    }

    fn project(&self) -> PathBuf {
        self.0.path().join("src/git")
    }
}

/// `main` has a merge between two tags, and `topic` has a commit that it lacks.
fn make_history(project: &Path) {
    let git = |line: &str| git(project, &line.split(' ').collect::<Vec<_>>());
    let commit = |file: &str| {
        fs::write(project.join(file), format!("{file}\n")).unwrap();
        git(&format!("add {file}"));
        git(&format!("commit -m {file}"));
    };
    git("init -b main");
    commit("first");
    git("tag v2.50.0");
    git("branch topic");
    git("switch -c merged");
    commit("second");
    git("switch main");
    commit("third");
    git("merge --no-edit merged");
    git("tag v2.51.0");
    git("switch topic");
    commit("fourth");
    git("switch main");
    git("clone --bare . project.git");
    git("remote add origin project.git");
    git("fetch origin");
}

fn write_inputs(project: &Path) {
    let scenario = Page::read("docs/scenarios.md").code(&["toml"]).join("\n");
    fs::create_dir(project.join("my-scenarios")).unwrap();
    for file in ["my-merge.toml", "my-scenarios/one.toml"] {
        fs::write(project.join(file), &scenario).unwrap();
    }
    fs::write(project.join("pairs.txt"), "main topic login-form\n").unwrap();
    fs::copy(checkout().join("known_bugs.json"), project.join("known_bugs.json")).unwrap();
}
