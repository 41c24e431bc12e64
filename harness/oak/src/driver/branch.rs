//! Everything before the measured merge: main on the server, and a pushed branch in a clone.

use std::collections::{BTreeMap, HashSet};

use mergeproof_core::{Changes, Failure, ObjectId, path};
use mergeproof_engines::{Script, ScriptStep};

use super::checkout::Checkout;
use super::limits;
use super::remote::MAIN;
use super::session::{Session, during_setup};

/// A pushed branch, and whether Oak stored the scenario's tree for it.
type Prepared<'s> = (Checkout<'s>, Result<(), Failure>);

/// Brings main to theirs and the branch to ours, and fetches main. That fetch does not depend on
/// the branch's tree, so its failure counts even where Oak cannot store that tree.
pub(super) fn prepare_and_fetch<'s>(session: &'s Session) -> Result<Checkout<'s>, Failure> {
    let (checkout, stored) = build(session, session.input.ours, session.input.theirs)?;
    checkout.run(&["fetch"])?;
    stored.map(|()| checkout)
}

/// Brings the branch to `tip` and main to `main`.
pub(super) fn prepare<'s>(
    session: &'s Session,
    tip: ObjectId,
    main: ObjectId,
) -> Result<Checkout<'s>, Failure> {
    let (checkout, stored) = build(session, tip, main)?;
    stored.map(|()| checkout)
}

fn build<'s>(session: &'s Session, tip: ObjectId, main: ObjectId) -> Result<Prepared<'s>, Failure> {
    during_setup(|| match (session.input.script, session.input.bases) {
        (Some((script, named)), _) => {
            Ok((ScriptRun::act(session, script, named, [tip, main])?, Ok(())))
        }
        (None, &[fork]) => squash(session, fork, tip, main),
        (None, _) => Err(Failure::Unsupported("Oak takes only sides with one merge base".into())),
    })
}

/// Oak cannot import a branch's own history, so the branch gets one commit on top of the fork.
fn squash<'s>(
    session: &'s Session,
    fork: ObjectId,
    tip: ObjectId,
    main: ObjectId,
) -> Result<Prepared<'s>, Failure> {
    check_limits(session, fork, main, &[tip])?;
    session.publish_main(main)?;
    let tree = session.tree_of(tip)?;
    let mut checkout = session.branch(fork, tree)?;
    let stored = session.push(&mut checkout)?.unwrap_or(session.tree_of(fork)?);
    Ok((checkout, session.confirm(stored, tree, "commit")))
}

fn check_limits(
    session: &Session,
    fork: ObjectId,
    main: ObjectId,
    others: &[ObjectId],
) -> Result<(), Failure> {
    let commits = [fork, main].into_iter().chain(others.iter().copied());
    let trees = commits.map(|commit| session.tree_of(commit));
    limits::check_trees(session.store, &trees.collect::<mergeproof_core::Result<Vec<_>>>()?)?;
    limits::check_lineage(session.store, fork, main)
}

/// A script being acted out. Each step must follow the scenario's graph, since that graph is
/// what Git is given.
struct ScriptRun<'s> {
    session: &'s Session<'s>,
    checkout: Checkout<'s>,
    /// The clone from which `land` steps come.
    colleague: Option<Checkout<'s>>,
    tip: ObjectId,
    main: ObjectId,
}

