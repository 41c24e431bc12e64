//! Whether one node is a merge of three others.

use std::cell::{Cell, RefCell};

use foldhash::HashMap;

use super::node::{Content, Node, Tree, digest};
use super::order;
use super::pairing::Zeal;
use super::parse::PLAIN_TEXT;
use super::plan::Plan;
use crate::finding::Side;
use crate::text::{Collide, merges_tokens};
use crate::three_way::trivial_merge;

/// One node in the inputs. What only one side added is the same on both, and has no base.
#[derive(Clone, Debug)]
pub struct Versions {
    pub base: Option<Tree>,
    pub sides: [Tree; 2],
}

impl Versions {
    pub fn added(node: &Tree) -> Self {
        Self { base: None, sides: [node.clone(), node.clone()] }
    }

    /// The only right result, if no more than one change was made.
    pub fn settled(&self) -> Option<u64> {
        let sides = self.sides.each_ref().map(|side| Some(side.hash));
        trivial_merge(self.base.as_ref().map(|base| base.hash), sides).flatten()
    }

    pub fn map(&self, change: impl Fn(&Node) -> Tree) -> Self {
        Self {
            base: self.base.as_deref().map(&change),
            sides: self.sides.each_ref().map(|it| change(it)),
        }
    }

    fn all(&self) -> impl Iterator<Item = &Tree> {
        self.base.iter().chain(&self.sides)
    }
}

pub struct Checker {
    /// The side for which a conflict's hunks were settled.
    pub winner: Option<Side>,
    known: RefCell<HashMap<[Option<u64>; 4], bool>>,
    /// Whether the sides were seen to rewrite the same thing.
    pub met_rewrites: Cell<bool>,
}

impl Checker {
    pub fn new(winner: Option<Side>) -> Self {
        Self { winner, known: RefCell::default(), met_rewrites: Cell::default() }
    }

    pub fn merges(&self, inputs: &Versions, result: &Node) -> bool {
        let settled = inputs.settled();
        let won = self.winner.map(|winner| inputs.sides[winner.index()].hash);
        if [settled, won].contains(&Some(result.hash)) {
            return true;
        }
        // Some of the loser's change may lie in a hunk, and some not.
        if settled.is_some() && (won.is_none() || won == settled) {
            return false;
        }
        let [ours, theirs] = inputs.sides.each_ref().map(|side| Some(side.hash));
        let question = [inputs.base.as_ref().map(|it| it.hash), ours, theirs, Some(result.hash)];
        if let Some(known) = self.known.borrow().get(&question) {
            return *known;
        }
        let answer = self.merges_children(inputs, result) || merges_as_tokens(inputs, result);
        self.known.borrow_mut().insert(question, answer);
        answer
    }

    fn merges_children(&self, inputs: &Versions, result: &Node) -> bool {
        let is_kept = |plan: &Plan| order::is_kept(self, plan, result);
        let follows = |zeal: &Zeal| {
            Plan::new(inputs, *zeal, self)
                .is_some_and(|plan| is_kept(&plan) || plan.sorting().as_ref().is_some_and(is_kept))
        };
        // A line of plain text that takes another's place is an edit, as it is to diff3.
        let is_plain = result.kind == digest(PLAIN_TEXT);
        let zeals = [Zeal::Eager, Zeal::Sparing];
        inputs.all().all(|it| it.kind == result.kind && !it.is_leaf())
            && zeals[..if is_plain { 1 } else { 2 }].iter().any(follows)
    }
}

/// For the words of a string, and for code that one side gave another shape.
fn merges_as_tokens(inputs: &Versions, result: &Node) -> bool {
    let Some(base) = &inputs.base else { return false };
    let collide = match result.content {
        Content::Text(_) if inputs.all().all(|it| it.kind == result.kind) => {
            Collide::WhenOverlapping
        }
        // Edits that meet at a bracket could land on either side of it.
        Content::Code(_) => Collide::WhenTouching,
        _ => return false,
    };
    merges_tokens(&[base, &inputs.sides[0], &inputs.sides[1], result].map(Node::tokens), collide)
}
