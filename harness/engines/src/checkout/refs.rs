//! A checkout's Git directory, but for its index.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;

use bstr::ByteSlice;
use mergeproof_core::{HashKind, IoContext, ObjectId, Result, Task};

use crate::MergeInput;

/// Not the author of any commit, so that an operation which keeps no author shows.
const USER: &str = "[user]\nname = operator\nemail = operator@example.invalid\n";
const QUIET: &str = "[gc]\nauto = 0\n[maintenance]\nauto = false\n";
const STASH_LOG: &str = "logs/refs/stash";

pub fn write_repository(git: &Path, input: &MergeInput, task: &Task) -> Result<()> {
    let (hash, start) = (input.repo.store().hash(), &task.start);
    let format = match hash {
        HashKind::Sha256 => "1\n[extensions]\nobjectformat = sha256",
        HashKind::Sha1 => "0",
    };
    let settings = input.options.config().into_iter();
    let settings =
        settings.map(|(key, value)| format!("{} = {value}\n", key.trim_start_matches("merge.")));
    let config = format!(
        "[core]\nfilemode = true\ncompression = 0\nattributesFile = /dev/null\nexcludesFile = /dev/null\n\
        repositoryformatversion = {format}\n{USER}{QUIET}[merge]\ndirectoryRenames = {}\n{}",
        input.options.directory_renames,
        String::from_iter(settings),
    );
    let mut files = vec![
        ("config", config.into_bytes()),
        ("HEAD", b"ref: refs/heads/ours\n".into()),
        ("refs/heads/ours", format!("{}\n", start.head).into()),
        ("refs/heads/theirs", format!("{}\n", start.theirs).into()),
    ];
    if let Some(stash) = start.stash.first() {
        let entry =
            format!("{} {stash} operator <operator@example.invalid> 0 +0000\tWIP\n", hash.null());
        files.extend([("refs/stash", format!("{stash}\n").into()), (STASH_LOG, entry.into())]);
    }
    let excluded = bstr::concat(task.excluded.iter().map(|path| as_pattern(path)));
    files.extend((!excluded.is_empty()).then_some(("info/exclude", excluded)));
    for (name, content) in files {
        let file = git.join(name);
        fs::create_dir_all(file.parent().unwrap_or(git)).at(git)?;
        fs::write(&file, content).at(&file)?;
    }
    // Not every engine reads alternates, and what it writes must outlive the checkout.
    symlink(input.repo.path().join("objects"), git.join("objects")).at(git)
}

/// A line of an ignore file that matches just this path.
fn as_pattern(path: &[u8]) -> Vec<u8> {
    let escaped = path.iter().flat_map(|byte| match byte {
        b'\n' | b'\r' => vec![b'?'],
        _ if b"\\*?[ ".contains(byte) => vec![b'\\', *byte],
        _ => vec![*byte],
    });
    [b'/'].into_iter().chain(escaped).chain([b'\n']).collect()
}

pub fn resolve(git: &Path, name: &str) -> Result<ObjectId> {
    let read = |name: &str| fs::read_to_string(git.join(name)).at(git.join(name));
    let text = read(name)?;
    let text = text.strip_prefix("ref: ").map_or(Ok(text.clone()), |target| read(target.trim()))?;
    ObjectId::from_hex(text.trim().as_bytes()).map_err(io::Error::other).at(git.join(name))
}

/// Newest first.
pub fn stash(git: &Path) -> Result<Vec<ObjectId>> {
    let file = git.join(STASH_LOG);
    if !git.join("refs/stash").exists() || !file.exists() {
        return Ok(Vec::new());
    }
    let log = fs::read(&file).at(&file)?;
    let ids = log.lines().rev().filter_map(|line| line.split_str(" ").nth(1));
    Ok(ids.filter_map(|hex| ObjectId::from_hex(hex).ok()).collect())
}
