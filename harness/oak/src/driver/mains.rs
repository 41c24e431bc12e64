//! One import for the mains of many cases, which costs little more than the import of one.
//!
//! Each case copies the server's repository and forces main back to its own commit. Clients only
//! ever ask for what that commit reaches.

use std::collections::HashMap;

use mergeproof_core::ObjectId;

use super::cli::Log;
use super::clone_cache::Prepared;
use super::remote::Remote;

/// More would make each case's copy cost more than the import saves.
pub(super) const MOST_MAINS: usize = 24;
pub(super) struct ImportedMains {
    pub repository: Prepared,
    /// The body of the push that makes each commit main's head.
    pub rewinds: HashMap<ObjectId, serde_json::Value>,
}

impl ImportedMains {
    /// Creates a case's repository with `main` as its main, if that was imported.
    pub fn provide(
        &self,
        remote: &Remote,
        log: &Log,
        main: ObjectId,
    ) -> Option<mergeproof_core::Result<()>> {
        let rewind = self.rewinds.get(&main)?;
        let copied = self.repository.copy_to(&remote.folder(), log);
        Some(copied.and_then(|()| remote.push(rewind)))
    }
}
