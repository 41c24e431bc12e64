//! Finds the shape at each path. Paths that a rename or a clash ties together share one.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use mergeproof_core::{
    Entry, MergeOptions, ObjectId, Operation, Result, Store, Task, attributes, path,
};

use super::Trait::*;
use super::{Shape, content, moves};
use crate::FlawCode::{AbortChanged, RefusalChanged};
use crate::{Ancestry, BaseVersion, Merge, Reason, Verdict};

/// Each path at which the inputs differ.
pub type Versions = BTreeMap<BString, AtPath>;

pub struct AtPath {
    pub base: BaseVersion,
    pub sides: [Option<Entry>; 2],
    /// What the base, or any of several, has there.
    pub older: Vec<Entry>,
}

/// Groups of paths, each with a shape.
#[derive(Default)]
struct Survey {
    places: BTreeMap<BString, usize>,
    /// For each place, another of its group, or itself if it holds the group's shape.
    leaders: Vec<usize>,
    shapes: Vec<Shape>,
}

impl Merge<'_> {
    /// One for each of the verdict's reasons. A reason that names no file of the inputs has every
    /// trait of the merge. `operation` is what the case asks for in a checkout.
    pub fn shapes(&self, verdict: &Verdict, operation: Option<Operation>) -> Result<Vec<Shape>> {
        let step =
            verdict.at_fault.map(|it| Ancestry::from_base(self.store, it.base)).transpose()?;
        let merge = Merge {
            ancestry: step.as_ref().unwrap_or(self.ancestry),
            trees: verdict.at_fault.map_or(self.trees, |pick| pick.trees),
            ..*self
        };
        let accused = Vec::from_iter(verdict.reasons.iter().map(accused_path));
        let mut survey = Survey::of(&merge, accused.iter().flatten())?;
        let everywhere = merge.circumstances(operation)?;
        let whole = survey.shapes.iter().fold(everywhere, |all, it| all | *it);
        let shape = |path: &Option<BString>| {
            path.as_ref().and_then(|it| survey.shape_at(it)).map_or(whole, |it| it | everywhere)
        };
        Ok(accused.iter().map(shape).collect())
    }

    fn circumstances(&self, operation: Option<Operation>) -> Result<Shape> {
        let (bases, is) = (self.ancestry.bases.len(), |it| operation == Some(it));
        let directory_renames = self.options.directory_renames;
        Ok(Shape::of([
            (InCheckout, operation.is_some()),
            (CherryPick, is(Operation::CherryPick)),
            (Revert, is(Operation::Revert)),
            (Rebase, is(Operation::Rebase)),
            (StashPop, is(Operation::StashPop)),
            (SeveralBases, bases > 1),
            (Unrelated, bases == 0),
            (Settings, self.options != MergeOptions { directory_renames, ..Default::default() }),
            (Attributes, !attributes::in_effect(self.store, self.trees)?.is_empty()),
        ]))
    }
}

/// What a refusal or an abort leaves behind may lie far from what made it go wrong.
fn accused_path(reason: &Reason) -> Option<BString> {
    match reason {
        Reason::Flaw { kind, .. } if matches!(kind.code, RefusalChanged | AbortChanged) => None,
        _ => path::unquote(reason.path()?.as_bytes()),
    }
}

