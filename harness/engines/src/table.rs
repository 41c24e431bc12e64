//! From the name on the command line to an engine.

use std::path::PathBuf;
use std::sync::Arc;

use mergeproof_core::{Error, Result};
use mergeproof_host::oracle::Git;

use crate::Engine;
use crate::driver::Driver;
use crate::embedded::EMBEDDED;
use crate::exec::Exec;
use crate::git::GitEngine;
use crate::isolation::isolate;
use crate::jj::Jj;

/// What a run offers every engine.
#[derive(Clone, Debug)]
pub struct Context {
    /// A directory for the engine's files, removed after the run.
    pub scratch: PathBuf,
    /// The oracle, which is also the `git` engine.
    pub git: Git,
}

type Opener = dyn Fn(&str, &Context) -> Result<Arc<dyn Engine>>;

/// Each way to name an engine, with what opens it. An engine's own settings live in its opener.
pub struct EngineTable {
    entries: Vec<(String, Box<Opener>)>,
}

impl EngineTable {
    /// With every engine of this crate.
    pub fn built_in() -> Self {
        let mut table = Self { entries: Vec::new() };
        for engine in EMBEDDED.iter() {
            table.add(&engine.identity().name, |_, _| Ok(isolate(engine.clone())));
        }
        #[cfg(not(feature = "libgit2"))]
        table.add_lacking("libgit2", "libgit2");
        for (name, is_porcelain) in [("git", false), ("git-porcelain", true)] {
            let open = move |git| Ok(Arc::new(GitEngine { git, is_porcelain }) as Arc<dyn Engine>);
            table.add(name, move |_, context| open(context.git.clone()));
            table
                .add(&format!("{name}:PATH"), move |bin, _| open(Git::locate(Some(bin.as_ref()))?));
        }
        table.add("jj", |_, _| Ok(Arc::new(Jj::open("jj")?)));
        table.add("jj:PATH", |bin, _| Ok(Arc::new(Jj::open(bin)?)));
        table.add("driver:COMMAND", |command, context| {
            Ok(Arc::new(Driver::open(&context.git, command)?))
        });
        table.add("exec:COMMAND", |command, _| Ok(Arc::new(Exec::open(command)?)));
        table
    }

    /// `form` is `NAME`, `NAME:ARGUMENT` or `NAME@VERSION`, and `open` gets what follows the sign.
    pub fn add(
        &mut self,
        form: &str,
        open: impl Fn(&str, &Context) -> Result<Arc<dyn Engine>> + 'static,
    ) {
        self.entries.push((form.to_owned(), Box::new(open)));
    }

    /// For an engine that this build leaves out.
    pub fn add_lacking(&mut self, form: &str, feature: &str) {
        let message = format!("`{form}` needs a mergeproof built with the `{feature}` feature");
        self.add(form, move |_, _| Err(Error::Refused(message.clone())));
    }

    /// Fails, saying what to do, if the engine is unknown or not installed.
    pub fn open(&self, spec: &str, context: &Context) -> Result<Arc<dyn Engine>> {
        let (name, rest) = split(spec);
        if let Some((_, open)) = self.entries.iter().find(|(form, _)| split(form).0 == name) {
            return open(rest, context);
        }
        let forms: Vec<&str> = self.entries.iter().map(|(form, _)| form.as_str()).collect();
        Err(Error::Refused(format!("unknown engine `{spec}`; choose from {}", forms.join(", "))))
    }
}

/// The name with its sign, and the rest.
fn split(spec: &str) -> (&str, &str) {
    spec.split_at(spec.find([':', '@']).map_or(spec.len(), |sign| sign + 1))
}
