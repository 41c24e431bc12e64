//! gitoxide's merge, with the settings that `Repository::merge_commits` has when nothing is
//! configured. Its plumbing is called on our store, so no repository is opened and no file written.

mod objects;
mod options;

use bstr::{BString, ByteSlice};
use gix::diff::blob as diff;
use gix::merge::blob::builtin_driver::text::Labels;
use gix::merge::plumbing as merge;
use gix::merge::plumbing::{blob, tree};
use gix::objs::{Data, Find, Kind, Write, WriteTo};
use gix::oid;
use gix::revision::plumbing::Graph;
use gix::worktree::stack::State;
use gix::worktree::stack::state::Attributes;
use gix::worktree::stack::state::attributes::Source;
use mergeproof_core::{Conflicts, Failure, Identity, Outcome, Trace};

use self::objects::{Objects, from_gix, hash_to_gix, to_gix, with_commit_graph};
use crate::{Capabilities, Engine, MergeInput, recipe};

pub(crate) struct Gitoxide;

impl Engine for Gitoxide {
    fn identity(&self) -> Identity {
        let version = gix::env::agent().trim_start_matches("oxide-");
        Identity {
            path_exercised: Some("gix_merge::commit".into()),
            ..Identity::new("gix", version)
        }
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            sha256: true,
            marker_size: true,
            renormalize: true,
            conflict_style: true,
            rename_settings: true,
            favor: true,
            ..Capabilities::default()
        }
    }

    fn shell_recipe(&self) -> Option<String> {
        let (version, features) = (self.identity().version, r#"["merge", "revision", "sha1"]"#);
        let dependency = format!(
            r#"gix = {{ version = "={version}", default-features = false, features = {features} }}"#
        );
        Some(recipe::cargo_run(&dependency, &[("main.rs", include_str!("../recipe/gix.rs"))]))
    }

    fn merge(&self, input: &MergeInput, _: &mut Trace) -> Result<Outcome, Failure> {
        let attributes = attribute_stack(input)?;
        with_commit_graph(input.repo, |graph| merge_commits(input, attributes, graph))
            .map_err(|error| Failure::Engine(format!("{error:#}")))
    }
}

fn merge_commits(
    input: &MergeInput,
    attributes: gix::worktree::Stack,
    graph: Option<&gix::commitgraph::Graph>,
) -> gix::Result<Outcome> {
    let objects = Objects(input.repo.store());
    let [ours, theirs] = input.labels();
    let labels = Labels {
        ancestor: None,
        current: Some(ours.as_str().into()),
        other: Some(theirs.as_str().into()),
    };
    let (mut differ, mut merger) = platforms(input, attributes);
    let mut merged = merge::commit(
        to_gix(input.ours),
        to_gix(input.theirs),
        labels,
        &mut Graph::new(&objects, graph),
        &mut differ,
        &mut merger,
        &objects,
        &mut |id| id.to_hex_with_len(7).to_string(),
        tree::Context::default(),
        options::of(input.options),
    )?
    .tree_merge;
    let tree = merged.tree.write(|tree| objects.write(tree as &dyn WriteTo))?;
    Ok(Outcome::new(from_gix(&tree), unresolved(&merged)?))
}

fn attribute_stack(input: &MergeInput) -> mergeproof_core::Result<gix::worktree::Stack> {
    let mut names = Default::default();
    let no_files: [&str; 0] = [];
    let builtin = gix::attrs::Search::new_globals(no_files, &mut Vec::new(), &mut names);
    let builtin = builtin.expect("no file is read");
    let state = State::AttributesStack(Attributes::new(builtin, None, Source::IdMapping, names));
    let files = input.attribute_files()?.into_iter().map(|(path, entry)| (path, to_gix(entry.id)));
    let case = gix::glob::pattern::Case::Sensitive;
    Ok(gix::worktree::Stack::new(input.repo.path(), state, case, Vec::new(), files.collect()))
}

