//! libgit2's `git_merge_commits` with its default options. The result is the index that it
//! returns, as it is: writing that as a tree would hide a file and a directory of one name.

use std::cell::Cell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use git2::{Index, IndexEntry, IndexTime, Oid, Repository};
use mergeproof_core::{
    Changes, ConflictView, Conflicts, Entry, Failure, Files, Identity, IoContext, Mode, ObjectId,
    ObjectKind, Outcome, Trace,
};

use crate::{Capabilities, Engine, MergeInput, recipe};

/// Above the backends on disk, so that it takes every write.
const MEMORY_PRIORITY: i32 = 1000;

thread_local! {
    /// Its caches spare the next merge of a long history from reading the same commits again.
    static LAST_OPENED: Cell<Option<(PathBuf, Repository)>> = const { Cell::new(None) };
}

pub(crate) struct Libgit2;

impl Engine for Libgit2 {
    fn identity(&self) -> Identity {
        let (major, minor, patch) = git2::Version::get().libgit2_version();
        Identity {
            path_exercised: Some("git_merge_commits".into()),
            ..Identity::new("libgit2", &format!("{major}.{minor}.{patch}"))
        }
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { sha256: true, ..Capabilities::default() }
    }

    fn shell_recipe(&self) -> Option<String> {
        let version = git2::Version::get().crate_version();
        let dependency =
            format!(r#"git2 = {{ version = "={version}", features = ["vendored-libgit2"] }}"#);
        Some(recipe::cargo_run(&dependency, include_str!("recipe/libgit2.rs")))
    }

    fn merge(&self, input: &MergeInput, _: &mut Trace) -> Result<Outcome, Failure> {
        let path = input.repo.path();
        let repo = match LAST_OPENED.take() {
            Some((last, repo)) if last == path => repo,
            _ => open(path)?,
        };
        let result = merge_commits(&repo, input);
        LAST_OPENED.set(Some((path.to_owned(), repo)));
        result
    }
}

/// With none of the user's settings, and with new objects kept in memory.
fn open(path: &Path) -> Result<Repository, Failure> {
    let settings = path.join("libgit2.config");
    std::fs::write(&settings, "[core]\nattributesFile = /dev/null\n").at(&settings)?;
    let repo = Repository::open_bare(path).map_err(setup)?;
    repo.set_config(&git2::Config::open(&settings).map_err(setup)?).map_err(setup)?;
    repo.odb().map_err(setup)?.add_new_mempack_backend(MEMORY_PRIORITY).map_err(setup)?;
    Ok(repo)
}

fn merge_commits(repo: &Repository, input: &MergeInput) -> Result<Outcome, Failure> {
    let mut attributes = Index::new_ext(repo.object_format()).map_err(setup)?;
    for (path, entry) in input.attribute_files()? {
        attributes.add(&index_entry(path.into(), entry.id)).map_err(setup)?;
    }
    repo.set_index(&mut attributes).map_err(setup)?;
    let commit = |id| repo.find_commit(oid(id)).map_err(setup);
    let index = repo.merge_commits(&commit(input.ours)?, &commit(input.theirs)?, None);
    let index = index.map_err(|error| Failure::Engine(error.message().to_owned()))?;
    let (merged, conflicts) = read_index(&index)?;
    let outcome = Outcome::new(write_tree(repo, input, merged)?, conflicts);
    Ok(Outcome { view: ConflictView::Unavailable, ..outcome })
}

/// Writes to our store the blobs that libgit2 made, and the trees that differ from ours.
fn write_tree(repo: &Repository, input: &MergeInput, merged: Files) -> Result<ObjectId, Failure> {
    let (store, objects) = (input.repo.store(), repo.odb().map_err(setup)?);
    let [ours, theirs] = store.trees_of([input.ours, input.theirs])?;
    let changes = changes_between(store.files(ours)?, merged);
    let sides = store.differences(&[ours, theirs])?.into_iter().flat_map(|at| at.entries);
    let stored: HashSet<_> = sides.flatten().map(|entry| entry.id).collect();
    let blobs = changes.values().flatten().filter(|entry| entry.mode != Mode::Gitlink);
    for entry in blobs.filter(|entry| !stored.contains(&entry.id)) {
        store.write(ObjectKind::Blob, objects.read(oid(entry.id)).map_err(setup)?.data())?;
    }
    Ok(store.edit_tree(ours, &changes)?)
}

/// The merged files, and the paths that have stages, each with the stages that it has.
fn read_index(index: &Index) -> Result<(Files, Conflicts), Failure> {
    let mut conflicts = Conflicts::new();
    let mut merged = Vec::with_capacity(index.len());
    for entry in index.iter() {
        let stage = ["", "ancestor", "ours", "theirs"][usize::from(entry.flags >> 12 & 3)];
        if !stage.is_empty() {
            conflicts.entry(entry.path.into()).or_default().push(stage.to_owned());
            continue;
        }
        let mode = Mode::from_bits(entry.mode);
        let invalid = || Failure::Engine(format!("its index holds the mode {:o}", entry.mode));
        let (mode, id) = (mode.ok_or_else(invalid)?, entry.id.as_bytes());
        merged.push((entry.path.into(), Entry { mode, id: ObjectId::from_bytes_or_panic(id) }));
    }
    Ok((merged.into_iter().collect(), conflicts))
}

fn changes_between(mut before: Files, after: Files) -> Changes {
    let written = after.into_iter().filter(|(path, entry)| before.remove(path) != Some(*entry));
    let mut changes: Changes = written.map(|(path, entry)| (path, Some(entry))).collect();
    changes.extend(before.into_keys().map(|path| (path, None)));
    changes
}

fn index_entry(path: Vec<u8>, id: ObjectId) -> IndexEntry {
    let never = IndexTime::new(0, 0);
    IndexEntry {
        ctime: never,
        mtime: never,
        dev: 0,
        ino: 0,
        mode: git2::FileMode::Blob.into(),
        uid: 0,
        gid: 0,
        file_size: 0,
        id: oid(id),
        flags: 0,
        flags_extended: 0,
        path,
    }
}

fn oid(id: ObjectId) -> Oid {
    Oid::from_bytes(id.as_bytes()).expect("libgit2 knows both lengths")
}

fn setup(error: git2::Error) -> Failure {
    Failure::Setup(error.message().to_owned())
}
