//! Cases from a real repository, which is only read: its merges, or pairs of its commits.

mod gaps;
mod pairs;
mod skip;

use std::path::{Path, PathBuf};

use gix::objs::Kind;
use gix::revision::walk::Sorting;
use mergeproof_core::{Error, HashKind, IoContext, ObjectId, Result, Store};
use mergeproof_host::files;
use mergeproof_host::oracle::Git;
use mergeproof_host::repository::{BadName, Location, UserRepository};

pub use self::pairs::Pair;
pub use self::skip::Skip;
use crate::case::{Case, History, Upstream};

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

pub struct Repository {
    /// Walks the history. Nothing that it offers to run or write is called.
    repo: gix::Repository,
    path: String,
    git: Git,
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
    pub fn open(path: &Path, git: Git) -> Result<Self> {
        let path = path.canonicalize().at(path)?;
        let opened = gix::open_opts(&path, gix::open::Options::isolated());
        let mut repo = opened.map_err(|error| {
            Error::Refused(format!("cannot read {} as a Git repository: {error:#}", path.display()))
        })?;
        // Engines see the objects as they are stored.
        repo.objects.ignore_replacements = true;
        let objects = repo.objects.store_ref().path();
        let objects = objects.canonicalize().at(objects)?;
        Ok(Self { repo, path: path.to_string_lossy().into_owned(), git, objects })
    }

    /// The directory that its work trees share, and this one's own.
    pub fn git_dirs(&self) -> [&Path; 2] {
        [self.repo.common_dir(), self.repo.git_dir()]
    }

    /// The merges in `range`, newest first, up to `limit` of them with those that are skipped.
    pub fn merges(&self, range: &str, limit: Option<usize>) -> Result<Replay> {
        let (hidden, tip) = match self.commit_by_id(range)? {
            Some(tip) => (None, tip),
            None => self.names()?.resolve_range(range)?,
        };
        let walk = self
            .repo
            .rev_walk([to_gix(tip)])
            .with_hidden(hidden.map(to_gix))
            .use_commit_graph(false);
        let shallow = self.repo.shallow_commits().map_err(Error::repository)?;
        let (mut found, mut cut_short) = (Vec::new(), None);
        for commit in walk
            .sorting(Sorting::ByCommitTime(Default::default()))
            .all()
            .map_err(Error::repository)?
        {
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
            let parents = Vec::from_iter(commit.parent_ids.iter().map(from_gix));
            if parents.len() > 1 {
                let id = commit.id.to_hex_with_len(12).to_string();
                found.push(Candidate { id, parents, merge_commit: Some(from_gix(&commit.id)) });
            }
        }
        self.replay(found, cut_short)
    }

    /// The first `limit` pairs of a file whose lines read `OURS THEIRS ID`.
    pub fn pairs_in(&self, path: &Path, limit: Option<usize>) -> Result<Replay> {
        let at = |line, cause| Error::Input { path: path.to_owned(), line, cause };
        let text = files::read_text(path, PAIRS_FILE_LIMIT)?;
        let pairs = pairs::parse(&text).map_err(|(line, cause)| at(line, cause))?;
        let (lines, pairs): (Vec<_>, Vec<_>) =
            pairs.into_iter().take(limit.unwrap_or(usize::MAX)).unzip();
        self.replay(self.resolve(&pairs)?.map_err(|bad| at(lines[bad.index], bad.cause))?, None)
    }

    pub fn pair(&self, pair: &Pair) -> Result<Replay> {
        self.replay(self.resolve(&[*pair])?.map_err(|bad| Error::Refused(bad.cause))?, None)
    }

    /// A bad name has the index of its pair.
    fn resolve(&self, pairs: &[Pair]) -> Result<Result<Vec<Candidate>, BadName>> {
        let names: Vec<&str> = pairs.iter().flat_map(|pair| [pair.ours, pair.theirs]).collect();
        let mut ids =
            names.iter().map(|name| self.commit_by_id(name)).collect::<Result<Vec<_>>>()?;
        let open: Vec<usize> = (0..names.len()).filter(|at| ids[*at].is_none()).collect();
        if !open.is_empty() {
            match self.names()?.look_up(&Vec::from_iter(open.iter().map(|at| names[*at])))? {
                Ok(found) => open.iter().zip(found).for_each(|(at, id)| ids[*at] = Some(id)),
                Err(bad) => return Ok(Err(BadName { index: open[bad.index] / 2, ..bad })),
            }
        }
        let candidates = pairs.iter().zip(ids.chunks(2)).map(|(pair, ids)| Candidate {
            id: pair.id.to_owned(),
            parents: ids.iter().flatten().copied().collect(),
            merge_commit: None,
        });
        Ok(Ok(candidates.collect()))
    }

    /// A full id means itself, whatever refs there are, so Git need not be asked.
    fn commit_by_id(&self, name: &str) -> Result<Option<ObjectId>> {
        let full_id = ObjectId::from_hex(name.as_bytes()).ok();
        let Some(id) = full_id.filter(|id| id.kind() == self.hash()) else {
            return Ok(None);
        };
        Ok(match self.repo.try_find_header(to_gix(id)).map_err(Error::repository)? {
            Some(header) => header.kind() == Kind::Commit,
            // It may lie beyond the clone's end, and will be skipped as missing history.
            None => self.repo.is_shallow().map_err(Error::repository)?,
        }
        .then_some(id))
    }

    fn hash(&self) -> HashKind {
        from_gix(&self.repo.object_hash().null()).kind()
    }

    fn names(&self) -> Result<UserRepository> {
        UserRepository::open(self.git.clone(), Location::GitDir(self.repo.git_dir().to_owned()))
    }

    fn replay(&self, found: Vec<Candidate>, cut_short: Option<String>) -> Result<Replay> {
        // The search repeats a part of each merge's work, so a whole repository is spared it.
        let may_have_gaps = cut_short.is_some() || gaps::are_declared(&self.repo)?;
        let store = Store::reading(&self.objects, self.hash());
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
        let history = History::Stored { objects: self.objects.clone(), a, b, unsaved: None };
        Case {
            upstream: commit.is_some().then(|| Upstream { commit, ..Upstream::default() }),
            found_by: [GROUP.into(), self.path.clone()].into_iter().chain(selection).collect(),
            ..Case::new(id, GROUP, "real-history", history)
        }
    }
}

fn to_gix(id: ObjectId) -> gix::ObjectId {
    gix::ObjectId::from_bytes_or_panic(id.as_bytes())
}

fn from_gix(id: &gix::ObjectId) -> ObjectId {
    ObjectId::from_bytes_or_panic(id.as_bytes())
}
