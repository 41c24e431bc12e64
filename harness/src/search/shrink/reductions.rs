//! The ways to make a history smaller.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use mergeproof_core::{MergeOptions, Mode, path};

use crate::search::sketch::{File, Sketch, Tree, in_the_way};

/// Each lists the reductions of one kind, boldest first.
pub const PASSES: [fn(&Sketch) -> Vec<Reduction>; 8] =
    [settings, commits, paths, unsaved, edits, oddities, lines, names];

/// Only a strictly smaller history is accepted, so shrinking ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size([usize; 7]);

impl Size {
    pub fn of(sketch: &Sketch) -> Self {
        let files = || sketch.trees().flat_map(Tree::values);
        let clocks = sketch.commits.iter().filter(|commit| commit.time.is_some()).count();
        Self([
            sketch.commits.iter().map(|commit| 1 + commit.parents.len()).sum(),
            sketch.paths().len(),
            changed(sketch).len() + unsaved(sketch).len(),
            files()
                .map(|file| Oddity::ALL.iter().filter(|it| it.removed_from(file).is_some()).count())
                .sum(),
            files().map(|file| file.content.len()).sum(),
            sketch.paths().iter().map(|path| path::ancestors(path).count()).sum(),
            clocks
                + usize::from(sketch.options != MergeOptions::default())
                + usize::from(sketch.operation.is_some()),
        ])
    }
}

pub enum Reduction {
    PlainSettings {
        clock: bool,
        options: bool,
    },
    /// What fails as a plain merge is no fault of the operation.
    PlainMerge,
    /// Leaves the index, or with 1 the files, as what lies below.
    DropUnsaved {
        layer: usize,
        path: BString,
    },
    /// Leaves one commit as the only parent of both sides.
    KeepBase(usize),
    DropCommit(usize),
    DropParent {
        commit: usize,
        parent: usize,
    },
    DropPaths(BTreeSet<BString>),
    /// Leaves the path as the commit found it.
    DropEdit {
        commit: usize,
        path: BString,
    },
    /// Renames a file or directory throughout; an empty `to` lifts its contents to the root.
    Rename {
        from: BString,
        to: BString,
    },
    Normalise(Oddity, Option<BString>),
    /// Wherever they occur.
    DropLines(BTreeSet<BString>),
    DropLineOf {
        content: Arc<[u8]>,
        line: usize,
    },
}

#[derive(Clone, Copy)]
pub enum Oddity {
    Executable,
    NotRegular,
    Binary,
    Crlf,
    NoFinalNewline,
}

impl Oddity {
    const ALL: [Self; 5] =
        [Self::Executable, Self::NotRegular, Self::Binary, Self::Crlf, Self::NoFinalNewline];

    fn removed_from(self, file: &File) -> Option<File> {
        let content = &file.content[..];
        let plain = |content: Vec<u8>| File { mode: file.mode, content: content.into() };
        let ended = || [content, b"\n"].concat();
        match self {
            Self::Executable => {
                (file.mode == Mode::Executable).then(|| File { mode: Mode::File, ..file.clone() })
            }
            Self::NotRegular => {
                (!file.mode.is_regular()).then(|| File { mode: Mode::File, ..plain(ended()) })
            }
            _ if !file.mode.is_regular() => None,
            Self::Binary => content.contains(&0).then(|| plain(content.replace("\0", "0"))),
            Self::Crlf => content.contains(&b'\r').then(|| plain(content.replace("\r", "r"))),
            Self::NoFinalNewline => {
                content.last().filter(|byte| **byte != b'\n').map(|_| plain(ended()))
            }
        }
    }
}

