//! An engine at one version, as rows and known bugs name it.

use std::borrow::Cow;
use std::fmt;

use mergeproof_core::Identity;
use serde::Deserialize;

/// An engine at one version. It displays as [`Identity::label`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Release<'a> {
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    #[serde(borrow)]
    pub version: Cow<'a, str>,
}

impl<'a> Release<'a> {
    /// The release of the engine `name` that `label` stands for. Either part may hold an `@`.
    pub fn from_label(label: &'a str, name: &'a str) -> Option<Self> {
        let rest = label.strip_prefix(name)?;
        let version = if rest.is_empty() { rest } else { rest.strip_prefix('@')? };
        Some(Self { name: name.into(), version: version.into() })
    }

    pub(super) fn numbers(&self) -> Vec<u64> {
        numbers(&self.version)
    }

    pub fn owned(&self) -> Release<'static> {
        Release { name: self.name.to_string().into(), version: self.version.to_string().into() }
    }
}

/// The numbers of a version, which order releases.
pub(super) fn numbers(version: &str) -> Vec<u64> {
    version.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect()
}

impl<'a> From<&'a Identity> for Release<'a> {
    fn from(engine: &'a Identity) -> Self {
        Self { name: (&engine.name).into(), version: (&engine.version).into() }
    }
}

impl fmt::Display for Release<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&Identity::new(&self.name, &self.version).label())
    }
}