fn platforms(
    input: &MergeInput,
    attributes: gix::worktree::Stack,
) -> (diff::Platform, blob::Platform) {
    let filters = gix::filter::plumbing::Pipeline::new(
        Default::default(),
        hash_to_gix(input.repo.store().hash()),
        Default::default(),
    );
    let differ = diff::Platform::new(
        diff::platform::Options { algorithm: Some(diff::Algorithm::Myers), ..Default::default() },
        diff::Pipeline::new(Default::default(), filters.clone(), Vec::new(), Default::default()),
        diff::pipeline::Mode::ToGit,
        attributes.clone(),
    );
    let merger = blob::Platform::new(
        blob::Pipeline::new(Default::default(), filters, Default::default()),
        if input.options.renormalize {
            blob::pipeline::Mode::Renormalize
        } else {
            blob::pipeline::Mode::ToGit
        },
        attributes,
        Vec::new(),
        Default::default(),
    );
    (differ, merger)
}

/// The paths that gix leaves unmerged in its index, and those of conflicts that have no stages.
fn unresolved(merged: &tree::Outcome) -> gix::Result<Conflicts> {
    let like_git = tree::TreatAsUnresolved::git();
    if !merged.has_unresolved_conflicts(like_git) {
        return Ok(Conflicts::new());
    }
    let unprotected = gix::validate::path::component::Options {
        protect_windows: false,
        protect_hfs: false,
        protect_ntfs: false,
    };
    let index = merged.index.to_index(like_git, None, &NoUnchangedFiles, unprotected)?;
    let staged = index.entries().iter().filter(|entry| entry.stage_raw() != 0);
    let mut conflicts: Conflicts = staged.map(|e| (e.path(&index).into(), Vec::new())).collect();
    for conflict in merged.conflicts.iter().filter(|conflict| conflict.is_unresolved(like_git)) {
        let (mut paths, kind) = (paths_of(conflict), kind_of(conflict));
        if paths.iter().any(|path| conflicts.contains_key(path)) {
            paths.retain(|path| conflicts.contains_key(path));
        }
        for path in paths {
            let kinds = conflicts.entry(path).or_default();
            kinds.extend((!kinds.contains(&kind)).then(|| kind.clone()));
        }
    }
    Ok(conflicts)
}

fn paths_of(conflict: &tree::Conflict) -> Vec<BString> {
    use tree::ResolutionFailure::*;
    let moved_to = match &conflict.resolution {
        Err(DirectoryRenameSplit { source_location, .. }) => return vec![source_location.clone()],
        Err(
            DirectoryRenameBlocked { original_paths, .. }
            | DirectoryRenameCollision { original_paths, .. },
        ) => return original_paths.clone(),
        Err(DistinctTypes { our_location, their_location }) => vec![our_location, their_location],
        Err(
            DirectoryRename { final_location: path, .. }
            | OursAddedTheirsAddedTypeMismatch { their_unique_location: path }
            | OursDirectoryTheirsNonDirectoryTheirsRenamed { renamed_unique_path_of_theirs: path }
            | OursModifiedTheirsDirectoryThenOursRenamed {
                renamed_unique_path_to_modified_blob: path,
            },
        ) => vec![path],
        _ => Vec::new(),
    };
    let changes = [&conflict.ours, &conflict.theirs];
    let changed = changes.into_iter().flat_map(|side| [side.location(), side.source_location()]);
    changed.chain(moved_to.iter().map(|path| path.as_bstr())).map(BString::from).collect()
}

/// The name of gix's variant, without its fields.
fn kind_of(conflict: &tree::Conflict) -> String {
    match &conflict.resolution {
        Ok(_) => "Content".to_owned(),
        Err(failure) => {
            format!("{failure:?}").chars().take_while(char::is_ascii_alphabetic).collect()
        }
    }
}

/// Shows every tree as empty, so that an index holds only the paths that the merge touched.
struct NoUnchangedFiles;

impl Find for NoUnchangedFiles {
    fn try_find<'a>(&self, id: &oid, _: &'a mut Vec<u8>) -> gix::Result<Option<Data<'a>>> {
        Ok(Some(Data::new(&[], Kind::Tree, id.kind())))
    }
}
