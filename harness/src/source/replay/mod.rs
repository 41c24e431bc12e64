//! Cases from a real repository, which is only read: its merges, or pairs of its commits.

mod gaps;
mod pairs;

use std::fmt;
use std::path::{Path, PathBuf};

use gix::ObjectId;
use gix::objs::Kind;
use gix::revision::plumbing::Spec;
use gix::revision::walk::Sorting;

pub use self::pairs::Pair;
use crate::model::{Case, History, Store, Upstream};
use crate::sys::files;
use crate::{Error, IoContext, Result};

const GROUP: &str = "replay";
const PAIRS_FILE_LIMIT: u64 = 256 << 20;

/// What can be replayed, and what cannot.
#[derive(Default)]
pub struct Replay {
    pub cases: Vec<Case>,
    /// Each scenario id that has no case, and why.
    pub skipped: Vec<(String, Skip)>,
    /// Why the walk may not have seen every merge of its range.
    pub cut_short: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    Octopus { parents: usize },
    MissingHistory(ObjectId),
    MissingContent(ObjectId),
}

impl fmt::Display for Skip {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Octopus { parents } => write!(out, "octopus merge of {parents} parents"),
            Self::MissingHistory(id) => write!(out, "missing history: no commit {id}"),
            Self::MissingContent(id) => write!(out, "missing content: no object {id}"),
        }
    }
}

pub struct Repository {
    /// Finds names and history. Nothing that it offers to run or write is called.
    repo: gix::Repository,
    path: String,
    objects: PathBuf,
}

/// A merge to replay, unless the repository lacks a part of it.
struct Candidate {
    id: String,
    parents: Vec<ObjectId>,
    merge_commit: Option<ObjectId>,
}

impl Repository {
    /// Opens a work tree's top folder or a Git directory.
    pub fn open(path: &Path) -> Result<Self> {
        let path = path.canonicalize().at(path)?;
        let opened = gix::open_opts(&path, gix::open::Options::isolated());
        let mut repo = opened.map_err(|error| {
            Error::Refused(format!("cannot read {} as a Git repository: {error:#}", path.display()))
        })?;
        // Engines see the objects as they are stored.
        repo.objects.ignore_replacements = true;
        let objects = repo.objects.store_ref().path();
        let objects = objects.canonicalize().at(objects)?;
        Ok(Self { repo, path: path.to_string_lossy().into_owned(), objects })
    }

    /// The merges in `range`, newest first, up to `limit` of them with those that are skipped.
    pub fn merges(&self, range: &str, limit: Option<usize>) -> Result<Replay> {
        let (tip, hidden) = self.range(range)?;
        let walk = self.repo.rev_walk([tip]).with_hidden(hidden).use_commit_graph(false);
        let shallow = self.repo.shallow_commits()?;
        let (mut found, mut cut_short) = (Vec::new(), None);
        for commit in walk.sorting(Sorting::ByCommitTime(Default::default())).all()? {
            if Some(found.len()) == limit {
                break;
            }
            let commit = match commit {
                Ok(commit) => commit,
                Err(error) => {
                    cut_short = Some(format!("the history is damaged: {error:#}"));
                    break;
                }
            };
            if shallow.as_ref().is_some_and(|ends| ends.binary_search(&commit.id).is_ok()) {
                cut_short = Some(format!("the clone is shallow and ends at {}", commit.id));
            }
            let parents = commit.parent_ids.to_vec();
            if parents.len() > 1 {
                let id = commit.id.to_hex_with_len(12).to_string();
                found.push(Candidate { id, parents, merge_commit: Some(commit.id) });
            }
        }
        self.replay(found, cut_short)
    }

    /// The first `limit` pairs of a file whose lines read `OURS THEIRS ID`.
    pub fn pairs_in(&self, path: &Path, limit: Option<usize>) -> Result<Replay> {
        let at = |line, cause| Error::Input { path: path.to_owned(), line, cause };
        let text = files::read_text(path, PAIRS_FILE_LIMIT)?;
        let pairs = pairs::parse(&text).map_err(|(line, cause)| at(line, cause))?;
        let found = pairs.iter().take(limit.unwrap_or(usize::MAX));
        let found =
            found.map(|(line, pair)| self.resolve(pair).map_err(|e| at(*line, e.to_string())));
        self.replay(found.collect::<Result<_>>()?, None)
    }

