use std::collections::BTreeSet;

use bstr::BString;

/// What a scenario says about a result. Whatever it leaves out is free.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Expectation {
    /// Names it in a reason.
    pub label: Option<String>,
    /// Whether no path conflicts.
    pub clean: Option<bool>,
    /// Whether the operation is declined.
    pub refused: Option<bool>,
    /// Exactly the conflicted paths.
    pub conflicts: Option<BTreeSet<BString>>,
    /// Exactly the paths of the result.
    pub paths: Option<BTreeSet<BString>>,
    /// Paths that hold a file.
    pub present: Vec<BString>,
    /// Paths that hold none.
    pub absent: Vec<BString>,
    /// Files with the executable bit.
    pub executable: Vec<BString>,
    /// Paths, each with its whole content.
    pub content: Vec<(BString, BString)>,
    /// Paths, each with a piece of its content.
    pub contains: Vec<(BString, BString)>,
    /// Paths, each with a text that is not in it.
    pub lacks: Vec<(BString, BString)>,
}
