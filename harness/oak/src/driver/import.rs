//! Makes the one import that the cases of a batch share.

use std::collections::{BTreeSet, HashMap};

use mergeproof_core::{Commit, Failure, ObjectId};
use mergeproof_engines::MergeInput;

use super::cli::Log;
use super::clone_cache::Prepared;
use super::limits;
use super::mains::ImportedMains;
use super::remote::MAIN;
use super::sandbox::Sandbox;
use super::server::failed;
use super::session::Session;

/// In the year 2128. Oak 0.102.1 pushes without end if the head is not the newest commit.
const CHAIN_TIME: i64 = 5_000_000_000;

/// `None` if there is nothing to import or that fails. Each case then imports its own
/// main, and so meets only a failure of its own.
pub(super) fn mains_of(sandbox: &Sandbox, inputs: &[MergeInput]) -> Option<ImportedMains> {
    let store = inputs.first()?.repo.store();
    let fits = |id: &ObjectId| {
        store.commit(*id).is_ok_and(|commit| limits::check_trees(store, &[commit.tree]).is_ok())
    };
    let plain = inputs.iter().filter(|input| input.script.is_none());
    let mains: BTreeSet<_> = plain.map(|input| input.theirs).collect();
    let mains: Vec<_> = mains.into_iter().filter(fits).collect();
    if mains.is_empty() {
        return None;
    }
    publish(&Session::new(sandbox, &inputs[0], None, &Log::default()).ok()?, &mains).ok()
}

fn publish(session: &Session, mains: &[ObjectId]) -> Result<ImportedMains, Failure> {
    let store = session.store;
    // A chain of empty commits, each with one of the mains as its second parent.
    let link = |parents, time| {
        store.write_commit(&Commit {
            tree: store.empty_tree(),
            parents,
            time,
            message: "link\n".into(),
        })
    };
    let mut chain = link(Vec::new(), CHAIN_TIME)?;
    for (main, time) in mains.iter().rev().zip(CHAIN_TIME + 1..) {
        chain = link(vec![chain, *main], time)?;
    }
    session.input.repo.flush()?;
    session.import(chain, "publisher")?.push(&session.remote.owner)?;

    let listing = session.remote.history(MAIN)?;
    let (mut link, mut rewinds) = (listing.head.as_deref(), HashMap::new());
    for main in mains {
        let [rest, Some(hash)] = link.map(|link| listing.parents(link)).unwrap_or_default() else {
            return Err(failed("it lacks a commit that was pushed").into());
        };
        if session.download(&listing, hash)? == session.tree_of(*main)? {
            rewinds.insert(*main, listing.forced_push(hash));
        }
        link = rest;
    }
    let folder = session.sandbox.program.folder();
    let repository = Prepared::keep(&session.remote.folder(), folder, session.cli.log.steps())?;
    // A server that refuses to rewind shows it here, and not in a case.
    rewinds.values().take(1).try_for_each(|push| session.remote.push(push))?;
    Ok(ImportedMains { repository, rewinds })
}
