//! Which cases an engine can be asked at all.

use super::Fixture;
use crate::Result;
use crate::engine::Capabilities;
use crate::model::{Case, HashKind, Mode, Store};

/// The reason why the case is beyond the engine, if it is.
pub fn unsupported(
    can: Capabilities,
    case: &Case,
    fixture: &Fixture,
    store: &Store,
) -> Result<Option<&'static str>> {
    let script = case.script.as_ref();
    let as_graph = !(can.scripts && script.is_some());
    let bases = fixture.ancestry.bases.len();
    let has_gitlinks = || {
        let trees = [fixture.ancestry.tree, fixture.trees[0], fixture.trees[1]];
        let differences = store.differences(&trees)?;
        let mut entries = differences.iter().flat_map(|at| &at.entries).flatten();
        Ok::<_, crate::Error>(
            entries.any(|entry| entry.mode == Mode::Gitlink && !entry.id.is_null()),
        )
    };
    Ok(if !can.scripts && script.is_some_and(|script| script.needs_server()) {
        Some("needs_a_server")
    } else if !can.sha256 && store.hash() != HashKind::Sha1 {
        Some("sha256")
    } else if !can.several_merge_bases && as_graph && bases > 1 {
        Some("several_merge_bases")
    } else if !can.unrelated_histories && as_graph && bases == 0 {
        Some("unrelated_histories")
    } else if !can.gitlinks && has_gitlinks()? {
        Some("gitlinks")
    } else {
        None
    })
}
