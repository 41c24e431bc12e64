//! The user's repository, which is only ever read.
//!
//! Git itself finds it and resolves names, so that every layout and ref format that Git knows
//! works. Objects are read in process, without replace refs or grafts, which no push carries.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use bstr::ByteSlice;

use crate::model::{HashKind, MergeOptions, ObjectId, Repo, SharedObjects, Store, path};
use crate::oracle::{Git, Request};
use crate::sys::interrupt::Scratch;
use crate::sys::process;
use crate::{Error, IoContext, Result};

const TIMEOUT: Duration = Duration::from_secs(600);

pub struct Repository {
    git: Git,
    folder: PathBuf,
    objects: PathBuf,
    hash: HashKind,
    /// The commits at which a shallow clone ends.
    pub(super) shallow: Vec<ObjectId>,
}

/// Git's merge of two commits, in a scratch repository that borrows the user's objects.
pub(super) struct Merged {
    pub repo: Repo,
    pub tree: ObjectId,
    _scratch: Scratch,
}

impl Repository {
    /// Opens the repository that holds `folder`.
    pub fn open(folder: &Path) -> Result<Self> {
        let git = Git::locate(None)?;
        let args = ["--show-object-format", "--path-format=absolute", "--git-common-dir"];
        let answer = ask(&git, folder, "rev-parse", &args, "")?;
        let (format, common) = answer.split_once_str("\n").unwrap_or_default();
        let common = Path::new(OsStr::from_bytes(common.strip_suffix(b"\n").unwrap_or(common)));
        let hash = if format == b"sha256" { HashKind::Sha256 } else { HashKind::Sha1 };
        let shallow = common.join("shallow");
        let shallow = if shallow.exists() { std::fs::read(&shallow).at(&shallow)? } else { vec![] };
        let shallow = shallow.lines().filter_map(|line| ObjectId::from_hex(line).ok()).collect();
        Ok(Self { git, folder: folder.to_owned(), objects: common.join("objects"), hash, shallow })
    }

    pub fn store(&self) -> Store {
        Store::reading(&self.objects, self.hash)
    }

    pub(super) fn shared(&self) -> Result<SharedObjects> {
        SharedObjects::open(&self.objects, self.hash)
    }

    /// The commit that each revision names.
    pub fn resolve<const N: usize>(&self, revisions: [&str; N]) -> Result<[ObjectId; N]> {
        let input = revisions.map(|name| format!("{}^{{commit}}\n", name.replace('\n', " ")));
        let format = ["--batch-check=%(objectname)"];
        let answer = ask(&self.git, &self.folder, "cat-file", &format, &input.concat())?;
        let mut ids = [self.hash.null(); N];
        let mut lines = answer.lines();
        for (id, name) in ids.iter_mut().zip(revisions) {
            *id = ObjectId::from_hex(lines.next().unwrap_or_default()).map_err(|_| {
                Error::Refused(format!("{name:?} names no commit here; is it fetched?"))
            })?;
        }
        Ok(ids)
    }

    /// The ends of `OLD..NEW`, where an end left out is `HEAD`, or of a lone revision.
    pub fn resolve_range(&self, range: &str) -> Result<(Option<ObjectId>, ObjectId)> {
        let Some((since, tip)) = range.split_once("..") else {
            return Ok((None, self.resolve([range])?[0]));
        };
        if tip.starts_with('.') {
            return Err(Error::Refused(format!("write {range:?} with two dots, as OLD..NEW")));
        }
        let ends = [since, tip].map(|end| if end.is_empty() { "HEAD" } else { end });
        self.resolve(ends).map(|[since, tip]| (Some(since), tip))
    }

    /// The remote's default branch, as far as this clone knows it. `origin` goes before others.
    pub fn default_branch(&self) -> Result<String> {
        const NAMES: [&str; 3] = ["HEAD", "main", "master"];
        let mut args = vec!["--format=%(refname)".to_owned()];
        args.extend(NAMES.map(|name| format!("refs/remotes/*/{name}")));
        let answer = ask(&self.git, &self.folder, "for-each-ref", &args, "")?;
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

    /// A new repository at `path` that borrows this one's objects, and so may be written to.
    pub fn borrow_into(&self, path: &Path) -> Result<Repo> {
        let repo = Repo::create(path, self.hash, std::slice::from_ref(&self.objects))?;
        if !self.shallow.is_empty() {
            let lines: String = self.shallow.iter().map(|id| format!("{id}\n")).collect();
            std::fs::write(path.join("shallow"), lines).at(path)?;
        }
        Ok(repo)
    }

    pub(super) fn merge(&self, ours: ObjectId, theirs: ObjectId) -> Result<Merged> {
        let scratch = Scratch::temporary()?;
        let repo = self.borrow_into(scratch.path())?;
        let request = Request { ours, theirs, options: MergeOptions::default() };
        let answer =
            self.git.merge(&repo, &[request], TIMEOUT).pop().expect("one for each request");
        let outcome = answer.map_err(|failure| failed("merge-tree", failure))?;
        if !outcome.is_clean() {
            let paths = outcome.conflicts.keys().take(10).map(|name| path::display(name));
            return Err(Error::Refused(format!(
                "the merge conflicts in {}, so there is no result to measure; resolve that first",
                paths.collect::<Vec<_>>().join(", ")
            )));
        }
        Ok(Merged { repo, tree: outcome.tree, _scratch: scratch })
    }
}

/// Runs a command of Git's that only reads. It keeps the user's environment, which may say where
/// the repository is and that it is safe.
fn ask(
    git: &Git,
    folder: &Path,
    verb: &str,
    args: &[impl AsRef<OsStr>],
    input: &str,
) -> Result<Vec<u8>> {
    let mut command = Command::new(git.bin());
    // A partial clone would otherwise fetch what it lacks.
    command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
    command.arg("--no-replace-objects").arg("-C").arg(folder).arg(verb).args(args);
    let output = process::run(&mut command, input.as_bytes(), TIMEOUT);
    let output = output.map_err(|stopped| failed(verb, stopped))?;
    if !output.status.success() {
        return Err(failed(verb, process::tail(&output.stderr)));
    }
    Ok(output.stdout)
}

fn failed(verb: &str, cause: impl ToString) -> Error {
    Error::Program { program: format!("git {verb}"), cause: cause.to_string() }
}
