//! A user's repository, which is only read unless they ask for a fetch.
//!
//! Git itself finds it and resolves names, so that they mean what they mean to Git in every layout
//! and ref format. Objects are read in process, without replace refs or grafts, which no push
//! carries.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use bstr::ByteSlice;
use mergeproof_core::{Error, HashKind, IoContext, ObjectId, Repo, Result};

use crate::oracle::Git;
use crate::process;
use crate::process::Output;
use crate::scratch::Scratch;

const TIMEOUT: Duration = Duration::from_secs(600);
/// Set while a push's objects wait for the `pre-receive` hook, among other times.
const OBJECT_VARIABLES: [&str; 2] = ["GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"];

/// How Git is led to the repository.
#[derive(Clone, Debug)]
pub enum Location {
    /// As a `git` typed here would be, by the current directory and the environment.
    Ambient,
    /// The one that holds this directory, whatever the environment says.
    Holding(PathBuf),
    /// This Git directory, whatever the environment says.
    GitDir(PathBuf),
}

/// Why a revision is refused.
#[derive(Debug)]
pub struct BadName {
    /// Its place among the names that were asked for.
    pub index: usize,
    /// In words that quote the name.
    pub cause: String,
}

/// A repository that Git has found.
pub struct UserRepository {
    git: Git,
    location: Location,
    hash: HashKind,
    git_dirs: [PathBuf; 2],
    objects: PathBuf,
    /// Joins the directories of objects that the environment names.
    _joined: Option<Scratch>,
    shallow: Vec<ObjectId>,
}

impl UserRepository {
    /// Fails if there is none, or if Git does not trust it.
    pub fn open(git: Git, location: Location) -> Result<Self> {
        let named = Self::at(git.clone(), location)?;
        if OBJECT_VARIABLES.iter().all(|name| std::env::var_os(name).is_none()) {
            return Ok(named);
        }
        // The environment's objects count only if they are this repository's.
        match Self::at(git, Location::Ambient) {
            Ok(ambient) if ambient.git_dirs == named.git_dirs => ambient.with_ambient_objects(),
            _ => Ok(named),
        }
    }

    fn at(git: Git, location: Location) -> Result<Self> {
        let args =
            ["--show-object-format", "--path-format=absolute", "--git-common-dir", "--git-dir"];
        let answer = ask(&git, &location, "rev-parse", &args, "")?.stdout;
        let [format, common, own] = answer.lines().collect::<Vec<_>>()[..] else {
            return Err(Error::Refused("the repository's path holds a line break".into()));
        };
        let hash = if format == b"sha256" { HashKind::Sha256 } else { HashKind::Sha1 };
        let (objects, shallow) = (path(common).join("objects"), path(common).join("shallow"));
        let shallow = if shallow.exists() { std::fs::read(&shallow).at(&shallow)? } else { vec![] };
        let shallow = shallow.lines().filter_map(|line| ObjectId::from_hex(line).ok()).collect();
        Ok(Self {
            git,
            location,
            hash,
            git_dirs: [common, own].map(path),
            objects,
            _joined: None,
            shallow,
        })
    }

    fn with_ambient_objects(self) -> Result<Self> {
        let first = self.ask("rev-parse", &["--path-format=absolute", "--git-path", "objects"])?;
        let mut folders = Vec::from_iter(first.lines().map(path));
        for line in self.ask("count-objects", &["--verbose"])?.lines() {
            let quoted = line.strip_prefix(b"alternate: ");
            folders.extend(
                quoted.and_then(mergeproof_core::path::unquote).map(|folder| path(&folder)),
            );
        }
        let joined = Scratch::temporary()?;
        let objects = Repo::create(joined.path(), self.hash, &folders)?.path().join("objects");
        Ok(Self { objects, _joined: Some(joined), ..self })
    }

    /// The Git that found it.
    pub fn git(&self) -> &Git {
        &self.git
    }

    /// The hash that names its objects.
    pub fn hash(&self) -> HashKind {
        self.hash
    }

