//! What the cases of one engine share.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use mergeproof_core::Result;
use mergeproof_host::interrupt::lock;

use super::cli::Program;
use super::clone_cache::CloneCache;
use super::server::Server;

pub(super) struct Sandbox {
    // Declared first, so that it stops before its folder is removed.
    server: Mutex<Option<Arc<Server>>>,
    pub clones: CloneCache,
    pub program: Program,
    features: OnceLock<Features>,
    cases: AtomicU64,
}

/// What the client can do, by its own account.
#[derive(Clone, Copy)]
pub(super) struct Features {
    pub pull_receipt: bool,
    pub tree_inspect: bool,
}

impl Sandbox {
    pub fn new(bin: &Path, scratch: &Path) -> Result<Self> {
        let program = Program::new(bin, scratch)?;
        Ok(Self {
            server: Mutex::default(),
            clones: CloneCache::new(program.folder()),
            program,
            features: OnceLock::new(),
            cases: AtomicU64::new(0),
        })
    }

    /// Starts one on first use, and again after a case has crashed or jammed it.
    pub fn server(&self) -> Result<Arc<Server>> {
        let mut current = lock(&self.server);
        match current.as_ref().filter(|server| server.is_usable()) {
            Some(server) => Ok(server.clone()),
            None => Ok(current.insert(Arc::new(Server::start(&self.program)?)).clone()),
        }
    }

    pub fn features(&self) -> Features {
        *self.features.get_or_init(|| Features {
            pull_receipt: self.program.ask(&["pull", "--help"]).contains("--json"),
            tree_inspect: self.program.ask(&["tree", "inspect", "--help"]).contains("--json"),
        })
    }

    /// A name for a case's folder and for the owner of its repository.
    pub fn next_case(&self) -> String {
        format!("mergeproof-case-{}", self.cases.fetch_add(1, Ordering::Relaxed))
    }
}
