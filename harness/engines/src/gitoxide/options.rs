//! A case's settings in gix's terms.

use gix::merge::blob::builtin_driver::{binary, text};
use gix::merge::plumbing::{commit, tree};
use mergeproof_core::{ConflictStyle, DirectoryRenames, Favor, MergeOptions};

pub fn of(options: MergeOptions) -> commit::Options {
    let directory_renames = match options.directory_renames {
        DirectoryRenames::Conflict => tree::DirectoryRenames::Conflict,
        DirectoryRenames::True => tree::DirectoryRenames::Enabled,
        DirectoryRenames::False => tree::DirectoryRenames::Disabled,
    };
    let usual = gix::diff::Rewrites::default();
    let rewrites = (options.renames != Some(false)).then(|| gix::diff::Rewrites {
        percentage: options.rename_threshold.map(|it| it as f32 / 100.0).or(usual.percentage),
        limit: options.rename_limit.map_or(usual.limit, |it| it as usize),
        ..usual
    });
    let mut tree_merge = tree::Options { directory_renames, rewrites, ..Default::default() };
    let blobs = &mut tree_merge.blob_merge;
    if let (Some(wanted), text::Conflict::Keep { style, .. }) =
        (options.conflict_style, &mut blobs.text.conflict)
    {
        *style = match wanted {
            ConflictStyle::Merge => text::ConflictStyle::Merge,
            ConflictStyle::Diff3 => text::ConflictStyle::Diff3,
            ConflictStyle::Zdiff3 => text::ConflictStyle::ZealousDiff3,
        };
    }
    if let Some(favor) = options.favor {
        (blobs.text.conflict, blobs.resolve_binary_with) = match favor {
            Favor::Ours => (text::Conflict::ResolveWithOurs, Some(binary::ResolveWith::Ours)),
            Favor::Theirs => (text::Conflict::ResolveWithTheirs, Some(binary::ResolveWith::Theirs)),
        };
        tree_merge.symlink_conflicts = blobs.resolve_binary_with;
    }
    commit::Options { allow_missing_merge_base: true, tree_merge, use_first_merge_base: false }
}
