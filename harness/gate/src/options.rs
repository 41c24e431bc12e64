//! What a caller says about a review.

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
