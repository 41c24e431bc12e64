//! The reference merge: `git merge-tree --write-tree`, many merges to a process.

pub(crate) mod attributes;
pub mod output;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;

use crate::model::{Failure, GitVersion, MergeOptions, ObjectId, Outcome, Repo};
use crate::sys::process::{self, tail};
use crate::{Error, Result};

const OLDEST: GitVersion = GitVersion(2, 38);
const FIRST_WITH_STDIN: GitVersion = GitVersion(2, 39);
const VERSION_TIMEOUT: Duration = Duration::from_secs(30);

/// A Git that can merge trees.
#[derive(Clone, Debug)]
pub struct Git {
    bin: PathBuf,
    version: String,
    release: GitVersion,
    settings: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub ours: ObjectId,
    pub theirs: ObjectId,
    pub options: MergeOptions,
}

/// `Failure::Engine` if Git died or hung on the merge.
pub type Answer = Result<Outcome, Failure>;

impl Git {
    /// Finds `bin`, or `git` on the `PATH`, and refuses one that is too old.
    pub fn locate(bin: Option<&Path>) -> Result<Self> {
        let name = bin.unwrap_or(Path::new("git"));
        let refuse = |why: String| {
            let advice = "put Git 2.38 or newer first on the PATH";
            Error::Refused(format!("`{}` {why}: {advice}", name.display()))
        };
        let bin = which::which(name).map_err(|_| refuse("was not found".into()))?;
        let output = process::run(process::isolated(&bin).arg("--version"), b"", VERSION_TIMEOUT);
        let output = output.map_err(|stopped| refuse(format!("does not run ({stopped})")))?;
        let banner = output.stdout.to_str_lossy();
        let version = banner.strip_prefix("git version ").and_then(|v| v.split_whitespace().next());
        match version.and_then(|version| Some((version, GitVersion::parse(version)?))) {
            None => Err(refuse("is not Git".into())),
            Some((version, release)) if release < OLDEST => {
                Err(refuse(format!("is Git {version}, which lacks `merge-tree --write-tree`")))
            }
            Some((version, release)) => {
                Ok(Self { bin, version: version.to_owned(), release, settings: Vec::new() })
            }
        }
    }

    /// The same Git with one more `-c key=value` on every merge.
    pub fn with_setting(mut self, key: &str, value: &str) -> Self {
        self.settings.push(format!("{key}={value}"));
        self
    }

    pub fn bin(&self) -> &Path {
        &self.bin
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    pub fn release(&self) -> GitVersion {
        self.release
    }

    /// Answers each request, in order. The commits must be in `repo` on disk, and the results are
    /// written there. `timeout` is for one merge.
    pub fn merge(&self, repo: &Repo, requests: &[Request], timeout: Duration) -> Vec<Answer> {
        let mut answers = BTreeMap::new();
        // Options and attributes hold for a whole process.
        let mut settings: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (index, request) in requests.iter().enumerate() {
            match attributes::in_effect(repo.store(), request.ours, request.theirs) {
                Ok(files) => settings.entry((request.options, files)).or_default().push(index),
                Err(error) => drop(answers.insert(index, Err(error.into()))),
            }
        }
        for ((options, files), indexes) in settings {
            let group: Vec<Request> = indexes.iter().map(|index| requests[*index]).collect();
            let found = match attributes::work_tree(repo, &files) {
                Ok(tree) => Session { git: self, repo, work_tree: tree.path(), options, timeout }
                    .answer(&group),
                Err(error) => vec![Err(error.into()); group.len()],
            };
            answers.extend(indexes.into_iter().zip(found));
        }
        answers.into_values().collect()
    }
}

/// Merges that can share a process.
struct Session<'a> {
    git: &'a Git,
    repo: &'a Repo,
    work_tree: &'a Path,
    options: MergeOptions,
    timeout: Duration,
}

impl Session<'_> {
    fn answer(&self, requests: &[Request]) -> Vec<Answer> {
        let mut answers: Vec<Answer> = Vec::with_capacity(requests.len());
        while answers.len() < requests.len() {
            let rest = &requests[answers.len()..];
            if self.git.release >= FIRST_WITH_STDIN {
                answers.extend(self.together(rest).into_iter().map(Ok));
            }
            // A Git that dies loses the answers in its buffer, so the next merge need not be the
            // one at fault. Go one at a time until that one is found.
            for request in &requests[answers.len()..] {
                answers.push(self.alone(request));
                if answers.last().is_some_and(Result::is_err) {
                    break;
                }
            }
        }
        answers
    }

    /// As many answers as Git gave before it stopped.
    fn together(&self, requests: &[Request]) -> Vec<Outcome> {
        let lines = requests.iter().map(|request| format!("{} {}\n", request.ours, request.theirs));
        let input = lines.collect::<String>();
        let Ok(finished) =
            process::run(self.command().arg("--stdin"), input.as_bytes(), self.timeout)
        else {
            return Vec::new();
        };
        output::parse_batch(&finished.stdout).take(requests.len()).collect()
    }

    fn alone(&self, request: &Request) -> Answer {
        let mut command = self.command();
        command.args([request.ours, request.theirs].map(|id| id.to_string()));
        let finished = process::run(&mut command, b"", self.timeout)?;
        let outcome =
            finished.status.code().and_then(|code| output::parse_single(&finished.stdout, code));
        outcome.ok_or_else(|| {
            Failure::Engine(format!(
                "git ended with {}: {}",
                finished.status,
                tail(&finished.stderr)
            ))
        })
    }

    fn command(&self) -> std::process::Command {
        let mut command = process::isolated(&self.git.bin);
        command
            .current_dir(self.work_tree)
            .env("GIT_DIR", self.repo.path())
            .env("GIT_WORK_TREE", self.work_tree)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_ATTR_NOSYSTEM", "1")
            .arg("-c")
            .arg(format!("merge.directoryRenames={}", self.options.directory_renames))
            .args(self.git.settings.iter().flat_map(|setting| ["-c", setting]))
            // `--messages` gives clean and conflicted answers one shape.
            .args([
                "merge-tree",
                "--write-tree",
                "-z",
                "--messages",
                "--allow-unrelated-histories",
            ]);
        command
    }
}
