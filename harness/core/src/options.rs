//! The settings that a case gives every engine.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;

use serde::de::value::StrDeserializer;
use serde::{Deserialize, Serialize};

/// Below this, the judge takes no two files for one.
const RENAME_THRESHOLDS: RangeInclusive<u32> = 20..=100;
const KEYS: &str = "merge.conflictStyle, merge.directoryRenames, merge.favor, merge.renameLimit, \
    merge.renames, merge.renameThreshold, merge.renormalize and merge.whitespace";

/// The settings of one merge. By default they are Git's.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(default)]
pub struct MergeOptions {
    /// What happens to a new file in a directory that the other side renamed.
    pub directory_renames: DirectoryRenames,
    /// Line ends are made what the attributes `text` and `eol` ask, before texts are merged.
    pub renormalize: bool,
    /// How hunks are marked.
    pub conflict_style: Option<ConflictStyle>,
    /// Whether renames are looked for.
    pub renames: Option<bool>,
    /// Among more files than this, only exact renames are looked for.
    pub rename_limit: Option<u32>,
    /// How alike, in percent, a renamed file is.
    pub rename_threshold: Option<u32>,
    /// The side that wins where both changed the same lines.
    pub favor: Option<Favor>,
    /// The changes of white space that count for nothing.
    pub whitespace: Option<Whitespace>,
}

impl MergeOptions {
    /// Sets one key of a scenario's `config`. The error says what would be right.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let refuse = |wanted: &dyn fmt::Display| format!("`{key}` cannot be `{value}`: {wanted}");
        let switch = || value.parse().map_err(|_| refuse(&"write `true` or `false`"));
        let number = |range: RangeInclusive<u32>| {
            let wanted = format!("write a number from {} to {}", range.start(), range.end());
            value.parse().ok().filter(|it| range.contains(it)).ok_or_else(|| refuse(&wanted))
        };
        let word = StrDeserializer::<serde::de::value::Error>::new(value);
        let unknown = |error| refuse(&error);
        match &*key.to_ascii_lowercase() {
            "merge.conflictstyle" => {
                self.conflict_style = Some(ConflictStyle::deserialize(word).map_err(unknown)?);
            }
            "merge.directoryrenames" => {
                self.directory_renames = DirectoryRenames::deserialize(word).map_err(unknown)?;
            }
            "merge.favor" => self.favor = Some(Favor::deserialize(word).map_err(unknown)?),
            "merge.renamelimit" => self.rename_limit = Some(number(1..=1_000_000)?),
            "merge.renames" => self.renames = Some(switch()?),
            "merge.renamethreshold" => self.rename_threshold = Some(number(RENAME_THRESHOLDS)?),
            "merge.renormalize" => self.renormalize = switch()?,
            "merge.whitespace" => {
                self.whitespace = Some(Whitespace::deserialize(word).map_err(unknown)?);
            }
            _ => return Err(format!("`{key}` is not a setting; choose from {KEYS}")),
        }
        Ok(())
    }

    /// The keys that are set, as [`MergeOptions::set`] takes them. `directory_renames` always has
    /// a value, and is not among them.
    pub fn config(&self) -> BTreeMap<String, String> {
        let all = [
            ("merge.conflictStyle", self.conflict_style.map(|it| it.to_string())),
            ("merge.favor", self.favor.map(|it| it.to_string())),
            ("merge.renameLimit", self.rename_limit.map(|it| it.to_string())),
            ("merge.renames", self.renames.map(|it| it.to_string())),
            ("merge.renameThreshold", self.rename_threshold.map(|it| it.to_string())),
            ("merge.renormalize", self.renormalize.then(|| "true".to_owned())),
            ("merge.whitespace", self.whitespace.map(|it| it.to_string())),
        ];
        all.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
    }

    /// The settings that Git takes as `-X` options, and not from its configuration.
    pub fn strategy_options(&self) -> Vec<String> {
        let all = [
            self.favor.map(|it| format!("-X{it}")),
            self.whitespace.map(|it| format!("-X{it}")),
            self.rename_threshold.map(|it| format!("-Xfind-renames={it}%")),
        ];
        all.into_iter().flatten().collect()
    }
}

/// An enum that is written as its one word.
macro_rules! setting {
    ($(#[$about:meta])* $name:ident { $($(#[$meaning:meta])* $variant:ident,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "kebab-case")]
        pub enum $name {
            $($(#[$meaning])* $variant,)*
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                self.serialize(out)
            }
        }
    };
}

setting! {
    /// Git's `merge.directoryRenames`.
    #[derive(Default)]
    DirectoryRenames {
        /// It moves along, and conflicts.
        #[default]
        Conflict,
        /// It moves along.
        True,
        /// It stays.
        False,
    }
}

setting! {
    /// Git's `merge.conflictStyle`.
    ConflictStyle {
        /// A hunk has the two sides.
        Merge,
        /// It has the base too.
        Diff3,
        /// The same, without the lines that both sides start or end with.
        Zdiff3,
    }
}

setting! {
    /// Git's `-X ours` and `-X theirs`.
    Favor {
        /// Our lines win.
        Ours,
        /// Their lines win.
        Theirs,
    }
}

setting! {
    /// Git's `-X` options of these names.
    Whitespace {
        /// A CR at the end of a line.
        IgnoreCrAtEol,
        /// Any white space at the end of a line.
        IgnoreSpaceAtEol,
        /// That, and how much of it there is elsewhere.
        IgnoreSpaceChange,
        /// All of it.
        IgnoreAllSpace,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn what_is_set_is_listed_and_the_rest_is_refused(
            key in r"merge\.(conflictStyle|favor|renameLimit|renames|renameThreshold|whitespace|x)",
            value in "true|diff3|ours|ignore-all-space|0|7|70|",
        ) {
            let mut options = MergeOptions::default();
            match options.set(&key, &value) {
                Ok(()) => prop_assert_eq!(options.config(), [(key, value)].into()),
                Err(why) => prop_assert!(why.contains(&key) && options == MergeOptions::default()),
            }
        }
    }
}
