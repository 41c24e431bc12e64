//! Which cases an engine can be asked at all.

use mergeproof_core::{HashKind, Mode, Operation, Result, Store};
use mergeproof_engines::Capabilities;

use super::Fixture;
use crate::case::Case;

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
    let changes_gitlinks = || {
        let trees =
            case.operation.map_or(Ok(fixture.trees.into()), |_| fixture.task.trees(store, &[]))?;
        let differences = fixture.ancestry.tree.differences(store, &trees)?.into_iter();
        let mut entries = differences
            .flat_map(|(_, base, sides)| sides.into_iter().chain([base.entry()]))
            .flatten();
        Ok::<_, mergeproof_core::Error>(entries.any(|entry| entry.mode == Mode::Gitlink))
    };
    let holds_gitlinks = || {
        store.files(fixture.trees[0]).map(|files| files.values().any(|it| it.mode == Mode::Gitlink))
    };
    let options = case.options;
    let tunes_renames =
        options.renames.is_some() || options.rename_limit.or(options.rename_threshold).is_some();
    let settings = [
        ("renormalize", can.renormalize, options.renormalize),
        ("conflict_style", can.conflict_style, options.conflict_style.is_some()),
        ("rename_settings", can.rename_settings, tunes_renames),
        ("favor", can.favor, options.favor.is_some()),
        ("whitespace", can.whitespace, options.whitespace.is_some()),
    ];
    let (task, in_checkout) = (&fixture.task, case.operation.is_some() || can.needs_checkout);
    Ok(if in_checkout && let Some(name) = can.lacks(task.operation) {
        Some(name)
    } else if in_checkout && !can.index && task.start.index != store.commit(task.start.head)?.tree {
        Some("index")
    } else if in_checkout && fixture.merge(store).converts_files()? {
        Some("checkout_converts_files")
    } else if let Some((name, ..)) = settings.into_iter().find(|(_, can, is_set)| *is_set && !can) {
        Some(name)
    } else if fixture.needs_filter {
        Some("needs_a_filter")
    } else if !can.scripts && script.is_some_and(|script| script.needs_server()) {
        Some("needs_a_server")
    } else if !can.sha256 && store.hash() != HashKind::Sha1 {
        Some("sha256")
    } else if !can.several_merge_bases && as_graph && bases > 1 {
        Some("several_merge_bases")
    } else if !can.unrelated_histories && as_graph && bases == 0 {
        Some("unrelated_histories")
    } else if !can.gitlinks && (changes_gitlinks()? || holds_gitlinks()?) {
        Some("gitlinks")
    // A pop leaves its changes on disk, where a gitlink cannot be seen.
    } else if task.operation == Operation::StashPop && changes_gitlinks()? {
        Some("stash_of_a_gitlink")
    } else {
        None
    })
}
