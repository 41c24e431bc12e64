//! The changes that generated commits make.

use std::collections::BTreeSet;

use bstr::{BString, ByteSlice};
use mergeproof_core::{Mode, path};

use crate::search::sketch::{File, Snapshot, Tree, in_the_way};

/// Few, and shared by files and directories, so that they clash.
const NAMES: [&str; 4] = ["a", "b", "c", "d"];
const COMMON_LINES: [&str; 4] = ["x\n", "y\n", "}\n", "\n"];
const DEEPEST: usize = 4;

/// A supply of small numbers.
#[derive(Clone, Copy, Debug)]
pub struct Choice(pub u64);

impl Choice {
    pub fn below(&mut self, bound: usize) -> usize {
        // Knuth's 64-bit linear congruential generator; its high bits are the good ones.
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    pub fn among<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        (!items.is_empty()).then(|| items.swap_remove(self.below(items.len())))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Add,
    Delete,
    Copy,
    Rename,
    /// Also rewrites about half of the lines, where engines stop calling it a rename.
    RenameBarely,
    Swap,
    FileToDirectory,
    MoveDirectory,
    DeleteDirectory,
    DirectoryToFile,
    /// Takes a path back to how an earlier commit, perhaps of the other side, has it.
    Revert,
    Chmod,
    ToSymlink,
    ToGitlink,
    Rewrite,
    Empty,
    ToBinary,
    ToggleFinalNewline,
    ToggleCrlf,
    ChangeLine,
    InsertLines,
    RemoveLines,
    MoveLines,
}

/// Each is listed as often as it should be drawn.
#[rustfmt::skip]
pub const OPERATIONS: &[Operation] = {
    use Operation::*;
    &[
        Add, Add, Add, Delete, Delete, Copy, Rename, Rename, Rename, Rename, RenameBarely, Swap,
        FileToDirectory, MoveDirectory, MoveDirectory, MoveDirectory, DeleteDirectory,
        DirectoryToFile, Revert, Revert, Chmod, Chmod, ToSymlink, Rewrite, Empty, ToBinary,
        ToggleFinalNewline, ToggleCrlf, ChangeLine, ChangeLine, ChangeLine, ChangeLine,
        InsertLines, InsertLines, RemoveLines, RemoveLines, MoveLines,
    ]
};

/// Builds one commit's tree. An operation with nothing to work on does nothing.
pub struct Editor<'a> {
    tree: Tree,
    earlier: &'a [Snapshot],
    lines_written: usize,
}

