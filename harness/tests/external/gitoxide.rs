//! gitoxide's real archives: the groups they give, and our oracle against the Git they recorded.

mod recordings;

use std::path::{Path, PathBuf};

use libtest_mimic::Trial;
use mergeproof::internals::source::gitoxide::{GROUPS, cases_in};
use mergeproof_host::files;
use mergeproof_host::oracle::Git;
use tempfile::TempDir;

use crate::support::{finish, mergeproof};
use crate::{needing, shared};

pub fn trials() -> Vec<Trial> {
    let newer = files::cache_dir().unwrap_or_default().join("tools/git-new/bin/git");
    let gits = [("path", "git".into()), ("system", "/usr/bin/git".into()), ("newer", newer)];
    let oracles = gits.map(|(name, bin): (_, PathBuf)| {
        let git = which::which(&bin).map_err(|_| format!("{} is absent", bin.display()));
        needing(
            &format!("gitoxide::{name}_git_gives_the_recorded_results"),
            shared("gitoxide").and_then(|archives| Ok((archives, git?))),
            |(archives, bin)| {
                let git = Git::locate(Some(&bin)).unwrap();
                recordings::check(&git, &archives, synced(&archives).path());
            },
        )
    });
    let groups = needing("gitoxide::pinned_groups_are_whole", shared("gitoxide"), groups_are_whole);
    oracles.into_iter().chain([groups]).collect()
}

fn synced(archives: &Path) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut sync = mergeproof(folder.path());
    sync.env("MERGEPROOF_GITOXIDE", ".").args(["vendor", "sync", "--from"]).arg(archives);
    finish(&mut sync).exits(0).says("verified");
    folder
}

fn groups_are_whole(archives: PathBuf) {
    let folder = synced(&archives);
    let groups = GROUPS.map(|group| cases_in(folder.path(), group).unwrap());
    let rows = groups.each_ref().map(|cases| cases.iter().flat_map(|c| &c.directions).count());
    assert_eq!(rows, [101, 420, 64]);
    for case in groups.iter().flatten() {
        let upstream = case.upstream.as_ref().unwrap();
        assert!(!upstream.unpinned && upstream.commit.is_some(), "{}", case.id);
    }
    for id in [
        "gix-tree/remove-executable-mode",
        "gix-tree/simple/fast-forward",
        "gix-cartesian/matrix-submodule/keep--keep",
        "gix-text/complex/conflict-without-LF",
    ] {
        assert!(groups.iter().flatten().any(|case| case.id == id), "{id}");
    }
}