    /// The directory that its work trees share, and this one's own.
    pub fn git_dirs(&self) -> &[PathBuf] {
        &self.git_dirs
    }

    /// A directory that reaches all its objects, for as long as this lives.
    pub fn objects(&self) -> &Path {
        &self.objects
    }

    /// The commits at which a shallow clone ends.
    pub fn shallow(&self) -> &[ObjectId] {
        &self.shallow
    }

    /// The commit that each revision names, or the first that names none or could name two.
    pub fn look_up(&self, names: &[&str]) -> Result<Result<Vec<ObjectId>, BadName>> {
        // After `:/` a suffix would be part of the text to search for.
        let peel = |name: &str| if name.starts_with(":/") { "" } else { "^{commit}" };
        let lines = names.iter().map(|name| format!("{}{}\n", name.replace('\n', " "), peel(name)));
        let format = ["--batch-check=%(objectname)"];
        let answer =
            ask(&self.git, &self.location, "cat-file", &format, &lines.collect::<String>())?;
        // Git takes one of the meanings and only warns.
        let ambiguous: Vec<&[u8]> = answer
            .stderr
            .lines()
            .filter_map(|line| {
                line.strip_prefix(b"warning: refname '")?.strip_suffix(b"' is ambiguous.")
            })
            .collect();
        let mut ids = answer.stdout.lines();
        let id = |(index, name): (usize, &&str)| {
            let line = ids.next().unwrap_or_default();
            let is_stem = |stem: &&[u8]| {
                let suffix = name.as_bytes().strip_prefix(*stem);
                suffix.is_some_and(|suffix| suffix.first().is_none_or(|sign| b"~^@".contains(sign)))
            };
            let cause = if ambiguous.iter().any(is_stem) || line.ends_with(b" ambiguous") {
                "is ambiguous; write refs/heads/NAME, refs/tags/NAME or a longer id"
            } else if let Ok(id) = ObjectId::from_hex(line) {
                return Ok(id);
            } else {
                "names no commit here; is it fetched?"
            };
            Err(BadName { index, cause: format!("{name:?} {cause}") })
        };
        Ok(names.iter().enumerate().map(id).collect())
    }

    /// The commit that each revision names.
    pub fn resolve<const N: usize>(&self, names: [&str; N]) -> Result<[ObjectId; N]> {
        let ids = self.look_up(&names)?.map_err(|bad| Error::Refused(bad.cause))?;
        Ok(std::array::from_fn(|at| ids[at]))
    }

    /// The ends of `FROM..TO`, where an end left out is `HEAD`, or of a lone revision.
    pub fn resolve_range(&self, range: &str) -> Result<(Option<ObjectId>, ObjectId)> {
        let Some((since, tip)) = range.split_once("..") else {
            return Ok((None, self.resolve([range])?[0]));
        };
        if tip.starts_with('.') {
            return Err(Error::Refused(format!("write {range:?} with two dots, as FROM..TO")));
        }
        let ends = [since, tip].map(|end| if end.is_empty() { "HEAD" } else { end });
        self.resolve(ends).map(|[since, tip]| (Some(since), tip))
    }

    /// The remote's default branch, as far as this clone knows it. `origin` goes before others.
    pub fn default_branch(&self) -> Result<String> {
        const NAMES: [&str; 3] = ["HEAD", "main", "master"];
        let mut args = vec!["--format=%(refname)".to_owned()];
        args.extend(NAMES.map(|name| format!("refs/remotes/*/{name}")));
        let answer = self.ask("for-each-ref", &args)?;
        let answer = answer.to_str_lossy();
        let rank = |name: &&str| {
            let kind = NAMES.iter().position(|known| name.rsplit('/').next() == Some(known));
            (!name.starts_with("refs/remotes/origin/"), kind)
        };
        answer.lines().min_by_key(rank).map(str::to_owned).ok_or_else(|| {
            let advice = "name the target with --base, or run `git remote set-head origin --auto`";
            Error::Refused(format!("no remote's default branch is known here: {advice}"))
        })
    }

