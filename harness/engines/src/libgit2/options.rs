//! A case's settings in libgit2's terms.

use git2::{FileFavor, MergeFileOptions};
use mergeproof_core::{ConflictStyle, Failure, Favor, MergeOptions, Whitespace};

pub fn of_trees(options: MergeOptions) -> Result<git2::MergeOptions, Failure> {
    if options.whitespace == Some(Whitespace::IgnoreCrAtEol) {
        return Err(Failure::Unsupported("whitespace".into()));
    }
    let (mut own, ignores) = (git2::MergeOptions::new(), |it| options.whitespace == Some(it));
    // To libgit2, zero is the default.
    own.find_renames(options.renames != Some(false))
        .rename_threshold(options.rename_threshold.unwrap_or(0))
        .target_limit(options.rename_limit.unwrap_or(0))
        .file_favor(favor(options))
        .ignore_whitespace(ignores(Whitespace::IgnoreAllSpace))
        .ignore_whitespace_change(ignores(Whitespace::IgnoreSpaceChange))
        .ignore_whitespace_eol(ignores(Whitespace::IgnoreSpaceAtEol));
    Ok(own)
}

/// For the file that shows a conflict.
pub fn of_files(options: MergeOptions) -> MergeFileOptions {
    let (mut own, ignores) = (MergeFileOptions::new(), |it| options.whitespace == Some(it));
    own.style_diff3(options.conflict_style == Some(ConflictStyle::Diff3))
        .style_zdiff3(options.conflict_style == Some(ConflictStyle::Zdiff3))
        .ignore_whitespace(ignores(Whitespace::IgnoreAllSpace))
        .ignore_whitespace_change(ignores(Whitespace::IgnoreSpaceChange))
        .ignore_whitespace_eol(ignores(Whitespace::IgnoreSpaceAtEol));
    own
}

fn favor(options: MergeOptions) -> FileFavor {
    match options.favor {
        None => FileFavor::Normal,
        Some(Favor::Ours) => FileFavor::Ours,
        Some(Favor::Theirs) => FileFavor::Theirs,
    }
}
