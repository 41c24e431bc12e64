//! Which faults that no known bug explains are likely to have one cause.
//!
//! A fault in a rich shape is put down to the plainest shape within it that shows the same kind of
//! fault. Those that then agree in their most telling trait are one cause.

use std::collections::BTreeMap;

use mergeproof_judge::{FlawCode, Reason, Shape};

use super::signature;

/// A fault without its particulars.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sign {
    pub kind: String,
    /// `None` for an error, whose words say where the engine failed.
    family: Option<FlawCode>,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Flaw { family: FlawCode, telling: Shape },
    Error(String),
}

/// For each kind of fault, the shapes that have no other within them.
#[derive(Default)]
pub struct Causes(BTreeMap<String, Vec<Shape>>);

impl Sign {
    pub fn new(reason: &Reason, shape: Shape) -> Self {
        use FlawCode::*;
        let kind = signature::kind(reason);
        let family = match reason {
            Reason::Flaw { kind, .. } => Some(match kind.code {
                UncommittedWorkLost | RefusalChanged | AbortChanged | BrokenHistory | NotATree => {
                    kind.code
                }
                // One slip in a merge drops a line here and makes one up there.
                _ => LostChange,
            }),
            Reason::Expectation { .. } => Some(LostChange),
            _ => None,
        };
        Self { kind, family, shape }
    }

    /// For what is told apart by its words alone.
    pub fn of_words(kind: String) -> Self {
        Self { kind, family: None, shape: Shape::default() }
    }
}

impl Causes {
    pub fn add(&mut self, sign: &Sign) {
        let least = self.0.entry(sign.kind.clone()).or_default();
        if !least.iter().any(|it| it.is_within(sign.shape)) {
            least.retain(|it| !sign.shape.is_within(*it));
            least.push(sign.shape);
        }
    }

    /// The cause of a sign that was added, and the plainest shape that shows it.
    pub fn of(&self, sign: &Sign) -> (Cause, Shape) {
        let within = self.0[&sign.kind].iter().copied().filter(|it| it.is_within(sign.shape));
        let plainest = within.min_by_key(|it| (it.names().count(), *it)).expect("it was added");
        let cause = match sign.family {
            Some(family) => Cause::Flaw { family, telling: plainest.most_telling() },
            None => Cause::Error(sign.kind.clone()),
        };
        (cause, plainest)
    }
}

/// Kinds of fault and what their shapes share, in words.
pub fn title<'a>(kinds: impl IntoIterator<Item = &'a str>, shape: Shape) -> String {
    let kinds = Vec::from_iter(kinds).join(" + ");
    if shape == Shape::default() { kinds } else { format!("{kinds} ({shape})") }
}