impl Reduction {
    /// `None` if the result would not be a history.
    pub fn apply(&self, sketch: &Sketch) -> Option<Sketch> {
        let mut new = sketch.clone();
        match self {
            Self::PlainSettings { clock, options } => {
                new.commits.iter_mut().filter(|_| *clock).for_each(|commit| commit.time = None);
                new.options = if *options { MergeOptions::default() } else { new.options };
            }
            Self::PlainMerge => (new.operation, new.unsaved) = (None, Vec::new()),
            Self::DropUnsaved { layer, path } => drop_unsaved(sketch, Some(*layer), path, &mut new),
            Self::KeepBase(base) => {
                new.commits[*base].parents.clear();
                new.commits.iter_mut().rev().take(2).for_each(|side| side.parents = vec![*base]);
            }
            Self::DropCommit(dropped) => {
                let inherited = &sketch.commits[*dropped].parents;
                for commit in &mut new.commits {
                    let mut seen = BTreeSet::new();
                    let parents = commit.parents.iter().flat_map(|p| {
                        if p == dropped { &inherited[..] } else { std::slice::from_ref(p) }
                    });
                    commit.parents =
                        parents.copied().filter(|parent| seen.insert(*parent)).collect();
                }
            }
            Self::DropParent { commit, parent } => {
                new.commits[*commit].parents.remove(*parent);
            }
            Self::DropPaths(paths) => {
                trees(&mut new).for_each(|tree| tree.retain(|p, _| !paths.contains(p)))
            }
            Self::DropEdit { commit, path } => drop_edit(sketch, *commit, path, &mut new),
            Self::Rename { from, to } => rename(&mut new, |path| renamed(path, from, to))?,
            Self::Normalise(oddity, only) => {
                let files = trees(&mut new)
                    .flatten()
                    .filter(|(p, _)| only.as_ref().is_none_or(|only| only == *p));
                files.for_each(|(_, file)| {
                    *file = oddity.removed_from(file).unwrap_or(file.clone())
                });
            }
            Self::DropLines(lines) => rewrite(&mut new, |content| {
                let kept =
                    content.lines_with_terminator().filter(|line| !lines.contains(bare(line)));
                bstr::concat(kept)
            }),
            Self::DropLineOf { content: of, line } => rewrite(&mut new, |content| {
                let lines = content.lines_with_terminator().enumerate();
                bstr::concat(
                    lines.filter(|(at, _)| at != line || content != &of[..]).map(|(_, line)| line),
                )
            }),
        }
        drop_unreachable(&mut new);
        let is_tree = |tree: &Tree| tree.keys().all(|path| in_the_way(tree, path).is_empty());
        let is_history = new.trees().all(is_tree);
        is_history.then_some(new)
    }
}

fn settings(_: &Sketch) -> Vec<Reduction> {
    let plain = |clock, options| Reduction::PlainSettings { clock, options };
    vec![Reduction::PlainMerge, plain(true, false), plain(false, true)]
}

fn unsaved(sketch: &Sketch) -> Vec<Reduction> {
    let of = |(layer, tree)| {
        let paths = differing(sketch.below_unsaved(layer), tree).into_iter();
        paths.map(move |path| Reduction::DropUnsaved { layer, path: path.clone() })
    };
    sketch.unsaved.iter().enumerate().flat_map(of).collect()
}

fn commits(sketch: &Sketch) -> Vec<Reduction> {
    let inner = (0..sketch.commits.len() - 2).rev();
    let merges = sketch.commits.iter().enumerate().filter(|(_, commit)| commit.parents.len() > 1);
    let parents = merges.flat_map(|(commit, it)| {
        (0..it.parents.len()).map(move |parent| Reduction::DropParent { commit, parent })
    });
    // The only root stays: unrelated histories are rarely the simpler story.
    let droppable = inner.clone().filter(|at| *at > 0).map(Reduction::DropCommit);
    inner.map(Reduction::KeepBase).chain(droppable).chain(parents).collect()
}

fn paths(sketch: &Sketch) -> Vec<Reduction> {
    let all: Vec<&BString> = sketch.paths().into_iter().collect();
    let all_but =
        |kept: &&BString| all.iter().filter(|path| *path != kept).map(|p| (*p).clone()).collect();
    let single = all.iter().filter(|_| all.len() <= 16).map(all_but);
    single.chain(halves(&all)).map(Reduction::DropPaths).collect()
}

