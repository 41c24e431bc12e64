//! Oak's two ways to merge.

/// Which of Oak's two merge implementations is measured.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Merger {
    /// `oak pull`.
    Client,
    /// The squash merge of `oak serve`.
    Server,
}

impl Merger {
    /// Both.
    pub const ALL: [Self; 2] = [Self::Client, Self::Server];

    /// A POSIX shell script that shows the merge of `theirs` into `ours` in `repo.git`, with only
    /// Git and this release of Oak.
    pub fn script(self, version: &str) -> String {
        let command = match self {
            Self::Client => "pull",
            Self::Server => "merge",
        };
        include_str!("recipe.sh").replace("@VERSION@", version).replace("@COMMAND@", command)
    }

    /// The engine's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Client => "oak",
            Self::Server => "oak-hosted",
        }
    }

    /// For the row's `engine.path_exercised`.
    pub fn path_exercised(self) -> &'static str {
        match self {
            Self::Client => "oak-pull-parent-sync",
            Self::Server => "oak-server-squash-merge",
        }
    }
}
