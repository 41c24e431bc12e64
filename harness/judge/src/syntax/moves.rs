//! Lets one side's edits follow code that the other side moved to another parent.
//!
//! Where the mover has the edited node as often as the base, and the editor has it no more or it
//! was the only one, the edit is made there and in the base. It is then no longer a change, and the
//! move is one like any other.

use std::rc::Rc;

use foldhash::HashMap;

use super::merging::Versions;
use super::node::{Node, Tree};
use super::pairing::{Pairing, Zeal};
use crate::finding::Side;

/// What takes the place of a node, by its hash.
type Replacements = HashMap<u64, Option<Tree>>;

/// The inputs with the edits of one side carried, of the other, and of both.
pub fn followed(inputs: &Versions) -> impl Iterator<Item = Versions> {
    let movers: [&[Side]; 3] = [&[Side::Ours], &[Side::Theirs], &Side::BOTH];
    movers.into_iter().filter_map(|movers| {
        movers.iter().try_fold(inputs.clone(), |inputs, mover| carried(inputs, *mover))
    })
}

fn carried(mut inputs: Versions, mover: Side) -> Option<Versions> {
    let (base, editor) = (inputs.base.as_ref()?, &inputs.sides[mover.other().index()]);
    let counts = [base, &inputs.sides[mover.index()], editor].map(|tree| {
        let mut counts = HashMap::default();
        tree.descendants().for_each(|node| *counts.entry(node.hash).or_default() += 1);
        counts
    });
    let mut found = Replacements::default();
    collect(base, editor, &counts, &mut found);
    if found.is_empty() {
        return None;
    }
    inputs.sides[mover.index()] = replaced(&inputs.sides[mover.index()], &found)?;
    Some(Versions { base: replaced(base, &found), ..inputs })
}

/// `counts` has how often the base, the mover and the editor have each node.
fn collect(old: &Node, new: &Node, counts: &[HashMap<u64, usize>; 3], found: &mut Replacements) {
    let (olds, news) = (old.parts(), new.parts());
    for (old, at) in olds.iter().zip(Pairing::new(&olds, &news, Zeal::Eager).in_side) {
        let [in_base, in_mover, in_editor] = counts.each_ref().map(|it| it.get(&old.hash));
        let is_only_one = in_base == Some(&1);
        let is_intact =
            in_base == in_mover && (is_only_one || !old.is_leaf() && in_editor.is_none());
        match at.map(|at| news[at]) {
            Some(new) if new.hash == old.hash => {}
            Some(new) if is_intact => _ = found.entry(old.hash).or_insert(Some(new.clone())),
            Some(new) => collect(old, new, counts, found),
            None if is_intact && is_only_one && !old.is_leaf() && in_editor.is_none() => {
                _ = found.insert(old.hash, None)
            }
            None => {}
        }
    }
}

fn replaced(tree: &Tree, by: &Replacements) -> Option<Tree> {
    match by.get(&tree.hash) {
        Some(replacement) => replacement.clone(),
        None if tree.is_leaf() => Some(tree.clone()),
        None => {
            let children = tree.children().iter().filter_map(|child| replaced(child, by));
            Some(Rc::new(tree.with_children(children.collect())))
        }
    }
}
