//! The shell command that brings lost work back.

use bstr::ByteSlice;
use mergeproof_core::ObjectId;

use crate::detection::undo::{Undo, Undone};
use crate::detection::work::Work;
use crate::history::lines::{Edit, keys};
use crate::history::target::Target;

/// Taking the target's file is right only if the change has nothing of its own in it.
pub fn restore(
    target: &Target,
    undone: &Undone,
    works: &[Work],
    by_patch: Option<String>,
) -> String {
    let file = &undone.file;
    let source = short(target.timeline.at(target.start).id);
    let mut paths = vec![pathspec(&file.target_path), pathspec(&file.path)];
    paths.dedup();
    if undone.rewound && undone.of(works).count() == undone.undos.len() {
        return format!("git restore --source={source} -SW -- {}", paths.join(" "));
    }
    let by_hand = || format!("git restore --source={source} --patch -- {}", paths.join(" "));
    match (by_patch, undone.undos.iter().any(Undo::has_lines)) {
        (_, false) if file.path != file.target_path => {
            let folder = file.target_path.rsplit_once_str("/").map(|(folder, _)| quoted(folder));
            let make = folder.map(|folder| format!("mkdir -p -- {folder} && ")).unwrap_or_default();
            format!("{make}git mv -- {} {}", quoted(&file.path), quoted(&file.target_path))
        }
        (by_patch, _) => by_patch.unwrap_or_else(by_hand),
    }
}

/// Applies each undone step again, oldest first, if the file has kept its path.
pub fn by_patch(target: &Target, undone: &Undone, works: &[Work], edit: &Edit) -> Option<String> {
    let undoes_words = undone.of(works).all(|undo| keys(&undo.lost) != keys(&undo.returned));
    let apply = match &undone.moved_to {
        // Git cannot aim a patch at another file.
        Some(path) => format!("patch --forward --no-backup-if-mismatch -- {}", quoted(path)),
        // In a file that was respaced throughout, every line would conflict.
        None if undoes_words && edit.respaced.len() > edit.removed().count() => {
            "git apply --index --ignore-whitespace".to_owned()
        }
        None => "git apply --3way".to_owned(),
    };
    let mut commands = Vec::new();
    for same_step in works.chunk_by(|a, b| a.step == b.step).rev() {
        let step = &undone.steps[same_step[0].step];
        let id = short(target.timeline.at(step.position).id);
        let path = (step.path == undone.file.path).then(|| pathspec(&step.path))?;
        commands.push(format!("git diff-tree -p --binary {id}^ {id} -- {path} | {apply}"));
    }
    Some(commands.join(" && "))
}

fn short(id: ObjectId) -> String {
    format!("{id:.12}")
}

fn pathspec(path: &[u8]) -> String {
    let is_pattern = path.starts_with(b":") || path.find_byteset(b"*?[\\").is_some();
    quoted(&[if is_pattern { &b":(literal)"[..] } else { b"" }, path].concat())
}

/// One shell word on one line.
fn quoted(word: &[u8]) -> String {
    let plain = str::from_utf8(word).ok().filter(|text| !text.contains(char::is_control));
    match plain.and_then(|text| shlex::try_quote(text).ok()) {
        Some(quoted) => quoted.into_owned(),
        None => format!("$'{}'", word.escape_ascii()),
    }
}
