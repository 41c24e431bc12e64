//! Where cases come from: one module for each kind of group.

mod files;
pub mod gitoxide;
mod matrix;
#[cfg(feature = "cli")]
pub mod replay;
mod selection;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use files::{scenario_files, user_cases};
use mergeproof_core::{Error, Result};
pub use selection::{Filter, Shard};

use crate::case::{Case, GROUPS};

/// The cases of a run.
#[derive(Default)]
pub struct Catalog {
    pub cases: Vec<Case>,
    /// Groups that were left out, each with the reason.
    pub skipped: Vec<(String, String)>,
}

impl Catalog {
    /// The named groups and the scenarios at `paths`; if there are neither, every group that is
    /// at hand. Builds no repository.
    pub fn load(groups: &[String], paths: &[PathBuf]) -> Result<Self> {
        if let Some(unknown) = groups.iter().find(|name| !GROUPS.contains(&name.as_str())) {
            let message = format!("unknown group `{unknown}`; choose from {}", GROUPS.join(", "));
            return Err(Error::Refused(message));
        }
        let everything = groups.is_empty() && paths.is_empty();
        let mut catalog = Self::default();
        for group in
            GROUPS.into_iter().filter(|group| everything || groups.iter().any(|g| g == group))
        {
            match cases(group) {
                Err(reason) if everything && gitoxide::GROUPS.contains(&group) => {
                    catalog.skipped.push((group.to_owned(), reason.to_string()));
                }
                cases => catalog.cases.extend(cases?),
            }
        }
        paths.iter().try_for_each(|path| catalog.add(user_cases(path)?))?;
        Ok(catalog)
    }

    /// Refuses an id that is there already.
    pub fn add(&mut self, cases: Vec<Case>) -> Result<()> {
        self.cases.extend(cases);
        let mut ids = BTreeSet::new();
        match self.cases.iter().find(|case| !ids.insert(&case.id)) {
            Some(Case { id, .. }) => Err(Error::Refused(format!(
                "two scenarios have the id `{id}`; give one its own `id`"
            ))),
            None => Ok(()),
        }
    }
}

fn cases(group: &str) -> Result<Vec<Case>> {
    match group {
        "matrix" => Ok(matrix::cases()),
        "operations" => {
            Ok([files::embedded_cases(group)?, matrix::under_each_operation()].concat())
        }
        _ if gitoxide::GROUPS.contains(&group) => gitoxide::cases(group),
        _ => files::embedded_cases(group),
    }
}
