//! What a case is like where its result is wrong. It is read from the inputs alone, and tells two
//! causes with one symptom apart.

mod content;
mod moves;
mod survey;

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! traits {
    ($($variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy)]
        enum Trait { $($variant,)* }
        const NAMES: &[&str] = &[$($name,)*];
    };
}

// The earlier, the more likely it is to be what an engine fails over. Stored files hold the names.
traits! {
    Untracked "untracked",
    Staged "staged",
    InTheWay "in_the_way",
    Unsaved "unsaved",
    Settings "settings",
    Attributes "attributes",
    BasesConflict "bases_conflict",
    BasesDiffer "bases_differ",
    SeveralBases "several_bases",
    Unrelated "unrelated",
    DirectoryRenamed "directory_renamed",
    FileAndDirectory "file_and_directory",
    StashPop "stash_pop",
    Rebase "rebase",
    Revert "revert",
    CherryPick "cherry_pick",
    InCheckout "in_checkout",
    RenamedOntoAdd "renamed_onto_add",
    RenamedByBoth "renamed_by_both",
    Gitlink "gitlink",
    Symlink "symlink",
    TypeChanged "type_changed",
    Binary "binary",
    NotUtf8 "not_utf8",
    OddBreak "odd_break",
    Crlf "crlf",
    Bom "bom",
    Markers "markers",
    OddName "odd_name",
    ModeChanged "mode_changed",
    NoFinalNewline "no_final_newline",
    Empty "empty",
    Json "json",
    Yaml "yaml",
    Toml "toml",
    Code "code",
    Renamed "renamed",
    DeletedAndChanged "deleted_and_changed",
    AddedByBoth "added_by_both",
    EditedByBoth "edited_by_both",
}

/// A set of traits, written as their names with spaces between.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(try_from = "String", into = "String")]
pub struct Shape(#[schemars(with = "String")] u64);

impl Shape {
    /// Whether `other` has all of its traits.
    pub fn is_within(self, other: Self) -> bool {
        self & other == self
    }

    /// Its traits, the most telling first.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let has =
            move |(at, name): (usize, &&'static str)| (self.0 >> at & 1 == 1).then_some(*name);
        NAMES.iter().enumerate().filter_map(has)
    }

    /// Just the first of them.
    pub fn most_telling(self) -> Self {
        Self(self.0 & self.0.wrapping_neg())
    }

    fn of(traits: impl IntoIterator<Item = (Trait, bool)>) -> Self {
        traits.into_iter().filter(|it| it.1).fold(Self::default(), |all, (one, _)| all | one)
    }
}

impl From<Trait> for Shape {
    fn from(one: Trait) -> Self {
        Self(1 << one as u8)
    }
}

impl<T: Into<Self>> BitOr<T> for Shape {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<T: Into<Self>> BitOrAssign<T> for Shape {
    fn bitor_assign(&mut self, other: T) {
        *self = *self | other;
    }
}

impl BitAnd for Shape {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&Vec::from_iter(self.names()).join(" "))
    }
}

impl FromStr for Shape {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split_whitespace().try_fold(Self::default(), |all, name| {
            let at = NAMES.iter().position(|known| *known == name);
            let unknown = || format!("{name:?} is no trait; choose from {}", NAMES.join(", "));
            Ok(all | Self(1 << at.ok_or_else(unknown)?))
        })
    }
}

impl TryFrom<String> for Shape {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shape> for String {
    fn from(shape: Shape) -> Self {
        shape.to_string()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(mergeproof_core::seeded(128))]

        #[test]
        fn a_shape_reads_as_it_was_written_in_any_order(bits in 0..1u64 << NAMES.len()) {
            let mut names = Vec::from_iter(Shape(bits).names());
            prop_assert_eq!(Shape(bits).to_string().parse(), Ok(Shape(bits)));
            names.reverse();
            prop_assert_eq!(names.join("  ").parse(), Ok(Shape(bits)));
            prop_assert!((names.join(" ") + " rename").parse::<Shape>().is_err());
        }
    }
}