    pub fn pair(&self, pair: &Pair) -> Result<Replay> {
        self.replay(vec![self.resolve(pair)?], None)
    }

    fn resolve(&self, pair: &Pair) -> Result<Candidate> {
        let parents = vec![self.commit(pair.ours)?, self.commit(pair.theirs)?];
        Ok(Candidate { id: pair.id.to_owned(), parents, merge_commit: None })
    }

    fn commit(&self, name: &str) -> Result<ObjectId> {
        let full_id = ObjectId::from_hex(name.as_bytes()).ok();
        if let Some(id) = full_id.filter(|id| id.kind() == self.repo.object_hash()) {
            match self.repo.try_find_header(id)?.map(|header| header.kind()) {
                Some(Kind::Commit) => return Ok(id),
                // It may lie beyond the clone's end, and will be skipped as missing history.
                None if self.repo.is_shallow()? => return Ok(id),
                _ => {}
            }
        }
        let id = self.repo.rev_parse_single(name).map_err(|error| self.unknown(name, error))?;
        self.peel(name, id.detach())
    }

    /// The commit to start from, and the one whose history is left out.
    fn range(&self, range: &str) -> Result<(ObjectId, Option<ObjectId>)> {
        match self.repo.rev_parse(range).map_err(|error| self.unknown(range, error))?.detach() {
            Spec::Include(tip) => Ok((self.peel(range, tip)?, None)),
            Spec::Range { from, to } => Ok((self.peel(range, to)?, Some(self.peel(range, from)?))),
            _ => Err(Error::Refused(format!("{range:?} is neither a revision nor FROM..TO"))),
        }
    }

    fn peel(&self, name: &str, id: ObjectId) -> Result<ObjectId> {
        let commit = self.repo.find_object(id).and_then(|object| object.peel_to_commit());
        commit.map(|commit| commit.id).map_err(|error| self.unknown(name, error))
    }

    fn unknown(&self, name: &str, error: gix::Error) -> Error {
        let refs = self.repo.config_snapshot().string("extensions.refStorage");
        Error::Refused(match refs.is_some_and(|format| format == "reftable") {
            true => format!(
                "cannot look up {name:?}: {} keeps its refs in a reftable; give commit ids",
                self.path
            ),
            false => format!("{name:?} names no commit in {}: {error}", self.path),
        })
    }

    fn replay(&self, found: Vec<Candidate>, cut_short: Option<String>) -> Result<Replay> {
        // The search repeats a part of each merge's work, so a whole repository is spared it.
        let may_have_gaps = cut_short.is_some() || gaps::are_declared(&self.repo)?;
        let store = Store::reading(&self.objects, self.repo.object_hash());
        let mut replay = Replay { cut_short, ..Replay::default() };
        for candidate in found {
            let skip = match candidate.parents[..] {
                [a, b] if may_have_gaps => gaps::first(&self.repo, &store, a, b)?,
                [_, _] => None,
                ref parents => Some(Skip::Octopus { parents: parents.len() }),
            };
            let id = format!("{GROUP}/{}", candidate.id);
            match skip {
                Some(skip) => replay.skipped.push((id, skip)),
                None => replay.cases.push(self.case(id, candidate)),
            }
        }
        Ok(replay)
    }

    fn case(&self, id: String, candidate: Candidate) -> Case {
        let (a, b) = (candidate.parents[0], candidate.parents[1]);
        let commit = candidate.merge_commit.map(|id| id.to_string());
        // Commits go by id, since branches move and a pairs file may have been a pipe.
        let selection = match commit.clone() {
            Some(commit) => vec![commit, "--max-count=1".into()],
            None => vec!["--pair".into(), a.to_string(), b.to_string(), candidate.id],
        };
        let history = History::Stored { objects: self.objects.clone(), a, b };
        Case {
            upstream: commit.is_some().then(|| Upstream { commit, ..Upstream::default() }),
            found_by: [GROUP.into(), self.path.clone()].into_iter().chain(selection).collect(),
            ..Case::new(id, GROUP, "real-history", history)
        }
    }
}
