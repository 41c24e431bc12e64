//! The three groups.

pub const GROUPS: [&str; 3] = [Group::Tree.name(), Group::Cartesian.name(), Group::Text.name()];

#[derive(Clone, Copy)]
pub enum Group {
    Tree,
    Cartesian,
    Text,
}

impl Group {
    pub const ALL: [Self; 3] = [Self::Tree, Self::Cartesian, Self::Text];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Tree => "gix-tree",
            Self::Cartesian => "gix-cartesian",
            Self::Text => "gix-text",
        }
    }

    pub fn origin(self) -> &'static str {
        match self {
            Self::Tree => "gitoxide-tree-baseline",
            Self::Cartesian => "gitoxide-cartesian",
            Self::Text => "gitoxide-text-baseline",
        }
    }
}
