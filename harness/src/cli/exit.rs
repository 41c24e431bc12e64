//! The exit code of a command that judges rows.

use mergeproof_core::{Error, Result};
use mergeproof_host::command::Exit;

use crate::report::summary::Summary;

/// A wrong row is an answer even where others are missing.
pub fn of_summary(summary: &Summary, allow_known_bugs: bool) -> Result<Exit> {
    match summary.inconclusive() {
        Some(why) if !summary.has_wrong_rows(allow_known_bugs) => Err(Error::Refused(why)),
        _ => Ok(Exit::wrong_if(summary.failed(allow_known_bugs))),
    }
}