fn edits(sketch: &Sketch) -> Vec<Reduction> {
    changed(sketch)
        .into_iter()
        .rev()
        .map(|(commit, path)| Reduction::DropEdit { commit, path: path.clone() })
        .collect()
}

fn oddities(sketch: &Sketch) -> Vec<Reduction> {
    let scopes = [None].into_iter().chain(sketch.paths().into_iter().cloned().map(Some));
    scopes
        .flat_map(|scope| Oddity::ALL.map(|oddity| Reduction::Normalise(oddity, scope.clone())))
        .collect()
}

fn lines(sketch: &Sketch) -> Vec<Reduction> {
    let all = distinct_lines(sketch);
    let contents: BTreeSet<&Arc<[u8]>> = regular_contents(sketch).collect();
    let single = contents.into_iter().flat_map(|content| {
        (0..content.lines().count())
            .map(|line| Reduction::DropLineOf { content: content.clone(), line })
    });
    halves(&all).map(Reduction::DropLines).chain(single).collect()
}

/// Lifts a directory's contents by one level, or joins two names into one.
fn names(sketch: &Sketch) -> Vec<Reduction> {
    let paths = sketch.paths();
    let directories: BTreeSet<_> = paths.iter().flat_map(|path| path::ancestors(path)).collect();
    let parent = |path| path::ancestors(path).next().unwrap_or_default();
    let lifted = directories.iter().map(|directory| (*directory, parent(directory)));
    let few = paths.iter().filter(|_| paths.len() <= 16);
    let joined = few.flat_map(|from| {
        paths.range::<&BString, _>(..*from).map(|to| (from.as_bstr(), to.as_bstr()))
    });
    lifted
        .chain(joined)
        .map(|(from, to)| Reduction::Rename { from: from.into(), to: to.into() })
        .collect()
}

/// Last touches that make a history no smaller, but plain: names from `a`, lines from `1`.
pub fn tidied() -> [fn(&Sketch) -> Option<Sketch>; 2] {
    let letters = |sketch: &Sketch| {
        let names = sketch.paths().into_iter().flat_map(|path| path.split_str("/"));
        let names: BTreeSet<&[u8]> = names.collect();
        let letters: BTreeMap<&[u8], [u8; 1]> =
            names.iter().copied().zip((b'a'..=b'z').map(|c| [c])).collect();
        let mut new = sketch.clone();
        let short = |path: &BString| {
            path.split_str("/").map(|name| letters.get(name)).collect::<Option<Vec<_>>>()
        };
        rename(&mut new, |path| Some(bstr::join("/", short(path)?).into()))?;
        Some(new)
    };
    let numbers = |sketch: &Sketch| {
        let numbers: BTreeMap<&bstr::BStr, usize> =
            distinct_lines(sketch).into_iter().zip(1..).collect();
        let mut new = sketch.clone();
        rewrite(&mut new, |content| {
            let numbered = |line: &[u8]| {
                [numbers[bare(line)].to_string().as_bytes(), &line[bare(line).len()..]].concat()
            };
            bstr::concat(content.lines_with_terminator().map(numbered))
        });
        Some(new)
    };
    [letters, numbers]
}

/// Halves of the items, then quarters, down to single ones.
fn halves<T: AsRef<[u8]>>(items: &[T]) -> impl Iterator<Item = BTreeSet<BString>> {
    let sizes = std::iter::successors(Some(items.len().div_ceil(2).max(1)), |n| {
        (*n > 1).then(|| n.div_ceil(2))
    });
    sizes
        .flat_map(|size| items.chunks(size))
        .map(|chunk| chunk.iter().map(|it| it.as_ref().into()).collect())
}

/// Each commit and path at which the commit differs from its first parent.
fn changed(sketch: &Sketch) -> BTreeSet<(usize, &BString)> {
    let of = |at: usize| {
        differing(sketch.start_of(at), &sketch.commits[at].files)
            .into_iter()
            .map(move |path| (at, path))
    };
    (0..sketch.commits.len()).flat_map(of).collect()
}

