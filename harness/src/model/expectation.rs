use std::collections::BTreeSet;

use bstr::BString;

/// What a scenario says about a result. Whatever it leaves out is free.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Expectation {
    pub label: Option<String>,
    pub clean: Option<bool>,
    /// Exactly the conflicted paths.
    pub conflicts: Option<BTreeSet<BString>>,
    /// Exactly the paths of the result.
    pub paths: Option<BTreeSet<BString>>,
    pub present: Vec<BString>,
    pub absent: Vec<BString>,
    pub executable: Vec<BString>,
    pub content: Vec<(BString, BString)>,
    pub contains: Vec<(BString, BString)>,
    pub lacks: Vec<(BString, BString)>,
}

/// What the Git releases from `since` up to, but not including, `before` do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GitExpectation {
    pub since: Option<GitVersion>,
    pub before: Option<GitVersion>,
    /// These releases may die on the merge, so the engine is judged by the laws alone.
    pub may_abort: bool,
    pub result: Expectation,
}

impl GitExpectation {
    pub fn applies_to(&self, version: GitVersion) -> bool {
        self.since.is_none_or(|since| since <= version)
            && self.before.is_none_or(|before| version < before)
    }
}

/// Major and minor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GitVersion(pub u32, pub u32);

impl GitVersion {
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split('.').map(|number| number.parse().ok());
        Some(Self(numbers.next()??, numbers.next()??))
    }
}
