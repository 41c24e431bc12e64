//! Names what is wrong with a tree that is no merge.

use foldhash::HashMap;

use super::merging::{Checker, Versions};
use super::node::{Node, Role};
use super::tokens::is_word;
use crate::finding::{Flaw, Side};

pub fn of(inputs: &Versions, result: &Node) -> Flaw {
    let is_just = |side: &Side| inputs.sides[side.index()].hash == result.hash;
    if let Some(winner) = Side::BOTH.into_iter().find(is_just) {
        let lost_alone = inputs.settled().is_some();
        return if lost_alone { Flaw::EditLost } else { Flaw::SilentPick }(winner.other());
    }
    miscounted(inputs, result).unwrap_or_else(|| {
        let checker = Checker::new(None);
        checker.merges(inputs, result);
        match checker.met_rewrites.get() {
            true => Flaw::BothRewritesKept,
            false => Flaw::Misplaced,
        }
    })
}

/// Both sides' changes to the count of each token add up, but for those that both made.
fn miscounted(inputs: &Versions, result: &Node) -> Option<Flaw> {
    let trees =
        [inputs.base.as_deref(), Some(&inputs.sides[0]), Some(&inputs.sides[1]), Some(result)];
    let mut counts: HashMap<&[u8], [isize; 4]> = HashMap::default();
    for (at, tree) in trees.into_iter().enumerate() {
        let nodes = tree.into_iter().flat_map(Node::descendants);
        for leaf in nodes.filter(|it| it.is_leaf() && it.role != Role::Separator) {
            leaf.tokens().into_iter().for_each(|token| counts.entry(token).or_default()[at] += 1);
        }
    }
    let flaws = counts.into_iter().filter_map(|(token, [base, ours, theirs, found])| {
        let sum = ours + theirs - base;
        let flaw = match found {
            _ if found < sum - (ours.min(theirs) - base).max(0) => Flaw::LineDropped,
            _ if found <= sum + (base - ours.max(theirs)).max(0) => return None,
            _ if base + ours + theirs == 0 => Flaw::LineInvented,
            _ if ours.min(theirs) < base => Flaw::LineResurrected,
            _ => Flaw::LineDoubled,
        };
        Some((!is_word(token), flaw(token.into())))
    });
    flaws.min().map(|(_, flaw)| flaw)
}
