//! One case's repository and clones: putting Git commits into Oak and reading Oak's back.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use bstr::ByteSlice;
use mergeproof_core::{
    Entry, Failure, Files, IoContext, ObjectId, ObjectKind, Repo, Result, Store, path,
};
use mergeproof_engines::MergeInput;
use mergeproof_engines::checkout::files;

use super::checkout::Checkout;
use super::cli::{BRANCH_NAME, Cli, Log};
use super::clone_cache::Key;
use super::mains::ImportedMains;
use super::remote::{Listing, MAIN, Remote};
use super::sandbox::Sandbox;
use super::server::failed;
use super::shim::Shim;

/// How `oak clone` refuses a name anywhere in the history, and one that leaves no room for the
/// suffix of its temporary files.
const IMPORT_LIMITS: [&str; 2] = ["Invalid path", "File name too long"];

pub(super) struct Session<'a> {
    pub sandbox: &'a Sandbox,
    pub input: &'a MergeInput<'a>,
    pub store: &'a Store,
    pub cli: Cli<'a>,
    pub remote: Remote,
    mains: Option<&'a ImportedMains>,
    shim: Option<Shim>,
    folder: PathBuf,
    /// Git's id for each blob downloaded so far.
    blobs: RefCell<HashMap<String, ObjectId>>,
}

impl<'a> Session<'a> {
    pub fn new(
        sandbox: &'a Sandbox,
        input: &'a MergeInput<'a>,
        mains: Option<&'a ImportedMains>,
        log: &'a Log,
    ) -> Result<Self> {
        let remote = Remote { server: sandbox.server()?, owner: sandbox.next_case() };
        let routes = remote.server.routes;
        let direct = routes.raw && routes.commit_info && input.script.is_none();
        let shim = (!direct).then(|| Shim::start(remote.clone())).transpose()?;
        let url = shim.as_ref().map_or(&remote.server.url, |shim| &shim.url).clone();
        let folder = sandbox.program.folder().join(&remote.owner);
        fs::create_dir(&folder).at(&folder)?;
        let cli = Cli { program: &sandbox.program, remote: url, timeout: input.timeout, log };
        let (store, blobs) = (input.repo.store(), RefCell::default());
        Ok(Self { sandbox, input, store, cli, remote, mains, shim, folder, blobs })
    }

    pub fn shim(&self) -> &Shim {
        self.shim.as_ref().expect("every scripted case has a shim")
    }

    pub fn require_hosted_merge(&self) -> Result<(), Failure> {
        let missing = || Failure::Unsupported("this release's server has no merge route".into());
        self.remote.server.routes.merge.then_some(()).ok_or_else(missing)
    }

    /// A place for a clone.
    pub fn folder(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn tree_of(&self, commit: ObjectId) -> Result<ObjectId> {
        Ok(self.store.commit(commit)?.tree)
    }

    /// Creates the repository on the server, with `commit` as main.
    pub fn publish_main(&self, commit: ObjectId) -> Result<(), Failure> {
        if let Some(provided) =
            self.mains.and_then(|mains| mains.provide(&self.remote, self.cli.log, commit))
        {
            return Ok(provided?);
        }
        self.import(commit, "publisher")?.push(&self.remote.owner)?;
        self.confirm(self.main()?.1, self.tree_of(commit)?, "import")
    }

    /// A clone of `fork` with `tree` checked in. Its branch may have the same name in other cases.
    pub fn branch(&self, fork: ObjectId, tree: ObjectId) -> Result<Checkout<'_>, Failure> {
        let (clones, log, folder) = (&self.sandbox.clones, self.cli.log, self.folder("branch"));
        let branch = clones.provide(Key::Branch { fork, tree }, &folder, log, || {
            let import = || Ok(self.import(fork, "branch")?.branch);
            let branch = clones.provide(Key::Fork(fork), &folder, log, import)?;
            let mut checkout = self.checkout("branch", branch, self.tree_of(fork)?);
            checkout.commit(self.store, tree)?;
            Ok(checkout.branch)
        })?;
        Ok(self.checkout("branch", branch, tree))
    }