    /// The full name of the ref that a revision stands for; empty if it is no ref.
    pub fn full_name(&self, revision: &str) -> Result<String> {
        let args = ["--symbolic-full-name", "--verify", "--end-of-options", revision];
        Ok(self.ask("rev-parse", &args)?.trim().to_str_lossy().into_owned())
    }

    /// The value of a setting. A key without one is true.
    pub fn setting(&self, key: &str) -> Result<Option<String>> {
        let value = self.ask("config", &["--type=bool-or-str", "--default=unset", "--get", key])?;
        Ok(Some(value.trim().to_str_lossy().into_owned()).filter(|value| value != "unset"))
    }

    /// Asks the remote of a partial clone for these objects. Only this writes to the repository.
    pub fn fetch(&self, ids: &[ObjectId]) -> Result<()> {
        let remotes = self.ask("remote", &[""; 0])?;
        let mut promisor = self.setting("extensions.partialClone")?;
        for name in remotes.to_str_lossy().lines() {
            if promisor.is_none()
                && self.setting(&format!("remote.{name}.promisor"))?.is_some_and(|it| it == "true")
            {
                promisor = Some(name.to_owned());
            }
        }
        let remote = promisor.ok_or_else(|| {
            Error::Refused(format!("{} is missing, and this is no partial clone", ids[0]))
        })?;
        // As Git does when it finds an object missing.
        let mut command = command(&self.git, &self.location);
        command.args([
            "-c",
            "fetch.negotiationAlgorithm=noop",
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-write-fetch-head",
        ]);
        command.args([
            "--no-auto-maintenance",
            "--recurse-submodules=no",
            "--filter=blob:none",
            "--stdin",
            "--",
            &remote,
        ]);
        finish(&mut command, "fetch", &ids.iter().map(|id| format!("{id}\n")).collect::<String>())
            .map(drop)
    }

    /// A new repository at `path` that borrows this one's objects, and so may be written to.
    pub fn borrow_into(&self, path: &Path) -> Result<Repo> {
        let repo = Repo::create(path, self.hash, std::slice::from_ref(&self.objects))?;
        if !self.shallow.is_empty() {
            let lines: String = self.shallow.iter().map(|id| format!("{id}\n")).collect();
            std::fs::write(path.join("shallow"), lines).at(path)?;
        }
        Ok(repo)
    }

    fn ask(&self, verb: &str, args: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        Ok(ask(&self.git, &self.location, verb, args, "")?.stdout)
    }
}

/// Runs a command of Git's that only reads. It keeps the user's settings, which may say that the
/// repository is safe.
fn ask(
    git: &Git,
    location: &Location,
    verb: &str,
    args: &[impl AsRef<OsStr>],
    input: &str,
) -> Result<Output> {
    let mut command = command(git, location);
    // A partial clone would otherwise fetch what it lacks.
    command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "").env("LC_ALL", "C");
    command.args(["-c", "core.warnAmbiguousRefs=true", "-c", "core.fsmonitor=false"]);
    command.arg("--no-replace-objects").arg(verb).args(args);
    finish(&mut command, verb, input)
}

fn command(git: &Git, location: &Location) -> Command {
    let led_by = |option: &str, folder: &Path| {
        let mut command = process::outside_repository(git.bin());
        command.arg(option).arg(folder);
        command
    };
    match location {
        Location::Ambient => Command::new(git.bin()),
        Location::Holding(folder) => led_by("-C", folder),
        Location::GitDir(folder) => led_by("--git-dir", folder),
    }
}

fn finish(command: &mut Command, verb: &str, input: &str) -> Result<Output> {
    let output = process::run(command, input.as_bytes(), TIMEOUT);
    let output = output.map_err(|stopped| failed(verb, stopped))?;
    if !output.status.success() {
        return Err(failed(verb, process::tail(&output.stderr)));
    }
    Ok(output)
}

fn path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

fn failed(verb: &str, cause: impl ToString) -> Error {
    Error::Program { program: format!("git {verb}"), cause: cause.to_string() }
}
