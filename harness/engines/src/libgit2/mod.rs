//! libgit2's `git_merge_commits` with a case's settings. The result is the index that it
//! returns, as it is: writing that as a tree would hide a file and a directory of one name. Where a
//! checkout would write markers, the result has that file too.

mod operations;
mod options;

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use git2::{FileMode, Index, IndexEntry, IndexTime, Oid, Repository};
use mergeproof_core::{
    BString, Changes, Ending, Entry, Failure, Files, Identity, IoContext, Mode, ObjectId,
    ObjectKind, Operation, Outcome, Stages, Trace,
};

use crate::{Capabilities, Engine, MergeInput, OperationInput, recipe};

/// Above the backends on disk, so that it takes every write.
const MEMORY_PRIORITY: i32 = 1000;

thread_local! {
    /// Its caches spare the next merge of a long history from reading the same commits again.
    static LAST_OPENED: Cell<Option<(PathBuf, Repository)>> = const { Cell::new(None) };
}

type Staged = BTreeMap<BString, Stages>;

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
        Capabilities {
            sha256: true,
            conflict_style: true,
            rename_settings: true,
            favor: true,
            whitespace: true,
            worktree: true,
            cherry_pick: true,
            revert: true,
            rebase: true,
            stash_pop: true,
            ..Capabilities::default()
        }
    }

    fn shell_recipe(&self) -> Option<String> {
        let version = git2::Version::get().crate_version();
        let dependency =
            format!(r#"git2 = {{ version = "={version}", features = ["vendored-libgit2"] }}"#);
        let files = [
            ("main.rs", include_str!("../recipe/libgit2.rs")),
            ("operations.rs", include_str!("operations.rs")),
        ];
        Some(recipe::cargo_run(&dependency, &files))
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

    fn operate(&self, input: &OperationInput, _: &mut Trace) -> Result<Ending, Failure> {
        let (mut repo, options) = (open_checkout(input)?, options::of_trees(input.merge.options)?);
        if input.operation == Operation::StashPop && input.merge.options != Default::default() {
            return Err(Failure::Unsupported("stash_takes_no_settings".into()));
        }
        Ok(
            match operations::operate(&mut repo, &input.operation.to_string(), options)
                .map_err(failure)?
            {
                operations::Ending::Done => Ending::Done,
                operations::Ending::Stopped => Ending::Stopped(Default::default()),
                operations::Ending::Refused(why) => Ending::Refused(why),
            },
        )
    }

    fn abort(&self, input: &OperationInput, _: &mut Trace) -> Result<(), Failure> {
        match input.operation {
            Operation::Rebase => operations::abort(&open_checkout(input)?).map_err(failure),
            _ => Err(Failure::Unsupported("abort".into())),
        }
    }
}

/// With none of the user's settings.
fn open_checkout(input: &OperationInput) -> Result<Repository, Failure> {
    let repo = Repository::open(input.checkout).map_err(setup)?;
    repo.set_config(&git2::Config::open(&repo.path().join("config")).map_err(setup)?)
        .map_err(setup)?;
    Ok(repo)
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
        attributes.add(&index_entry(&path, Entry { mode: Mode::File, ..entry })).map_err(setup)?;
    }
    repo.set_index(&mut attributes).map_err(setup)?;
    let options = options::of_trees(input.options)?;
    let commit = |id| repo.find_commit(oid(id)).map_err(setup);
    let index = repo.merge_commits(&commit(input.ours)?, &commit(input.theirs)?, Some(&options));
    let index = index.map_err(failure)?;
    let (mut merged, stages) = read_index(&index)?;
    // A checkout gathers a renamed file's stages by names that git2 does not give us.
    let has_moved_base = stages.values().any(|it| it.ours.is_none() && it.theirs.is_none());
    for (path, stages) in stages.iter().filter(|(_, it)| it.base.is_some() || !has_moved_base) {
        merged.extend(marked_up(repo, input, path, stages)?.map(|file| (path.clone(), file)));
    }
    let kinds = |stages: &Stages| {
        let named = ["ancestor", "ours", "theirs"].into_iter().zip(stages.versions());
        named.filter_map(|(name, version)| version.map(|_| name.to_owned())).collect()
    };
    let conflicts = stages.iter().map(|(path, stages)| (path.clone(), kinds(stages))).collect();
    let tree = write_tree(repo, input, merged, &stages)?;
    Ok(Outcome { stages, ..Outcome::new(tree, conflicts) })
}