impl<'s> ScriptRun<'s> {
    fn act(
        session: &'s Session,
        script: &Script,
        named: &BTreeMap<String, ObjectId>,
        [tip, main]: [ObjectId; 2],
    ) -> Result<Checkout<'s>, Failure> {
        let id = |name: &str| named.get(name).copied().ok_or_else(|| astray(name, "is no commit"));
        let fork = id(&script.fork)?;
        let imported = match script.steps.iter().find(|step| matches!(step, ScriptStep::Land(_))) {
            Some(step) => first_parent(session, id(step.commit())?)?,
            None => main,
        };
        check_limits(session, fork, imported, &Vec::from_iter(named.values().copied()))?;
        session.publish_main(imported)?;
        let checkout = session.branch(fork, session.tree_of(fork)?)?;
        let mut run = Self { session, checkout, colleague: None, tip: fork, main: imported };
        for step in &script.steps {
            run.take(step, id(step.commit())?)?;
        }
        if [run.tip, run.main] != [tip, main] {
            let cause = "the script does not end with ours as the branch and theirs as main";
            return Err(Failure::Unsupported(cause.into()));
        }
        Ok(run.checkout)
    }

    fn take(&mut self, step: &ScriptStep, id: ObjectId) -> Result<(), Failure> {
        let commit = self.session.store.commit(id)?;
        match (step, &commit.parents[..]) {
            (ScriptStep::Commit(_), &[parent]) if parent == self.tip => {
                self.session.check_in(&mut self.checkout, commit.tree)?;
                self.tip = id;
            }
            (ScriptStep::Sync(name), &[parent, main]) if parent == self.tip => {
                self.sync(name, main, commit.tree)?;
                self.tip = id;
            }
            (ScriptStep::Land(name), &[parent]) if parent == self.main => {
                self.land(name, commit.tree)?;
                self.main = id;
            }
            _ => {
                return Err(astray(
                    step.commit(),
                    "does not have the parents that its step gives it",
                ));
            }
        }
        Ok(())
    }

    fn sync(&mut self, name: &str, main: ObjectId, tree: ObjectId) -> Result<(), Failure> {
        let (session, store) = (self.session, self.session.store);
        let head =
            self.hash_on_main(main)?.ok_or_else(|| astray(name, "merges no commit of main"))?;
        session.shim().stage(Some(head));
        let conflicts = self.checkout.conflicts(&self.checkout.attempt(&["pull"])?)?;
        if !conflicts.is_empty() {
            let resolutions =
                conflicts.into_iter().map(|at| Ok((at.clone(), store.entry(tree, &at)?)));
            self.checkout
                .resolve(store, &resolutions.collect::<mergeproof_core::Result<Changes>>()?)?;
        }
        session.shim().stage(None);
        let before = self.checkout.pushed.clone();
        self.checkout.tree = tree;
        match session.push(&mut self.checkout)? {
            Some(stored) if self.checkout.pushed != before => self.expect(name, stored, tree),
            _ => Err(astray(name, "is a sync for which Oak makes no commit")),
        }
    }

    fn land(&mut self, name: &str, tree: ObjectId) -> Result<(), Failure> {
        let session = self.session;
        session.require_hosted_merge()?;
        let mut colleague = match self.colleague.take() {
            Some(colleague) => colleague,
            None => session.import(self.main, "colleague")?,
        };
        colleague.commit(session.store, tree)?;
        colleague.push(&session.remote.owner)?;
        // This leaves the clone on a new branch at main's new head.
        colleague.run(&["merge"])?;
        self.colleague = Some(colleague);
        self.expect(name, session.main()?.1, tree)
    }

    fn expect(&self, name: &str, stored: ObjectId, tree: ObjectId) -> Result<(), Failure> {
        self.session.store.changes(stored, tree)?.keys().next().map_or(Ok(()), |at| {
            Err(astray(name, &format!("differs from what Oak made of it at {}", path::display(at))))
        })
    }

    /// Oak's hash for a commit of main, found by walking both graphs in step.
    fn hash_on_main(&self, wanted: ObjectId) -> mergeproof_core::Result<Option<String>> {
        let listing = self.session.remote.history(MAIN)?;
        let mut pending = Vec::from_iter(listing.head.as_deref().map(|head| (self.main, head)));
        let mut seen = HashSet::new();
        while let Some((id, hash)) = pending.pop() {
            if id == wanted {
                return Ok(Some(hash.to_owned()));
            }
            let parents = self.session.store.commit(id)?.parents.into_iter();
            let parents = parents.zip(listing.parents(hash).into_iter().flatten());
            pending.extend(parents.filter(|(parent, _)| seen.insert(*parent)));
        }
        Ok(None)
    }
}

pub(super) fn first_parent(session: &Session, commit: ObjectId) -> Result<ObjectId, Failure> {
    let parent = session.store.commit(commit)?.parents.first().copied();
    parent.ok_or_else(|| Failure::Setup("the script needs the parent of a root commit".into()))
}

fn astray(name: &str, problem: &str) -> Failure {
    Failure::Setup(format!("script: {name} {problem}"))
}
