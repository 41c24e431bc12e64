//! What a caller says about a review.

use mergeproof_core::ObjectId;

/// What the repository itself does not say.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The pull request's title.
    pub title: String,
    /// The pull request's description.
    pub body: String,
    /// Whether declarations count.
    pub messages: Messages,
    /// How many changes to each file to search, however old. By default age decides.
    pub history_window: Option<usize>,
    /// The points at which a finding blocks, if not the usual.
    pub bar: Option<i32>,
    /// Whether every finding blocks.
    pub strict: bool,
    /// The head that the branch had before it was rewritten.
    pub before: Option<ObjectId>,
}

/// Whether what people wrote about a change may excuse it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Messages {
    /// It may.
    #[default]
    Heeded,
    /// It may not.
    Ignored,
}
