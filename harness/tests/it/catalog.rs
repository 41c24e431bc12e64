//! The embedded scenarios, and the reader of scenario files.

mod fingerprints;
mod groups;
mod reader;

use mergeproof::internals::case::{Case, GROUPS};
use mergeproof::internals::source::{Catalog, gitoxide};

fn cases(group: &str) -> Vec<Case> {
    Catalog::load(&[group.to_owned()], &[]).unwrap().cases
}

/// The cases of every group that needs no download.
fn embedded_cases() -> Vec<Case> {
    GROUPS.into_iter().filter(|group| !gitoxide::GROUPS.contains(group)).flat_map(cases).collect()
}
