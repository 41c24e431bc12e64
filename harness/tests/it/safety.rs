//! No command passes without a result, reads the wrong input, or loses or exposes a user's data.

mod environment;
mod outputs;
mod signals;
mod unjudged;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Finished, finish, git, mergeproof};

/// A folder to work in, whose `tmp` is the temporary directory.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        fs::create_dir(desk.path("tmp")).unwrap();
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }

    /// `args` are split as a shell would.
    fn command(&self, args: &str) -> Command {
        let mut command = mergeproof(self.0.path());
        command.env("TMPDIR", self.path("tmp")).args(shlex::split(args).unwrap());
        command
    }

    fn run(&self, args: &str) -> Finished {
        finish(&mut self.command(args))
    }

    /// Keeps the rows in the file `name`.
    fn run_into(&self, name: &str, args: &str) -> Finished {
        finish(self.command(args).stdout(fs::File::create(self.path(name)).unwrap()))
    }

    /// The option for an adapter that runs `answer` for each request, with its number in `$id`.
    /// It leaves the file `ended` at the end of its input.
    fn adapter(&self, version: &str, answer: &str) -> &'static str {
        let script = format!(
            r#"read hello; echo '{{"protocol":1,"name":"fake","version":"{version}"}}'
            id=0; while read -r request; do id=$((id + 1)); {answer}; done; : >ended"#
        );
        self.write("adapter.sh", &script);
        "--engine 'exec:sh adapter.sh'"
    }

    /// A repository in which `topic` takes back the last commit of `main`, beside other work.
    fn stale_repository(&self, name: &str) -> PathBuf {
        let repo = self.path(name);
        git(self.0.path(), &["init", "-q", "-b", "main", name]);
        let commit = |limit: &str, other: &str, subject: &str| {
            fs::write(repo.join("pool.c"), format!("int a;\n#define LIMIT {limit}\n")).unwrap();
            fs::write(repo.join("other"), other).unwrap();
            git(&repo, &["add", "."]);
            git(&repo, &["commit", "-qm", subject]);
        };
        commit("30", "one\n", "Start");
        commit("90", "one\n", "Wait longer");
        git(&repo, &["checkout", "-qb", "topic"]);
        commit("30", "two\n", "Add a feature");
        repo
    }
}

/// Shell that replies with these JSON fields.
fn reply(fields: &str) -> String {
    format!(r#"echo '{{"id":'$id',{fields}}}'"#)
}
