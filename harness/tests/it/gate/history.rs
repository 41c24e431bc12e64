//! Builds a history in a real repository, and asks the gate about it.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::Command;

use mergeproof_core::{Commit, Entry, HashKind, Mode, ObjectId, Repo};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Finished, finish, git, mergeproof};

pub const POOL: &str = "pool.c";
pub const BUG: &str = "int bytes = count * width;\nslot = malloc(bytes);\n";
pub const FIX: &str = "size_t bytes = checked_mul(count, width);\nslot = calloc(1, bytes);\n";
pub const OTHER_WORK: (&str, &str) = ("metrics.c", "long requests_seen;\n");
/// As a file's content, it deletes the file.
pub const GONE: &str = "(gone)";
pub const DAY: i64 = 24 * 60 * 60;

/// A file with `middle` between eight lines above and eight below.
pub fn around(middle: &str) -> String {
    let lines = |name: &str| (0..8).map(|n| format!("{name}_{n}();\n")).collect::<String>();
    lines("open") + middle + &lines("close")
}

pub struct History {
    folder: TempDir,
    pub repo: Repo,
    clock: Cell<i64>,
}

impl History {
    pub fn new() -> Self {
        Self::hashed(HashKind::Sha1)
    }

    pub fn hashed(hash: HashKind) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let repo = Repo::create(&folder.path().join("origin"), hash, &[]).unwrap();
        Self { folder, repo, clock: Cell::new(1_700_000_000) }
    }

    pub fn wait(&self, seconds: i64) {
        self.clock.set(self.clock.get() + seconds);
    }

    /// Starts from the first parent's tree.
    pub fn commit(&self, parents: &[ObjectId], message: &str, files: &[(&str, &str)]) -> ObjectId {
        let entry = |text: &str| (text != GONE).then(|| self.entry(Mode::File, text));
        let files: Vec<_> =
            files.iter().map(|(path, text)| (path.as_bytes(), entry(text))).collect();
        self.commit_entries(parents, message, &files)
    }

    pub fn commit_entries(
        &self,
        parents: &[ObjectId],
        message: &str,
        entries: &[(&[u8], Option<Entry>)],
    ) -> ObjectId {
        let store = self.repo.store();
        let start =
            parents.first().map_or(store.empty_tree(), |id| store.commit(*id).unwrap().tree);
        let changes = entries.iter().map(|(path, entry)| ((*path).into(), *entry)).collect();
        let tree = store.edit_tree(start, &changes).unwrap();
        self.wait(47);
        let (parents, time) = (parents.to_vec(), self.clock.get());
        store.write_commit(&Commit { tree, parents, time, message: message.into() }).unwrap()
    }

    pub fn entry(&self, mode: Mode, content: &str) -> Entry {
        self.repo.store().write_entry(mode, content.as_bytes()).unwrap()
    }

    /// A root commit with the bug, and its child with the fix.
    pub fn fixed(&self) -> (ObjectId, ObjectId) {
        let root = self.commit(&[], "Start", &[(POOL, &around(BUG))]);
        (root, self.commit(&[root], "Check for overflow (#101)", &[(POOL, &around(FIX))]))
    }

    /// A commit about something else that carries `files`.
    pub fn stale(&self, parent: ObjectId, files: &[(&str, &str)]) -> ObjectId {
        self.commit(&[parent], "Count requests", &[files, &[OTHER_WORK]].concat())
    }

    /// `count` commits, a day apart, to a file of their own.
    pub fn go_on(&self, from: ObjectId, count: usize) -> ObjectId {
        (0..count).fold(from, |parent, day| {
            self.wait(DAY);
            self.commit(&[parent], "Go on", &[("diary", &format!("day {day} after {from}\n"))])
        })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// A clone with `topic` checked out, whose remote's default branch is `main`.
    pub fn clone_with(&self, main: ObjectId, topic: ObjectId, options: &[&str]) -> PathBuf {
        self.repo.flush().unwrap();
        git(self.repo.path(), &["update-ref", "refs/heads/main", &main.to_string()]);
        git(self.repo.path(), &["update-ref", "refs/heads/topic", &topic.to_string()]);
        git(self.repo.path(), &["config", "uploadpack.allowFilter", "true"]);
        let url = format!("file://{}", self.repo.path().display());
        git(self.folder(), &[&["clone", "-b", "topic"], options, &[&url, "clone"]].concat());
        self.folder().join("clone")
    }

    pub fn command(&self, folder: &Path, verb: &str) -> Command {
        self.repo.flush().unwrap();
        let mut command = mergeproof(self.folder());
        let of_gitlab =
            std::env::vars().map(|(name, _)| name).filter(|it| it.starts_with("CI_MERGE_"));
        for name in
            of_gitlab.chain(["BASE_SHA", "HEAD_SHA", "PR_TITLE", "PR_BODY"].map(String::from))
        {
            command.env_remove(name);
        }
        command.current_dir(folder).arg(verb);
        command
    }

    pub fn guard_with(&self, base: ObjectId, head: ObjectId, args: &[&str]) -> Finished {
        let ends = [format!("--base={base}"), format!("--head={head}")];
        finish(self.command(self.repo.path(), "guard").args(ends).args(args))
    }

    pub fn guard(&self, base: ObjectId, head: ObjectId) -> Finished {
        self.guard_with(base, head, &["--format=json"])
    }

    pub fn audit(&self, range: impl ToString) -> Finished {
        finish(self.command(self.repo.path(), "audit").args([&range.to_string(), "--format=json"]))
    }
}

impl Finished {
    pub fn findings(&self) -> Vec<Value> {
        let report: Value = serde_json::from_str(&self.stdout).expect(&self.stderr);
        report["findings"].as_array().unwrap().clone()
    }

    /// Asserts that exactly one finding exists, blocks and names `undone`, and returns it.
    #[track_caller]
    pub fn blocks(self, undone: &[ObjectId]) -> Value {
        let findings = self.findings();
        assert_eq!((self.code, findings.len()), (Some(1), 1), "{}", self.stdout);
        assert_eq!(
            findings[0]["undoes"],
            undone.iter().map(ObjectId::to_string).collect::<Value>()
        );
        findings[0].clone()
    }

    #[track_caller]
    pub fn passes_with_notes(self, notes: usize) {
        assert_eq!((self.code, self.findings().len()), (Some(0), notes), "{}", self.stdout);
    }
}