fn differing<'a>(before: &'a Tree, after: &'a Tree) -> BTreeSet<&'a BString> {
    before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path)).collect()
}

/// Later commits that had inherited the edit lose it too.
fn drop_edit(old: &Sketch, commit: usize, path: &BString, new: &mut Sketch) {
    for at in commit..old.commits.len() {
        if at == commit || old.commits[at].files.get(path) == old.start_of(at).get(path) {
            let inherited = new.start_of(at).get(path).cloned();
            set(&mut new.commits[at].files, path, inherited);
        }
    }
    drop_unsaved(old, None, path, new);
}

/// The layers that had not changed the path follow what lies below them.
fn drop_unsaved(old: &Sketch, layer: Option<usize>, path: &BString, new: &mut Sketch) {
    for (at, tree) in old.unsaved.iter().enumerate() {
        if layer == Some(at) || tree.get(path) == old.below_unsaved(at).get(path) {
            let inherited = new.below_unsaved(at).get(path).cloned();
            set(&mut new.unsaved[at], path, inherited);
        }
    }
}

fn set(tree: &mut Tree, path: &BString, file: Option<File>) {
    match file {
        Some(file) => tree.insert(path.clone(), file),
        None => tree.remove(path),
    };
}

fn drop_unreachable(sketch: &mut Sketch) {
    let count = sketch.commits.len();
    let mut reachable = BTreeSet::from([count - 2, count - 1]);
    for (at, commit) in sketch.commits.iter().enumerate().rev() {
        if reachable.contains(&at) {
            reachable.extend(&commit.parents);
        }
    }
    sketch.commits = reachable.iter().map(|at| std::mem::take(&mut sketch.commits[*at])).collect();
    for parent in sketch.commits.iter_mut().flat_map(|commit| &mut commit.parents) {
        *parent = reachable.range(..*parent).count();
    }
}

fn renamed(path: &BString, from: &[u8], to: &[u8]) -> Option<BString> {
    if path != from && !path::is_below(path, from) {
        return Some(path.clone());
    }
    let joined = [to, &path[from.len()..]].concat();
    Some(BString::from(joined.strip_prefix(b"/").unwrap_or(&joined)))
        .filter(|path| !path.is_empty())
}

fn rename(sketch: &mut Sketch, name: impl Fn(&BString) -> Option<BString>) -> Option<()> {
    trees(sketch).try_for_each(|tree| {
        *tree = tree
            .iter()
            .map(|(path, file)| Some((name(path)?, file.clone())))
            .collect::<Option<_>>()?;
        Some(())
    })
}

fn rewrite(sketch: &mut Sketch, edit: impl Fn(&[u8]) -> Vec<u8>) {
    let files = trees(sketch).flat_map(Tree::values_mut).filter(|file| file.mode.is_regular());
    files.for_each(|file| file.content = edit(&file.content).into());
}

fn trees(sketch: &mut Sketch) -> impl Iterator<Item = &mut Tree> {
    sketch.commits.iter_mut().map(|commit| &mut commit.files).chain(&mut sketch.unsaved)
}

fn regular_contents(sketch: &Sketch) -> impl Iterator<Item = &Arc<[u8]>> {
    let files = sketch.trees().flat_map(Tree::values);
    files.filter(|file| file.mode.is_regular()).map(|file| &file.content)
}

/// In the order in which they first occur.
fn distinct_lines(sketch: &Sketch) -> Vec<&bstr::BStr> {
    let mut seen = BTreeSet::new();
    let lines =
        regular_contents(sketch).flat_map(|content| content.lines_with_terminator().map(bare));
    lines.filter(|line| seen.insert(*line)).collect()
}

fn bare(line: &[u8]) -> &bstr::BStr {
    line.trim_end_with(|c| c == '\n' || c == '\r').as_bstr()
}
