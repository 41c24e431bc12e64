//! A checkout's index.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;
use std::time::{Duration, SystemTime};

use gix_index::entry::{self, Flags, Stat};
use mergeproof_core::{
    BString, Entry, Files, IoContext, Mode, ObjectId, Result, Stages, State, Store,
};

use super::files::join;

/// An engine that trusts times to the second must see that a file which it wrote has changed.
const AGE: Duration = Duration::from_secs(60);

/// The files of `start` must be on disk already.
pub fn write(store: &Store, work: &Path, start: &State) -> Result<()> {
    let (file, unstaged) = (work.join(".git/index"), store.changes(start.index, start.files)?);
    let mut index = gix_index::State::new(hash_of(store));
    for (path, Entry { mode, id }) in store.files(start.index)? {
        let full = join(work, &path);
        let stat = match unstaged.contains_key(&path) || mode == Mode::Gitlink {
            true => Stat::default(),
            false => aged(&full, mode).at(&full)?,
        };
        let bits = u32::from_str_radix(mode.octal(), 8).expect("it is octal");
        let (id, mode) = (
            gix_hash::ObjectId::from_bytes_or_panic(id.as_bytes()),
            entry::Mode::from_bits_retain(bits),
        );
        index.dangerously_push_entry(stat, id, Flags::empty(), mode, path.as_ref());
    }
    let out = BufWriter::new(File::create(&file).at(&file)?);
    let written = gix_index::File::from_state(index, &file).write_to(out, Default::default());
    written.map(drop).map_err(io::Error::other).at(&file)
}

fn aged(file: &Path, mode: Mode) -> io::Result<Stat> {
    if mode.is_regular() {
        File::open(file)?.set_modified(SystemTime::now() - AGE)?;
    }
    Stat::from_fs(&gix_index::fs::Metadata::from_path_no_follow(file)?).map_err(io::Error::other)
}

/// The settled entries, and the conflicts.
pub fn read(store: &Store, git: &Path) -> Result<(Files, BTreeMap<BString, Stages>)> {
    let file = git.join("index");
    let options = gix_index::decode::Options { thread_limit: Some(1), ..Default::default() };
    let index = gix_index::File::at(&file, hash_of(store), true, options);
    let index = index.map_err(io::Error::other).at(&file)?;
    let (mut settled, mut stages) = (Files::new(), BTreeMap::<_, Stages>::new());
    for found in index.entries() {
        let (path, id) = (found.path(&index), ObjectId::from_bytes_or_panic(found.id.as_bytes()));
        let files = match Mode::from_bits(found.mode.bits()) {
            Some(mode) => Files::from([(path.to_owned(), Entry { mode, id })]),
            // A directory stands for every file in it.
            None => store
                .files(id)?
                .into_iter()
                .map(|(name, it)| (super::prefixed(path, &name), it))
                .collect(),
        };
        for (path, entry) in files {
            match found.stage_raw() {
                0 => _ = settled.insert(path, entry),
                stage => stages.entry(path).or_default().set(stage, entry),
            }
        }
    }
    Ok((settled, stages))
}

fn hash_of(store: &Store) -> gix_hash::Kind {
    gix_hash::ObjectId::from_bytes_or_panic(store.empty_tree().as_bytes()).kind()
}
