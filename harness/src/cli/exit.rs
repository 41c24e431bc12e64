//! The exit code of a command that judges rows.

use mergeproof_core::{Error, Result};
use mergeproof_host::command::Exit;

use crate::report::summary::{Allowed, Summary};

/// A wrong row is an answer even where others are missing.
pub fn of_summary(summary: &Summary, allowed: Allowed) -> Result<Exit> {
    match summary.inconclusive() {
        Some(why) if !summary.has_wrong_rows(allowed.known_bugs) => Err(Error::Refused(why)),
        _ => Ok(Exit::wrong_if(summary.failed(allowed))),
    }
}
