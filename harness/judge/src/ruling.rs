//! What one law says of one file.

use mergeproof_core::Result;

use crate::allowance::Rule;
use crate::finding::Flaw;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ruling {
    /// With the leniencies that this takes.
    Holds(Vec<Rule>),
    /// It can be neither shown nor refuted, as where a text is too repetitive for the budget.
    Undecided,
    Broken(Vec<Flaw>),
}

impl Ruling {
    pub const STRICTLY: Self = Self::Holds(Vec::new());

    pub fn by(rule: Rule) -> Self {
        Self::Holds(vec![rule])
    }

    pub fn unless(flaw: Option<Flaw>) -> Self {
        flaw.map_or(Self::STRICTLY, Self::from)
    }

    pub fn is_broken(&self) -> bool {
        matches!(self, Self::Broken(_))
    }

    /// Both must hold.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Holds(one), Self::Holds(other)) => Self::Holds([one, other].concat()),
            (Self::Broken(one), Self::Broken(other)) => Self::Broken([one, other].concat()),
            (broken @ Self::Broken(_), _) | (_, broken @ Self::Broken(_)) => broken,
            (Self::Undecided, _) | (_, Self::Undecided) => Self::Undecided,
        }
    }

    /// Either may hold. If neither does, the flaws are the first one's.
    pub fn or(self, other: impl FnOnce() -> Result<Self>) -> Result<Self> {
        if matches!(self, Self::Holds(_)) {
            return Ok(self);
        }
        let other = other()?;
        Ok(self.or_else(|| other))
    }

    /// The same, for a law that reads no objects.
    pub fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        if matches!(self, Self::Holds(_)) {
            return self;
        }
        Some(other()).filter(|other| !other.is_broken()).unwrap_or(self)
    }
}

impl From<Flaw> for Ruling {
    fn from(flaw: Flaw) -> Self {
        Self::Broken(vec![flaw])
    }
}