impl Survey {
    fn of<'a>(merge: &Merge, accused: impl Iterator<Item = &'a BString>) -> Result<Self> {
        let (store, ancestry, mut survey) = (merge.store, merge.ancestry, Self::default());
        let trees = [&merge.trees[..], &ancestry.rival_trees, &ancestry.older_trees].concat();
        let mut versions = Versions::new();
        for (path, base, entries) in
            ancestry.tree.differences_and(store, &trees, accused.cloned())?
        {
            let (sides, of_bases) = ([entries[0], entries[1]], &entries[2..]);
            let older =
                Vec::from_iter(base.entry().iter().chain(of_bases.iter().flatten()).copied());
            let files = Vec::from_iter(sides.iter().flatten().chain(&older).copied());
            if files.is_empty() {
                continue;
            }
            let doubt = ancestry.uncertain.get(&path).copied().unwrap_or_default();
            let history = Shape::of([
                (BasesConflict, base.is_disputed() || doubt.displaced),
                (BasesDiffer, of_bases.windows(2).any(|it| it[0] != it[1])),
                (Renamed, doubt.renamed),
            ]);
            survey.note(
                &path,
                history | collision(base, sides) | content::of_versions(store, &files)?,
            );
            versions.insert(path, AtPath { base, sides, older });
        }
        survey.follow_renames(merge, &versions)?;
        if let Some(task) = merge.task {
            survey.add_unsaved(merge, task)?;
            survey.add_picks(merge, task)?;
        }
        for inner in Vec::from_iter(survey.places.keys().cloned()) {
            for outer in path::ancestors(&inner) {
                if survey.places.contains_key(outer) {
                    survey.tie([outer, &inner], FileAndDirectory.into());
                }
            }
        }
        for (path, _) in
            versions.iter().filter(|(_, it)| BaseVersion::Settled(it.sides[1]) != it.base)
        {
            let is_unsaved =
                survey.shape_at(path).is_some_and(|it| Shape::from(Unsaved).is_within(it));
            survey.note(path, Shape::of([(InTheWay, is_unsaved)]));
        }
        Ok(survey)
    }

    fn follow_renames(&mut self, merge: &Merge, versions: &Versions) -> Result<()> {
        let renames = [0, 1].map(|side| moves::renames(merge.store, versions, side));
        let [ours, theirs] = renames;
        let renames = [ours?, theirs?];
        for (side, own) in renames.iter().enumerate() {
            for &[old, new] in own {
                let [before, after] = [old, new].map(|it| &versions[it]);
                let newer = [before.sides[1 - side], after.sides[side]].into_iter().flatten();
                let file = Vec::from_iter(before.older.iter().copied().chain(newer));
                let is_shared = renames[1 - side].binary_search_by_key(&old, |it| it[0]).is_ok();
                let how = Shape::of([
                    (RenamedByBoth, is_shared),
                    (RenamedOntoAdd, after.sides[1 - side].is_some()),
                ]);
                self.tie([old, new], how | Renamed | content::of_modes(&file));
            }
            for [file, place] in
                moves::carried(merge.store, versions, (side, merge.trees[side]), own)?
            {
                let is_blocked = is_blocked(merge.store, merge.trees[side], &place)?;
                let how = Shape::of([(DirectoryRenamed, true), (FileAndDirectory, is_blocked)]);
                self.tie([&file, &place], how | Renamed);
            }
        }
        Ok(())
    }

    fn add_unsaved(&mut self, merge: &Merge, Task { start, .. }: &Task) -> Result<()> {
        let trees = [merge.store.commit(start.head)?.tree, start.index, start.files];
        for at in merge.store.differences(&trees)? {
            let [saved, staged] = [at.entries[0], at.entries[1]];
            let work = Shape::of([
                (Staged, staged != saved),
                (Untracked, staged.is_none() && at.entries[2].is_some()),
            ]);
            let files = Vec::from_iter(at.entries.into_iter().flatten());
            self.note(&at.path, work | Unsaved | content::of_versions(merge.store, &files)?);
        }
        Ok(())
    }

    /// A rebase meets files that are in neither of its ends.
    fn add_picks(&mut self, merge: &Merge, task: &Task) -> Result<()> {
        for pick in task.picks.iter().filter(|_| task.picks.len() > 1) {
            let step = merge.store.trees_of(task.step(merge.store, *pick)?)?;
            for at in merge.store.differences(&step)? {
                let files = Vec::from_iter(at.entries.into_iter().flatten());
                self.note(&at.path, content::of_modes(&files));
            }
        }
        Ok(())
    }

    /// Also for `PATH~LABEL`, under which an engine puts a file that has to make way.
    fn shape_at(&mut self, path: &[u8]) -> Option<Shape> {
        let homes = path.rfind_iter("~").map(|tilde| &path[..tilde]);
        let place =
            *[path].into_iter().chain(homes).find_map(|it| self.places.get(it.as_bstr()))?;
        let leader = self.leader(place);
        Some(self.shapes[leader])
    }

    /// Returns the leader of the path's group.
    fn note(&mut self, path: &[u8], shape: Shape) -> usize {
        let place = *self.places.entry(path.into()).or_insert_with(|| {
            self.leaders.push(self.leaders.len());
            self.shapes.push(content::of_name(path));
            self.leaders.len() - 1
        });
        let leader = self.leader(place);
        self.shapes[leader] |= shape;
        leader
    }

    fn tie(&mut self, [one, other]: [&[u8]; 2], shape: Shape) {
        let follower = self.note(one, shape);
        self.leaders[follower] = self.note(other, self.shapes[follower]);
    }

    fn leader(&mut self, mut place: usize) -> usize {
        while self.leaders[place] != place {
            self.leaders[place] = self.leaders[self.leaders[place]];
            place = self.leaders[place];
        }
        place
    }
}

/// How the sides meet, if both changed the path.
fn collision(base: BaseVersion, sides: [Option<Entry>; 2]) -> Shape {
    let is_by_both = base.is_disputed() || !sides.contains(&base.entry());
    let present = sides.iter().flatten().count();
    Shape::of([
        (DeletedAndChanged, is_by_both && present == 1),
        (AddedByBoth, is_by_both && present == 2 && base.is_absent()),
        (EditedByBoth, is_by_both && present == 2 && !base.is_absent()),
    ])
}

/// Whether the tree has a directory at `place`, or a file above it.
fn is_blocked(store: &Store, tree: ObjectId, place: &[u8]) -> Result<bool> {
    let above =
        Result::<Vec<_>>::from_iter(path::ancestors(place).map(|it| store.entry(tree, it)))?;
    Ok(above.iter().any(Option::is_some) || store.has_directory(tree, place)?)
}
