//! The paths that matter to one result, with what every tree holds at each.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};
use foldhash::HashMap;
use mergeproof_core::{ConflictView, Entry, Outcome, Result, Stages, Store, is_binary, path};

use crate::ancestry::Doubt;
use crate::attributes::{Attributes, Driver, LineEnds};
use crate::file::{Question, same_kind};
use crate::finding::{Flaw, Side};
use crate::merge::{Merge, Subject};
use crate::ruling::Ruling;
use crate::{Ancestry, BaseVersion};

pub struct Table<'a> {
    pub merge: Merge<'a>,
    pub store: &'a Store,
    pub subject: Subject,
    /// Sorted by path.
    pub rows: Vec<Row>,
    /// The rows of displaced files, by their homes.
    displaced: HashMap<BString, Vec<usize>>,
    attributes: OnceCell<Attributes>,
    /// A search for a reading asks the same of one file many times.
    pub rulings: RefCell<HashMap<Question, Ruling>>,
    names_flaws: Cell<bool>,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub path: BString,
    /// Where a conflict displaced it from, if one did.
    home: Option<BString>,
    pub base: BaseVersion,
    pub doubt: Doubt,
    /// What each of several merge bases holds.
    pub rivals: Vec<Option<Entry>>,
    /// What the bases' own bases hold.
    pub older: Vec<Option<Entry>>,
    pub sides: [Option<Entry>; 2],
    /// What would be committed, or at a conflicted path what a person is shown.
    pub result: Option<Entry>,
    /// What is on disk while the conflicts are open.
    pub shown: Option<Entry>,
    pub state: State,
    pub stages: Option<Stages>,
    pub git: Option<GitSays>,
    moved_ancestors: OnceCell<Vec<Entry>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Clean,
    /// Reported as clean, but a conflicted path is its directory or lies below it.
    BesideConflict,
    Conflicted,
    /// It is conflicted or beside a conflict, and the engine shows no file for that.
    Unseen,
}

#[derive(Clone, Copy, Debug)]
pub struct GitSays {
    pub entry: Option<Entry>,
    pub conflicts: bool,
}

impl Row {
    pub fn home(&self) -> &BStr {
        self.home.as_ref().unwrap_or(&self.path).as_bstr()
    }

    pub fn side(&self, side: Side) -> Option<Entry> {
        self.sides[side.index()]
    }

    /// Whether every engine measures changes from the same version here.
    pub fn has_certain_base(&self) -> bool {
        !self.base.is_disputed() && self.doubt == Doubt::default()
    }

    pub fn may_have_base(&self) -> bool {
        !self.base.is_absent() || !self.has_certain_base()
    }

    pub fn may_lack_base(&self) -> bool {
        self.base.is_absent() || self.base.is_disputed() || self.doubt.displaced
    }

    pub fn changed_by(&self, side: Side) -> bool {
        !self.has_certain_base() || self.side(side) != self.base.entry()
    }

    /// Whether the side may have moved the base's file away, and perhaps put another in its place.
    pub fn is_taken_away_by(&self, side: Side) -> bool {
        let is_retyped =
            |new: Entry| self.base.entry().is_some_and(|old| !same_kind(old.mode, new.mode));
        match self.side(side) {
            None => self.may_have_base(),
            Some(new) => {
                self.doubt.displaced || (is_retyped(new) && self.side(side.other()).is_none())
            }
        }
    }

    pub fn is_untouched(&self) -> bool {
        !self.base.is_absent() && !Side::BOTH.iter().any(|side| self.changed_by(*side))
    }

    pub fn is_conflicted(&self) -> bool {
        matches!(self.state, State::Conflicted | State::Unseen)
    }

    /// Whether a conflict shows a file here that neither side has here.
    pub fn shows_no_input(&self) -> bool {
        self.stages.is_some() && self.result.is_some() && !self.sides.contains(&self.result)
    }

    /// Every version that some engine may take for the base.
    pub fn ancestors(&self) -> impl Iterator<Item = Entry> {
        let others =
            if self.has_certain_base() { [&[][..]; 2] } else { [&self.rivals[..], &self.older] };
        self.base.shown().into_iter().chain(others.into_iter().flatten().flatten().copied())
    }
}

