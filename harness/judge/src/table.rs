//! The paths that matter to one result, with what every tree holds at each.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};
use mergeproof_core::{ConflictView, Entry, ObjectId, Outcome, Result, Store, is_binary, path};

use crate::attributes::Attributes;
use crate::finding::Side;
use crate::{Ancestry, BaseVersion, Merge};

pub struct Table<'a> {
    pub store: &'a Store,
    trees: [ObjectId; 2],
    attributes: OnceCell<Attributes>,
    /// Sorted by path.
    pub rows: Vec<Row>,
    conflicts: BTreeSet<&'a BStr>,
    above_conflicts: BTreeSet<&'a BStr>,
}

#[derive(Clone, Debug, Default)]
pub struct Row {
    pub path: BString,
    /// How much of the path is left without a conflict's `~LABEL`.
    pub home_length: usize,
    /// Where the inputs have the file, if it moved.
    pub other_names: Vec<BString>,
    pub base: Option<Entry>,
    /// The merge bases conflict here, so no change can be told from its absence.
    pub disputed: bool,
    /// A base that an engine may fairly use despite the dispute, such as one that ignores renames.
    pub arguable_base: Option<Option<Entry>>,
    /// What each of several merge bases holds.
    pub rivals: Vec<Entry>,
    /// What the bases' own bases hold.
    pub older: Vec<Entry>,
    pub sides: [Option<Entry>; 2],
    pub result: Option<Entry>,
    /// What a person sees while the conflicts are open.
    pub shown: Option<Entry>,
    pub conflicted: bool,
    pub git: Option<Entry>,
    pub git_says: GitSays,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GitSays {
    #[default]
    Nothing,
    Clean,
    Conflict,
    /// A conflict in content that Git, by the bytes or by an attribute, does not merge by lines.
    BinaryConflict,
}

impl Row {
    pub fn home(&self) -> &BStr {
        self.path[..self.home_length].as_bstr()
    }

    pub fn side(&self, side: Side) -> Option<Entry> {
        self.sides[side.index()]
    }

    pub fn changed_by(&self, side: Side) -> bool {
        self.disputed || self.side(side) != self.base
    }

    pub fn is_untouched(&self) -> bool {
        self.base.is_some() && !Side::BOTH.iter().any(|side| self.changed_by(*side))
    }

    /// Every version of the path from before the sides parted.
    pub fn ancestors(&self) -> impl Iterator<Item = Entry> {
        self.base.into_iter().chain(self.rivals.iter().copied())
    }

    pub fn inputs(&self) -> impl Iterator<Item = Entry> {
        self.ancestors().chain(self.sides.into_iter().flatten())
    }

    pub fn follows_git(&self) -> bool {
        self.git_says == GitSays::Clean && self.result == self.git
    }
}

impl<'a> Table<'a> {
    pub fn new(merge: &Merge<'a>, outcome: &'a Outcome, git: Option<&Outcome>) -> Result<Self> {
        let shown = match outcome.view {
            ConflictView::Separate(tree) => tree,
            _ => outcome.tree,
        };
        let git_tree = git.unwrap_or(outcome).tree;
        let [ours, theirs] = merge.trees;
        let mut trees = vec![ours, theirs, outcome.tree, shown, git_tree];
        let Ancestry { rival_trees, older_trees, .. } = merge.ancestry;
        trees.extend(rival_trees.iter().chain(older_trees));
        let differences = merge.ancestry.tree.differences(merge.store, &trees)?.into_iter();
        let mut rows: Vec<Row> = differences
            .map(|(path, base, entries)| row(path, base, &entries, rival_trees.len()))
            .collect();

        let conflicts = outcome.conflicts.keys().map(|path| merge.undisplaced(path).as_bstr());
        let conflicts: BTreeSet<&BStr> = conflicts.collect();
        // An engine may name a conflict by a path that no tree holds.
        let unlisted = conflicts.iter().filter(|path| find(&rows, path).is_none());
        let unlisted: Vec<Row> =
            unlisted.map(|path| Row { path: (*path).into(), ..Row::default() }).collect();
        rows.extend(unlisted);
        rows.sort_by(|a, b| a.path.cmp(&b.path));

        let git_conflicts = git.iter().flat_map(|git| &git.conflicts);
        let git_conflicts: std::collections::BTreeMap<_, _> =
            git_conflicts.map(|(path, kinds)| (merge.undisplaced(path), kinds)).collect();
        for row in &mut rows {
            let home = merge.undisplaced(&row.path);
            if merge.ancestry.uncertain.contains(&row.path) && !row.disputed {
                (row.disputed, row.arguable_base) = (true, Some(row.base.take()));
            }
            row.older.retain(|_| row.disputed);
            row.home_length = home.len();
            row.conflicted = conflicts.contains(home.as_bstr());
            row.git_says = match git_conflicts.get(home) {
                Some(kinds) if kinds.iter().any(|k| k == "CONFLICT (binary)") => {
                    GitSays::BinaryConflict
                }
                Some(_) => GitSays::Conflict,
                None if git.is_some() => GitSays::Clean,
                None => GitSays::Nothing,
            };
        }
        let above_conflicts = conflicts.iter().flat_map(|path| path::ancestors(path)).collect();
        Ok(Self {
            store: merge.store,
            trees: merge.trees,
            attributes: OnceCell::new(),
            rows,
            conflicts,
            above_conflicts,
        })
    }

    pub fn find(&self, path: &[u8]) -> Option<usize> {
        find(&self.rows, path)
    }

    /// Those that the engines were given.
    pub fn attributes(&self) -> Result<&Attributes> {
        if let Some(known) = self.attributes.get() {
            return Ok(known);
        }
        let read = Attributes::read(self.store, self.trees)?;
        Ok(self.attributes.get_or_init(|| read))
    }

    pub fn starting_with(&self, prefix: &[u8]) -> &[Row] {
        let rest = &self.rows[self.rows.partition_point(|row| row.path.as_bytes() < prefix)..];
        &rest[..rest.partition_point(|row| row.path.starts_with(prefix))]
    }

    /// Whether the row is conflicted, or is a file or directory in the way of a path that is.
    pub fn near_conflict(&self, row: &Row) -> bool {
        row.conflicted
            || self.above_conflicts.contains(row.path.as_bstr())
            || path::ancestors(&row.path).any(|directory| self.conflicts.contains(directory))
    }

    /// The content of a regular file that is not binary.
    pub fn text(&self, entry: Entry) -> Result<Option<Rc<[u8]>>> {
        let content = entry.mode.is_regular().then(|| self.store.content(entry)).transpose()?;
        Ok(content.filter(|content| !is_binary(content)))
    }

    pub fn all_text(&self, entries: impl IntoIterator<Item = Entry>) -> Result<bool> {
        for entry in entries {
            if self.text(entry)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn find(rows: &[Row], path: &[u8]) -> Option<usize> {
    rows.binary_search_by(|row| row.path.as_bytes().cmp(path)).ok()
}

fn row(path: BString, base: BaseVersion, entries: &[Option<Entry>], bases: usize) -> Row {
    let (&[ours, theirs, result, shown, git], rest) =
        entries.split_first_chunk().expect("one for each tree");
    let (rivals, older) = rest.split_at(bases);
    Row {
        path,
        base: base.entry(),
        disputed: base == BaseVersion::Disputed,
        sides: [ours, theirs],
        result,
        shown,
        git,
        rivals: rivals.iter().flatten().copied().collect(),
        older: older.iter().flatten().copied().collect(),
        ..Row::default()
    }
}
