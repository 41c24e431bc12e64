//! Oak's two ways to merge.

use std::path::Path;

use mergeproof_host::shell_word;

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

    /// What [`Engine::shell_recipe`](mergeproof_engines::Engine::shell_recipe) asks for.
    pub fn recipe(self, bin: &Path) -> String {
        let command = match self {
            Self::Client => "pull",
            Self::Server => "merge",
        };
        let recipe = include_str!("recipe.sh").replace("@COMMAND@", command);
        format!("program={}\n{recipe}", shell_word(&bin.to_string_lossy()))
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
