//! A merge to run, with where it comes from and what is expected of it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use mergeproof_core::{HashKind, MergeOptions, ObjectId, Operation, Result, Store, Unsaved};
use mergeproof_engines::Script;
use mergeproof_host::oracle::GitVersion;
use mergeproof_judge::Expectation;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Every group, in the order in which they run.
pub const GROUPS: [&str; 14] = [
    "gix-tree",
    "gix-cartesian",
    "gix-text",
    "t64xx",
    "native",
    "hosted",
    "text",
    "syntax",
    "attributes",
    "field",
    "matrix",
    "operations",
    "worktree",
    "generated",
];

/// One merge of two commits, A and B, to be run in each of its directions.
///
/// Making a case builds nothing, so listing and selecting cases is cheap.
#[derive(Clone)]
pub struct Case {
    /// The row's `scenario`. With `version`, it names one meaning for good.
    pub id: String,
    pub version: u32,
    pub group: String,
    pub origin: String,
    pub intent_note: Option<String>,
    pub upstream: Option<Upstream>,
    pub directions: Vec<Direction>,
    pub options: MergeOptions,
    /// What is done in a checkout. `None` for a plain merge of two commits.
    pub operation: Option<Operation>,
    /// Binding on every engine.
    pub expect: Option<Expectation>,
    /// What Git gives, by the versions it holds for. Other engines may validly differ.
    pub expect_of_git: Vec<GitExpectation>,
    pub script: Option<Script>,
    pub history: History,
    /// The subcommand and arguments under which the command line finds this case.
    pub found_by: Arc<[String]>,
}

impl Case {
    /// What `--only`, test names and pinned rows call one direction of the case.
    pub fn directional_id(&self, direction: Direction) -> String {
        format!("{}/{direction}", self.id)
    }

    /// The same commits under an operation, which has one direction.
    pub fn under(self, operation: Operation) -> Self {
        Self { operation: Some(operation), directions: vec![Direction::AB], ..self }
    }

    /// A case of the built-in catalog that runs in both directions and states no expectation.
    pub fn new(id: String, group: &str, origin: &str, history: History) -> Self {
        Self {
            id,
            version: 1,
            group: group.to_owned(),
            origin: origin.to_owned(),
            intent_note: None,
            upstream: None,
            directions: Direction::BOTH.to_vec(),
            options: MergeOptions::default(),
            operation: None,
            expect: None,
            expect_of_git: Vec::new(),
            script: None,
            history,
            found_by: ["run", "--groups", group].map(String::from).into(),
        }
    }
}

/// What the Git releases from `since` up to, but not including, `before` do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GitExpectation {
    pub since: Option<GitVersion>,
    pub before: Option<GitVersion>,
    /// These releases may die on the merge.
    pub may_abort: bool,
    pub result: Expectation,
}

impl GitExpectation {
    pub fn applies_to(&self, version: GitVersion) -> bool {
        self.since.is_none_or(|since| since <= version)
            && self.before.is_none_or(|before| version < before)
    }
}

/// Writes a history's objects to a store.
pub type Build = dyn Fn(&Store) -> Result<Sides> + Send + Sync;

#[derive(Clone)]
pub enum History {
    Built(Arc<Build>),
    /// Two commits in an existing `objects` directory, given as an absolute path.
    Stored {
        objects: PathBuf,
        a: ObjectId,
        b: ObjectId,
        unsaved: Option<Unsaved>,
    },
}

impl History {
    pub fn hash(&self) -> HashKind {
        match self {
            Self::Built(_) => HashKind::Sha1,
            Self::Stored { a, .. } => a.kind(),
        }
    }

    pub fn borrowed(&self) -> Option<&PathBuf> {
        match self {
            Self::Built(_) => None,
            Self::Stored { objects, .. } => Some(objects),
        }
    }

    pub fn build(&self, store: &Store) -> Result<Sides> {
        match self {
            Self::Built(build) => build(store),
            Self::Stored { a, b, unsaved, .. } => {
                Ok(Sides { unsaved: unsaved.clone(), ..Sides::new(*a, *b) })
            }
        }
    }
}

/// The two commits of a built history.
#[derive(Clone, Debug)]
pub struct Sides {
    pub a: ObjectId,
    pub b: ObjectId,
    /// Every commit that a scenario named.
    pub named: BTreeMap<String, ObjectId>,
    /// The uncommitted work on top of A.
    pub unsaved: Option<Unsaved>,
}

impl Sides {
    pub fn new(a: ObjectId, b: ObjectId) -> Self {
        Self { a, b, named: BTreeMap::new(), unsaved: None }
    }

    /// Ours, then theirs.
    pub fn toward(&self, direction: Direction) -> [ObjectId; 2] {
        match direction {
            Direction::AB => [self.a, self.b],
            Direction::BA => [self.b, self.a],
        }
    }
}

/// Which commit is ours: in `A-B`, B is merged into A.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum Direction {
    #[serde(rename = "A-B")]
    AB,
    #[serde(rename = "B-A")]
    BA,
}

impl Direction {
    pub const BOTH: [Self; 2] = [Self::AB, Self::BA];
}

impl fmt::Display for Direction {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

/// Where a case's shape comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Upstream {
    pub id: Option<String>,
    pub license: Option<String>,
    pub commit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The fixture is not the one that `UPSTREAM.json` pins.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unpinned: bool,
}