impl<'a> Table<'a> {
    pub fn new(
        merge: &Merge<'a>,
        outcome: &Outcome,
        git: Option<&Outcome>,
        subject: Subject,
    ) -> Result<Self> {
        let shown = match outcome.view {
            ConflictView::Separate(tree) => tree,
            _ => outcome.tree,
        };
        let Ancestry { tree, rival_trees, older_trees, uncertain, .. } = merge.ancestry;
        let mut trees =
            vec![merge.trees[0], merge.trees[1], outcome.tree, shown, git.unwrap_or(outcome).tree];
        trees.extend(rival_trees.iter().chain(older_trees));
        let conflicts = Conflicted::new(merge, outcome);
        let git_conflicts = git.map(|git| Conflicted::new(merge, git));
        // An engine may name a conflict by a path at which the trees agree.
        let named = conflicts
            .homes
            .iter()
            .map(|path| BString::from(*path))
            .chain(outcome.stages.keys().cloned());
        let differences =
            tree.differences_and(merge.store, &trees, named.chain(uncertain.keys().cloned()))?;
        let row = |(path, base, entries): (BString, BaseVersion, Vec<Option<Entry>>)| {
            let (&[ours, theirs, result, shown, git], rest) =
                entries.split_first_chunk().expect("one for each tree");
            let (rivals, older) = rest.split_at(rival_trees.len());
            let is_input = ours.or(theirs).is_some() || !base.is_absent();
            let home =
                if is_input { Cow::Borrowed(&path[..]) } else { conflicts.home_of(merge, &path) };
            let state = conflicts.state_of(&path, home.as_bstr());
            let git = git_conflicts
                .as_ref()
                .map(|it| GitSays { entry: git, conflicts: it.homes.contains(home.as_bstr()) });
            Row {
                home: (*home != path[..]).then(|| home.as_bstr().to_owned()),
                base,
                doubt: uncertain.get(&path).copied().unwrap_or_default(),
                rivals: rivals.to_vec(),
                older: older.to_vec(),
                sides: [ours, theirs],
                result: match state {
                    State::Clean | State::BesideConflict => result,
                    State::Conflicted => shown,
                    State::Unseen => None,
                },
                shown,
                state,
                stages: outcome.stages.get(&path).copied(),
                git,
                moved_ancestors: OnceCell::new(),
                path,
            }
        };
        let rows: Vec<Row> = differences.into_iter().map(row).collect();
        let mut displaced = HashMap::<_, Vec<_>>::default();
        for (at, home) in
            rows.iter().enumerate().filter_map(|(at, row)| Some((at, row.home.clone()?)))
        {
            displaced.entry(home).or_default().push(at);
        }
        let (attributes, rulings, names_flaws) = Default::default();
        Ok(Self {
            merge: *merge,
            store: merge.store,
            subject,

            rows,
            displaced,
            attributes,
            rulings,
            names_flaws,
        })
    }

    /// A search only asks whether laws hold. From now on, a broken one says how.
    pub fn start_naming_flaws(&self) {
        self.rulings.borrow_mut().retain(|_, ruling| !ruling.is_broken());
        self.names_flaws.set(true);
    }

    /// A broken law whose flaw takes work to name.
    pub fn broken(&self, name: impl FnOnce() -> Result<Flaw>) -> Result<Ruling> {
        Ok(Ruling::Broken(self.names_flaws.get().then(name).into_iter().collect::<Result<_>>()?))
    }

    pub fn has_several_bases(&self) -> bool {
        self.merge.ancestry.bases.len() > 1
    }

    pub fn find(&self, path: &[u8]) -> Option<usize> {
        self.rows.binary_search_by(|row| row.path.as_bytes().cmp(path)).ok()
    }

    /// The row of `home`, and those to which a conflict displaced a file from there.
    pub fn places_for(&self, home: &[u8]) -> impl Iterator<Item = usize> + use<'_, 'a> {
        let displaced = self.displaced.get(home.as_bstr()).into_iter().flatten().copied();
        self.find(home).into_iter().chain(displaced)
    }

