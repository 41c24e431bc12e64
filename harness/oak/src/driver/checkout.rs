//! One clone, and the commands that its user types.

use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use mergeproof_core::{Changes, Failure, IoContext, ObjectId, Store};
use mergeproof_engines::checkout::files;
use serde::Deserialize;

use super::cli::{Cli, Reply};
use super::clone_cache::copy_folder;
use super::remote::REPOSITORY;

const EXIT_CONFLICT: i32 = 5;

pub(super) struct Checkout<'a> {
    pub cli: &'a Cli<'a>,
    pub folder: PathBuf,
    pub branch: String,
    /// What the work tree held after the last step that we took.
    pub tree: ObjectId,
    /// The head of the branch on the server, once it has a commit there.
    pub pushed: Option<String>,
}

impl Checkout<'_> {
    pub fn attempt(&self, args: &[&str]) -> Result<Reply, Failure> {
        self.cli.attempt(&self.folder, args)
    }

    pub fn run(&self, args: &[&str]) -> Result<Reply, Failure> {
        self.cli.run(&self.folder, args)
    }

    /// The same clone on a second machine.
    pub fn duplicate(&self, folder: &Path) -> Result<Self, Failure> {
        copy_folder(&self.folder, folder).at(folder)?;
        let (branch, pushed) = (self.branch.clone(), self.pushed.clone());
        Ok(Self { folder: folder.to_owned(), branch, pushed, ..*self })
    }

    pub fn edit(&self, store: &Store, changes: &Changes) -> Result<(), Failure> {
        Ok(files::apply(store, &self.folder, changes)?)
    }

    /// The files on disk.
    pub fn read(&self, store: &Store) -> Result<ObjectId, Failure> {
        Ok(store.write_tree(&files::read(store, &self.folder, Path::new(".oak"))?)?)
    }

    pub fn commit(&mut self, store: &Store, tree: ObjectId) -> Result<(), Failure> {
        if tree != self.tree {
            self.edit(store, &store.changes(self.tree, tree)?)?;
            self.run(&["commit"])?;
            self.tree = tree;
        }
        Ok(())
    }

    pub fn push(&self, owner: &str) -> Result<Reply, Failure> {
        self.run(&["push", "--repo", &format!("{owner}/{REPOSITORY}")])
    }

    pub fn head(&self) -> Result<String, Failure> {
        Ok(self.run(&["hash"])?.stdout.trim().to_str_lossy().into_owned())
    }

    /// Whether Oak itself sees uncommitted changes.
    pub fn is_dirty(&self) -> Result<bool, Failure> {
        Ok(!self.run(&["status", "--porcelain"])?.stdout.trim().is_empty())
    }

    /// The paths at which `pulled` stopped: none if it was clean, and a failure if it ended in
    /// any other way.
    pub fn conflicts(&self, pulled: &Reply) -> Result<Vec<BString>, Failure> {
        #[derive(Deserialize)]
        struct Shown {
            #[serde(default)]
            conflict_paths: Vec<String>,
        }
        let Some(complaint) = &pulled.complaint else {
            return Ok(Vec::new());
        };
        if pulled.code == Some(EXIT_CONFLICT) {
            let shown: Shown = self.run(&["conflict", "show", "--json"])?.json()?;
            if !shown.conflict_paths.is_empty() {
                return Ok(shown.conflict_paths.into_iter().map(BString::from).collect());
            }
        }
        Err(Failure::Engine(complaint.clone()))
    }

    /// Ends a conflicted pull with these resolutions.
    pub fn resolve(&self, store: &Store, resolutions: &Changes) -> Result<(), Failure> {
        self.edit(store, resolutions)?;
        self.run(&["pull", "--continue"]).map(drop)
    }
}