    /// A new clone that holds the lineage of `commit` and nothing else, on a branch of its own.
    pub fn import(&self, commit: ObjectId, name: &str) -> Result<Checkout<'_>, Failure> {
        let source = format!("{name}.git");
        let objects = [self.input.repo.path().join("objects")];
        let repo = Repo::create(&self.folder(&source), commit.kind(), &objects)?;
        fs::write(repo.path().join("packed-refs"), format!("{commit} refs/heads/main\n"))
            .at(repo.path())?;
        let folder = self.folder(name);
        fs::create_dir(&folder).at(&folder)?;
        let cloned = self.cli.attempt(&self.folder, &["clone", &source, name])?;
        let is_limit = |said: &&String| IMPORT_LIMITS.iter().any(|limit| said.contains(limit));
        if let Some(refusal) = cloned.complaint.as_ref().filter(is_limit) {
            return Err(Failure::Unsupported(format!("Oak cannot import the history: {refusal}")));
        }
        let said = cloned.succeeded()?.stdout.to_str_lossy().into_owned();
        let branch = BRANCH_NAME.find(&said).map(|found| found.as_str().to_owned());
        let branch = branch.ok_or_else(|| Failure::Harness("oak clone named no branch".into()))?;
        files::remove(&folder, b".git").at(&folder)?;
        Ok(self.checkout(name, branch, self.tree_of(commit)?))
    }

    fn checkout(&self, name: &str, branch: String, tree: ObjectId) -> Checkout<'_> {
        Checkout { cli: &self.cli, folder: self.folder(name), branch, tree, pushed: None }
    }

    /// Pushes the branch, and returns the tree at its head on the server if it has commits there.
    pub fn push(&self, checkout: &mut Checkout) -> Result<Option<ObjectId>, Failure> {
        checkout.push(&self.remote.owner)?;
        let listing = self.remote.history(&checkout.branch)?;
        checkout.pushed = listing.head.clone().filter(|head| listing.commits.contains_key(head));
        Ok(checkout.pushed.as_ref().map(|head| self.download(&listing, head)).transpose()?)
    }

    /// Checks `tree` in, pushes it and confirms that the server holds just that.
    pub fn check_in(&self, checkout: &mut Checkout, tree: ObjectId) -> Result<(), Failure> {
        let before = checkout.tree;
        checkout.commit(self.store, tree)?;
        self.confirm(self.push(checkout)?.unwrap_or(before), tree, "commit")
    }

    /// Oak leaves out ignored files and rewrites some names without saying so. A merge of other
    /// trees than the scenario's would accuse it falsely.
    pub fn confirm(&self, stored: ObjectId, wanted: ObjectId, step: &str) -> Result<(), Failure> {
        self.store.changes(stored, wanted)?.keys().next().map_or(Ok(()), |name| {
            let name = path::display(name);
            Err(Failure::Unsupported(format!(
                "Oak's {step} does not store the scenario's tree: {name}"
            )))
        })
    }

    /// Main's head on the server, and its tree.
    pub fn main(&self) -> Result<(String, ObjectId)> {
        let listing = self.remote.tip(MAIN)?;
        let head = listing.head.clone().ok_or_else(|| failed("main has no head"))?;
        let tree = self.download(&listing, &head)?;
        Ok((head, tree))
    }

    /// The tree of one of the listed commits.
    pub fn download(&self, listing: &Listing, commit: &str) -> Result<ObjectId> {
        let files = listing.files(commit)?;
        let mut known = self.blobs.borrow_mut();
        let new = files.iter().map(|file| file.blob).filter(|blob| !known.contains_key(*blob));
        let new: Vec<&str> = new.collect();
        for (blob, content) in new.iter().zip(self.remote.contents(listing, &new)?) {
            known.insert((*blob).to_owned(), self.store.write(ObjectKind::Blob, &content)?);
        }
        let entries = files
            .into_iter()
            .map(|file| (file.path.into(), Entry { mode: file.mode, id: known[file.blob] }));
        self.store.write_tree(&entries.collect::<Files>())
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.remote.remove();
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// What Oak does wrong before the measured merge is no verdict on that merge.
pub(super) fn during_setup<T>(steps: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    steps().map_err(|failure| match failure {
        Failure::Engine(cause) => Failure::Setup(cause),
        other => other,
    })
}
