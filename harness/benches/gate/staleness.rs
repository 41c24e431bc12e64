//! Makes real commits stale: a commit's change and message on a tree 1 to 10 commits old.

use std::time::Duration;

use mergeproof_core::{Changes, Commit, MergeOptions, ObjectId, ObjectKind, Repo, Result};
use mergeproof_host::oracle::{Git, Request};

pub const STALEST: usize = 10;

/// Stale forms of the first of some first-parent commits, each with its kind. They keep its author
/// and its dates, so only their content gives them away.
pub fn stale_commits(
    git: &Git,
    repo: &Repo,
    commits: &[ObjectId],
) -> Result<Vec<(&'static str, ObjectId)>> {
    let store = repo.store();
    let real = store.read(commits[0], ObjectKind::Commit)?;
    let from_author = real.windows(8).position(|it| it == b"\nauthor ").unwrap_or_default();
    let squash = |(kind, tree)| {
        let header = format!("tree {tree}\nparent {}", commits[1]);
        Ok((
            kind,
            store.write(ObjectKind::Commit, &[header.as_bytes(), &real[from_author..]].concat())?,
        ))
    };
    stale_trees(git, repo, commits)?.into_iter().map(squash).collect()
}

/// The first commit's change on the tree of one of the others, whole and for single files. The
/// commit's id makes the choices, so that they repeat.
fn stale_trees(
    git: &Git,
    repo: &Repo,
    commits: &[ObjectId],
) -> Result<Vec<(&'static str, ObjectId)>> {
    let (store, dice) = (repo.store(), commits[0].as_bytes());
    let [real, parent] = [store.commit(commits[0])?, store.commit(commits[1])?];
    let old = store.commit(commits[2 + usize::from(dice[0]) % STALEST])?;
    // As a child of the parent, the old tree merges with the real commit as a rebase would.
    let ours = store.write_commit(&Commit { parents: vec![commits[1]], ..old })?;
    repo.flush()?;
    let request = Request { ours, theirs: commits[0], options: MergeOptions::default() };
    let whole = git.merge(repo, &[request], Duration::from_secs(60)).remove(0);
    let whole = whole.ok().filter(|outcome| outcome.is_clean()).map(|outcome| outcome.tree);
    let own = store.changes(parent.tree, real.tree)?;
    let mut trees = Vec::from_iter(whole.map(|tree| ("tree", tree)));
    for (kind, from, is_own) in [("file", Some(old.tree), false), ("edited-file", whole, true)] {
        let mut stale = store.changes(real.tree, from.unwrap_or(real.tree))?;
        stale.retain(|path, _| own.contains_key(path) == is_own);
        let pick = usize::from(dice[1]) % stale.len().max(1);
        let one: Changes = stale.into_iter().skip(pick).take(1).collect();
        trees.push((kind, store.edit_tree(real.tree, &one)?));
    }
    trees.retain(|(_, tree)| *tree != real.tree);
    Ok(trees)
}