impl<'a> Editor<'a> {
    pub fn new(tree: Tree, earlier: &'a [Snapshot]) -> Self {
        Self { tree, earlier, lines_written: 0 }
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    pub fn finish(self) -> Tree {
        self.tree
    }

    /// Takes what `other` changed since the first commit, and mostly also where both did.
    pub fn merge(&mut self, other: &Tree, mut choice: Choice) {
        let first = &self.earlier[0].files;
        let paths: BTreeSet<&BString> = first.keys().chain(other.keys()).collect();
        for path in paths.into_iter().filter(|path| other.get(*path) != first.get(*path)) {
            if self.tree.get(path) == first.get(path) || choice.below(2) == 0 {
                self.set(path.clone(), other.get(path).cloned());
            }
        }
    }

    pub fn apply(&mut self, operation: Operation, mut choice: Choice) {
        use Operation::*;
        let choice = &mut choice;
        match operation {
            Add => {
                let file = self.new_file(choice);
                self.set(self.new_path(choice), Some(file));
            }
            Revert => _ = self.revert(choice),
            MoveDirectory | DeleteDirectory | DirectoryToFile => {
                _ = self.on_directory(operation, choice);
            }
            _ => _ = self.on_file(operation, choice),
        }
    }

    fn revert(&mut self, choice: &mut Choice) -> Option<()> {
        let old = &choice.among(self.earlier)?.files;
        let paths = old.keys().chain(self.tree.keys());
        let path =
            choice.among(paths.filter(|path| old.get(*path) != self.tree.get(*path)))?.clone();
        self.set(path.clone(), old.get(&path).cloned());
        Some(())
    }

    fn on_directory(&mut self, operation: Operation, choice: &mut Choice) -> Option<()> {
        let directory = choice.among(self.directories())?;
        // One time in five the contents move to the root.
        let target = (choice.below(5) > 0).then(|| self.new_path(choice));
        let inside: Vec<BString> =
            path::below(&self.tree, &directory).map(|(p, _)| p.clone()).collect();
        let removed: Vec<_> =
            inside.iter().filter_map(|path| self.tree.remove_entry(path)).collect();
        for (path, file) in removed {
            let rest = &path[directory.len()..];
            match (operation, &target) {
                (Operation::MoveDirectory, Some(to)) => {
                    self.set([to, rest].concat().into(), Some(file))
                }
                (Operation::MoveDirectory, None) => self.set(rest[1..].into(), Some(file)),
                (Operation::DirectoryToFile, _) => self.set(directory.clone(), Some(file)),
                _ => {}
            }
        }
        Some(())
    }

    fn on_file(&mut self, operation: Operation, choice: &mut Choice) -> Option<()> {
        use Operation::*;
        let mut path = choice.among(self.tree.keys())?.clone();
        let elsewhere = self.new_path(choice);
        let mut file = self.tree.remove(&path)?;
        match operation {
            Delete => return None,
            Copy => self.set(elsewhere, Some(file.clone())),
            Rename | RenameBarely => path = elsewhere,
            Swap => {
                if let Some(other) = choice.among(self.tree.values_mut()) {
                    std::mem::swap(other, &mut file);
                }
            }
            FileToDirectory => {
                path =
                    [&path, &b"/"[..], NAMES[choice.below(NAMES.len())].as_bytes()].concat().into();
                file = if choice.below(2) == 0 { file } else { self.new_file(choice) };
            }
            Chmod if file.mode == Mode::File => file.mode = Mode::Executable,
            Chmod if file.mode == Mode::Executable => file.mode = Mode::File,
            ToSymlink => file = self.symlink(choice),
            ToGitlink => {
                let id = format!("{:040x}", 1 + choice.below(3));
                file = File { mode: Mode::Gitlink, content: id.into_bytes().into() };
            }
            Rewrite => file = self.new_file(choice),
            _ if file.mode == Mode::Symlink => file = self.symlink(choice),
            _ => {}
        }
        if file.mode.is_regular() {
            file.content = self.edited(operation, &file.content, choice).into();
        }
        self.set(path, Some(file));
        Some(())
    }

    fn edited(&mut self, operation: Operation, content: &[u8], choice: &mut Choice) -> Vec<u8> {
        use Operation::*;
        let mut lines: Vec<Vec<u8>> = content.lines_with_terminator().map(Vec::from).collect();
        let (at, count) = (choice.below(lines.len() + 1), 1 + choice.below(2));
        let some = at.saturating_sub(count)..at;
        match operation {
            Empty => return Vec::new(),
            ToBinary => return [b"\0", content].concat(),
            ToggleFinalNewline => {
                return content.strip_suffix(b"\n").map_or([content, b"\n"].concat(), Vec::from);
            }
            ToggleCrlf if content.contains(&b'\r') => return content.replace("\r", ""),
            ToggleCrlf => return content.replace("\n", "\r\n"),
            ChangeLine => drop(lines.splice(at.saturating_sub(1)..at, [self.line(choice)])),
            InsertLines => drop(lines.splice(at..at, (0..count).map(|_| self.line(choice)))),
            RemoveLines => drop(lines.drain(some)),
            MoveLines => {
                let moved: Vec<_> = lines.drain(some).collect();
                let to = choice.below(lines.len() + 1);
                lines.splice(to..to, moved);
            }
            RenameBarely => {
                let rewritten = (lines.len() / 2 + choice.below(3)).saturating_sub(1);
                lines.iter_mut().take(rewritten).for_each(|line| *line = self.new_line());
            }
            _ => {}
        }
        let mut text = lines.concat();
        // A file without a final newline mostly stays so.
        if content.last().is_some_and(|byte| *byte != b'\n') && text.ends_with(b"\n") {
            text.pop();
        }
        text
    }

    fn new_file(&mut self, choice: &mut Choice) -> File {
        let count = [1, 3, 6, 6, 10][choice.below(5)];
        let mut content: Vec<u8> = match choice.below(12) {
            0 => return self.symlink(choice),
            1 | 2 => (0..count).flat_map(|_| COMMON_LINES[choice.below(3)].bytes()).collect(),
            3 | 4 => (0..count).flat_map(|_| self.line(choice)).collect(),
            _ => (0..count).flat_map(|_| self.new_line()).collect(),
        };
        if choice.below(10) == 0 {
            content.pop();
        }
        let mode = if choice.below(8) == 0 { Mode::Executable } else { Mode::File };
        File { mode, content: content.into() }
    }

    fn symlink(&mut self, choice: &mut Choice) -> File {
        File { mode: Mode::Symlink, content: format!("to{}", choice.below(4)).into_bytes().into() }
    }

    fn line(&mut self, choice: &mut Choice) -> Vec<u8> {
        let common = COMMON_LINES.get(choice.below(3 * COMMON_LINES.len()));
        common.map_or_else(|| self.new_line(), |line| line.as_bytes().into())
    }

    /// A line that no other commit writes.
    fn new_line(&mut self) -> Vec<u8> {
        self.lines_written += 1;
        format!("{}.{:02}\n", self.earlier.len(), self.lines_written).into_bytes()
    }

    /// Most often in a directory that exists.
    fn new_path(&self, choice: &mut Choice) -> BString {
        let existing = choice.among(self.directories()).filter(|_| choice.below(2) == 0);
        let names = (0..[1, 1, 2, 2, 3][choice.below(if existing.is_some() { 3 } else { 5 })])
            .map(|_| BString::from(NAMES[choice.below(NAMES.len())]));
        bstr::join("/", existing.into_iter().chain(names)).into()
    }

    fn directories(&self) -> BTreeSet<BString> {
        let all = self.tree.keys().flat_map(|path| path::ancestors(path));
        all.filter(|directory| path::ancestors(directory).count() < DEEPEST)
            .map(BString::from)
            .collect()
    }

    fn set(&mut self, path: BString, file: Option<File>) {
        let Some(file) = file else { return drop(self.tree.remove(&path)) };
        for obstacle in in_the_way(&self.tree, &path) {
            self.tree.remove(&obstacle);
        }
        self.tree.insert(path, file);
    }
}