/// The file that a checkout writes for a conflict between two texts.
fn marked_up(
    repo: &Repository,
    input: &MergeInput,
    path: &BString,
    stages: &Stages,
) -> Result<Option<Entry>, Failure> {
    let (Some(ours), Some(theirs)) = (stages.ours, stages.theirs) else { return Ok(None) };
    for version in stages.versions().into_iter().flatten() {
        if !version.mode.is_regular() || repo.find_blob(oid(version.id)).map_err(setup)?.is_binary()
        {
            return Ok(None);
        }
    }
    let [ours, theirs] = [ours, theirs].map(|it| index_entry(path, it));
    let base = match stages.base {
        Some(base) => index_entry(path, base),
        None => {
            IndexEntry { mode: 0, id: repo.blob(b"").map_err(setup)?, path: path.to_vec(), ..ours }
        }
    };
    let [our_label, their_label] = input.labels();
    let mut options = options::of_files(input.options);
    options.our_label(our_label).and_then(|it| it.their_label(their_label)).map_err(setup)?;
    let file = repo.merge_file_from_index(&base, &ours, &theirs, Some(&mut options));
    let file = file.map_err(failure)?;
    entry(file.mode(), repo.blob(file.content()).map_err(setup)?).map(Some)
}

/// Writes to our store the blobs that libgit2 made, and the trees that differ from ours.
fn write_tree(
    repo: &Repository,
    input: &MergeInput,
    merged: Files,
    stages: &Staged,
) -> Result<ObjectId, Failure> {
    let (store, objects) = (input.repo.store(), repo.odb().map_err(setup)?);
    let [ours, theirs] = store.trees_of([input.ours, input.theirs])?;
    let changes = changes_between(store.files(ours)?, merged);
    let sides = store.differences(&[ours, theirs])?.into_iter().flat_map(|at| at.entries);
    let stored: HashSet<_> = sides.flatten().map(|entry| entry.id).collect();
    let blobs =
        changes.values().copied().chain(stages.values().flat_map(Stages::versions)).flatten();
    for entry in blobs.filter(|entry| entry.mode != Mode::Gitlink && !stored.contains(&entry.id)) {
        store.write(ObjectKind::Blob, objects.read(oid(entry.id)).map_err(setup)?.data())?;
    }
    Ok(store.edit_tree(ours, &changes)?)
}

/// The merged files, and the paths that have stages.
fn read_index(index: &Index) -> Result<(Files, Staged), Failure> {
    let (mut merged, mut stages) = (Vec::with_capacity(index.len()), Staged::new());
    for IndexEntry { path, mode, id, flags, .. } in index.iter() {
        let (path, entry) = (BString::from(path), entry(mode, id)?);
        match flags >> 12 & 3 {
            0 => merged.push((path, entry)),
            stage => stages.entry(path).or_default().set(stage.into(), entry),
        }
    }
    Ok((merged.into_iter().collect(), stages))
}

fn entry(bits: u32, id: Oid) -> Result<Entry, Failure> {
    let invalid = || Failure::Engine(format!("its index holds the mode {bits:o}"));
    Ok(Entry {
        mode: Mode::from_bits(bits).ok_or_else(invalid)?,
        id: ObjectId::from_bytes_or_panic(id.as_bytes()),
    })
}

fn changes_between(mut before: Files, after: Files) -> Changes {
    let written = after.into_iter().filter(|(path, entry)| before.remove(path) != Some(*entry));
    let mut changes: Changes = written.map(|(path, entry)| (path, Some(entry))).collect();
    changes.extend(before.into_keys().map(|path| (path, None)));
    changes
}

fn index_entry(path: &[u8], Entry { mode, id }: Entry) -> IndexEntry {
    let never = IndexTime::new(0, 0);
    IndexEntry {
        ctime: never,
        mtime: never,
        dev: 0,
        ino: 0,
        mode: if mode == Mode::Executable { FileMode::BlobExecutable } else { FileMode::Blob }
            .into(),
        uid: 0,
        gid: 0,
        file_size: 0,
        id: oid(id),
        flags: 0,
        flags_extended: 0,
        path: path.to_vec(),
    }
}

fn oid(id: ObjectId) -> Oid {
    Oid::from_bytes(id.as_bytes()).expect("libgit2 knows both lengths")
}

fn setup(error: git2::Error) -> Failure {
    Failure::Setup(error.message().to_owned())
}

fn failure(error: git2::Error) -> Failure {
    Failure::Engine(error.message().to_owned())
}
