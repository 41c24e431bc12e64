//! The reference merge: `git merge-tree --write-tree`, many merges to a process.

mod output;
mod version;
mod work_tree;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bstr::ByteSlice;
use mergeproof_core::{Error, Failure, MergeOptions, ObjectId, Outcome, Repo, Result, attributes};

pub use self::version::GitVersion;
use crate::files::sha256_of_file;
use crate::process;
use crate::process::tail;

const OLDEST: GitVersion = GitVersion(2, 38);
const FIRST_WITH_STDIN: GitVersion = GitVersion(2, 39);
const FIRST_WITH_STRATEGY_OPTIONS: GitVersion = GitVersion(2, 43);
/// About so many answers fill half of the buffer of Git's stdout.
const HALF_A_BUFFER: usize = 8;
const VERSION_TIMEOUT: Duration = Duration::from_secs(30);

/// A Git that can merge trees.
#[derive(Clone, Debug)]
pub struct Git {
    bin: PathBuf,
    version: String,
    release: GitVersion,

    sha256: Arc<OnceLock<Option<String>>>,
}

/// One merge of two commits.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// Its attributes apply.
    pub ours: ObjectId,
    /// It is merged into ours.
    pub theirs: ObjectId,
    /// The case's settings.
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
                Ok(Self { bin, version: version.to_owned(), release, sha256: Arc::default() })
            }
        }
    }

    /// The absolute path of the program.
    pub fn bin(&self) -> &Path {
        &self.bin
    }

    /// Of the binary, unless that cannot be read. It is read once.
    pub fn sha256(&self) -> Option<String> {
        self.sha256.get_or_init(|| sha256_of_file(&self.bin).ok()).clone()
    }

    /// As it gives it: `2.47.3`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The version's first two numbers.
    pub fn release(&self) -> GitVersion {
        self.release
    }

    /// Answers each request, in order. The commits must be in `repo` on disk, and the results are
    /// written there. `timeout` is for one merge.
    pub fn merge(&self, repo: &Repo, requests: &[Request], timeout: Duration) -> Vec<Answer> {
        self.merge_all(&[], repo, requests, timeout)
    }

    /// One merge, with further keys and values for Git's configuration.
    pub fn merge_under(
        &self,
        config: &[(String, String)],
        repo: &Repo,
        request: Request,
        timeout: Duration,
    ) -> Answer {
        self.merge_all(config, repo, &[request], timeout).remove(0)
    }

    fn merge_all(
        &self,
        config: &[(String, String)],
        repo: &Repo,
        requests: &[Request],
        timeout: Duration,
    ) -> Vec<Answer> {
        let mut answers = BTreeMap::new();
        // Options and attributes hold for a whole process.
        let mut settings: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (index, request) in requests.iter().enumerate() {
            let trees = repo.store().trees_of([request.ours, request.theirs]);
            match trees.and_then(|trees| attributes::in_effect(repo.store(), trees)) {
                Ok(files) => settings.entry((request.options, files)).or_default().push(index),
                Err(error) => drop(answers.insert(index, Err(error.into()))),
            }
        }
        for ((options, files), indexes) in settings {
            let group: Vec<Request> = indexes.iter().map(|index| requests[*index]).collect();
            let found = match work_tree::holding(repo, &files) {
                Ok(_)
                    if self.release < FIRST_WITH_STRATEGY_OPTIONS
                        && !options.strategy_options().is_empty() =>
                {
                    vec![Err(Failure::Unsupported("needs_git_2_43".into())); group.len()]
                }
                Ok(tree) => {
                    Session { git: self, repo, work_tree: tree.path(), options, config, timeout }
                        .answer(&group)
                }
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
    config: &'a [(String, String)],
    timeout: Duration,
}

impl Session<'_> {
    fn answer(&self, requests: &[Request]) -> Vec<Answer> {
        let mut answers: Vec<Answer> = Vec::with_capacity(requests.len());
        // A Git that dies loses the answers in its buffer, so the next merge need not be the one at
        // fault. That one is among the next so many.
        let mut suspects = 0;
        while let rest @ [next, ..] = &requests[answers.len()..] {
            if suspects == 1 || requests.len() == 1 || self.git.release < FIRST_WITH_STDIN {
                answers.push(self.alone(next));
                suspects = 0;
                continue;
            }
            let count = if suspects == 0 { rest.len() } else { HALF_A_BUFFER.min(suspects / 2) };
            match self.together(&rest[..count]) {
                Ok(outcomes) => {
                    let unanswered = count - outcomes.len();
                    suspects =
                        if unanswered > 0 { unanswered } else { suspects.saturating_sub(count) };
                    answers.extend(outcomes.into_iter().map(Ok));
                }
                // Any of them may be at fault, and so may all.
                Err(_) => answers.extend(rest.iter().map(|it| self.alone(it))),
            }
        }
        answers
    }

    /// As many answers as Git gave before it stopped. An error if none of them can be trusted.
    fn together(&self, requests: &[Request]) -> Result<Vec<Outcome>, Failure> {
        let lines = requests.iter().map(|request| format!("{} {}\n", request.ours, request.theirs));
        let finished = self.run(&["--stdin".to_owned()], &lines.collect::<String>())?;
        Ok(output::parse_batch(&finished.stdout).take(requests.len()).collect())
    }

    fn alone(&self, request: &Request) -> Answer {
        let finished = self.run(&[request.ours, request.theirs].map(|id| id.to_string()), "")?;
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

    fn run(&self, args: &[String], input: &str) -> Result<process::Output, Failure> {
        Ok(process::run(self.command().args(args), input.as_bytes(), self.timeout)?)
    }

    fn command(&self) -> std::process::Command {
        let mut config = self.options.config();
        config.insert("merge.directoryRenames".into(), self.options.directory_renames.to_string());
        config.extend(self.config.iter().cloned());
        let mut command = process::isolated(&self.git.bin);
        command
            .current_dir(self.work_tree)
            .env("GIT_DIR", self.repo.path())
            .env("GIT_WORK_TREE", self.work_tree)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_ATTR_NOSYSTEM", "1")
            // Git would look for a ref of each id's name, and for objects with each id's start.
            .args(["-c", "core.warnAmbiguousRefs=false", "-c", "core.abbrev=no"])
            // `--messages` gives clean and conflicted answers one shape.
            .args(["merge-tree", "--write-tree", "-z", "--messages", "--allow-unrelated-histories"])
            .args(self.options.strategy_options())
            // Unlike `-c`, these take a key with `=` in it.
            .env("GIT_CONFIG_COUNT", config.len().to_string());
        for (at, (key, value)) in config.iter().enumerate() {
            command
                .env(format!("GIT_CONFIG_KEY_{at}"), key)
                .env(format!("GIT_CONFIG_VALUE_{at}"), value);
        }
        command
    }
}
