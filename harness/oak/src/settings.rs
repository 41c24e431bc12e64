//! Which Oak an engine's name stands for.

use std::path::PathBuf;

use mergeproof_core::{Error, Result};
use mergeproof_engines::EngineTable;
use mergeproof_host::releases::MissingRelease;

use crate::Merger;

/// How Oak is found.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The binary for a name without a version, in place of `oak` on the `PATH`.
    pub bin: Option<PathBuf>,
    /// For a name with a version.
    pub missing_release: MissingRelease,
}

impl Settings {
    /// Whether the engine of this name would use [`Settings::bin`].
    pub fn takes_bin(spec: &str) -> bool {
        Merger::ALL.iter().any(|merger| merger.name() == spec)
    }

    /// Adds `oak` and `oak-hosted`, each with and without a version.
    pub fn add_to(&self, table: &mut EngineTable) {
        for merger in Merger::ALL {
            let forms = [merger.name().to_owned(), format!("{}@VERSION", merger.name())];
            #[cfg(not(feature = "driver"))]
            forms.iter().for_each(|form| table.add_lacking(form, "http"));
            #[cfg(feature = "driver")]
            {
                let (own, missing_release) = (self.clone(), self.missing_release);
                table.add(&forms[0], move |_, context| {
                    crate::driver::open(merger, &own.find_bin()?, context)
                });
                table.add(&forms[1], move |version, context| {
                    crate::driver::open(
                        merger,
                        &crate::RELEASES.find(version, missing_release)?,
                        context,
                    )
                });
            }
        }
    }

    /// The binary for a name without a version.
    pub fn find_bin(&self) -> Result<PathBuf> {
        let wanted = self.bin.clone().unwrap_or_else(|| "oak".into());
        which::which(&wanted).map_err(|_| {
            Error::Refused(format!(
                "found no program `{}`; give its path with --oak-bin, or have a release built \
                 with --engine oak@0.109.0",
                wanted.display()
            ))
        })
    }
}