    /// The row's ancestors, with those of the file under any name that a merge base may give it.
    pub fn moved_ancestors<'r>(&self, row: &'r Row) -> Result<&'r [Entry]> {
        if let Some(known) = row.moved_ancestors.get() {
            return Ok(known);
        }
        let renames = &self.merge.ancestry.renames;
        let names = renames.names(&row.path);
        let mut found = renames.blends(self.store, &names)?;
        let rows = names.into_iter().filter_map(|path| self.find(path)).map(|at| &self.rows[at]);
        found.extend(rows.chain([row]).flat_map(Row::ancestors));
        found.sort_unstable();
        found.dedup();
        Ok(row.moved_ancestors.get_or_init(|| found))
    }

    pub fn attributes(&self) -> Result<&Attributes> {
        match self.attributes.get() {
            Some(known) => Ok(known),
            None => Attributes::read(self.store, self.merge.trees)
                .map(|it| self.attributes.get_or_init(|| it)),
        }
    }

    /// What each of a file's names asks for. Engines differ on which they look up.
    pub fn drivers(&self, rows: &[usize]) -> Result<Vec<Driver>> {
        let attributes = self.attributes()?;
        Ok(rows.iter().map(|at| attributes.driver(self.rows[*at].home())).collect())
    }

    /// The same for line ends, by either side's attributes: Git reads theirs where ours has none.
    pub fn line_ends(&self, rows: &[usize]) -> Result<Vec<LineEnds>> {
        let [ours, theirs] = self.merge.trees;
        let both = [self.attributes()?, &Attributes::read(self.store, [theirs, ours])?];
        let mut all = Vec::from_iter(
            rows.iter().flat_map(|at| both.map(|it| it.line_ends(self.rows[*at].home()))).flatten(),
        );
        all.dedup();
        Ok(all)
    }

    /// The content of a regular file that is not binary.
    pub fn text(&self, entry: Entry) -> Result<Option<Rc<[u8]>>> {
        let content = entry.mode.is_regular().then(|| self.store.content(entry)).transpose()?;
        Ok(content.filter(|content| !is_binary(content)))
    }
}

/// The conflicted paths of one result.
struct Conflicted<'a> {
    outcome: &'a Outcome,
    /// Without the suffix of a displaced file.
    homes: BTreeSet<&'a BStr>,
    above: BTreeSet<&'a BStr>,
}

impl<'a> Conflicted<'a> {
    fn new(merge: &Merge, outcome: &'a Outcome) -> Self {
        let paths = || outcome.conflicts.keys();
        let homes = paths().map(|path| merge.undisplaced(path).as_bstr()).collect();
        Self { outcome, homes, above: paths().flat_map(|it| path::ancestors(it)).collect() }
    }

    /// Where a path that no input has was displaced from. Only a conflict displaces a file.
    fn home_of<'p>(&self, merge: &Merge, path: &'p BString) -> Cow<'p, [u8]> {
        let conflicts = |path: &[u8]| self.homes.contains(path.as_bstr());
        let (name, plain) = (path.len() - path::file_name(path).len(), merge.undisplaced(path));
        // gix may displace the directory instead.
        let directory = path::ancestors(path).find(|it| {
            merge.undisplaced(it).len() + 1 < it.len()
                && !it[merge.undisplaced(it).len()..].contains(&b'/')
        });
        if let Some(directory) = directory.filter(|it| conflicts(merge.undisplaced(it))) {
            return [merge.undisplaced(directory), &path[directory.len()..]].concat().into();
        }
        Cow::Borrowed(match path[name..].rfind_byte(b'~') {
            _ if plain != path && conflicts(plain) => plain,
            Some(tilde) if conflicts(path) || conflicts(&path[..name + tilde]) => {
                &path[..name + tilde]
            }
            _ => path,
        })
    }

    fn state_of(&self, path: &BString, home: &BStr) -> State {
        let outcome = self.outcome;
        let is_named = self.homes.contains(home)
            || self.homes.contains(path.as_bstr())
            || outcome.conflicts.contains_key(path)
            || outcome.stages.contains_key(path);
        let is_beside = || {
            self.above.contains(home)
                || path::ancestors(path).any(|it| self.outcome.conflicts.contains_key(it))
        };
        match outcome.view {
            ConflictView::NothingMerged => State::Unseen,
            ConflictView::Unavailable if is_named || (outcome.stages.is_empty() && is_beside()) => {
                State::Unseen
            }
            _ if is_named => State::Conflicted,
            _ if is_beside() => State::BesideConflict,
            _ => State::Clean,
        }
    }
}
