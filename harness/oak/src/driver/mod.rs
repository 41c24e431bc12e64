//! The engine: each case gets a repository on the server, and clones of it.

mod branch;
mod checkout;
mod cli;
mod clone_cache;
mod hosted;
mod import;
mod limits;
mod mains;
mod pull;
mod remote;
mod sandbox;
mod server;
mod session;
mod shim;
mod specs;
mod unsaved;

use std::path::Path;
use std::sync::Arc;

use mergeproof_core::{Failure, Identity, Outcome, Result, Task, Trace};
use mergeproof_engines::{Attempt, Capabilities, Context, Engine, MergeInput};

use crate::driver::cli::Log;
use crate::driver::mains::{ImportedMains, MOST_MAINS};
use crate::driver::sandbox::Sandbox;
use crate::driver::session::Session;
use crate::{HostedSpec, Merger};

/// No server starts before the first merge.
pub fn open(merger: Merger, bin: &Path, context: &Context) -> Result<Arc<dyn Engine>> {
    Ok(Arc::new(Oak { merger, sandbox: Sandbox::new(bin, &context.scratch)? }))
}

struct Oak {
    merger: Merger,
    sandbox: Sandbox,
}

impl Oak {
    fn attempt(
        &self,
        input: &MergeInput,
        mains: Option<&ImportedMains>,
        trace: &mut Trace,
        measure: impl FnOnce(&Session, &mut Trace) -> Result<Outcome, Failure>,
    ) -> Result<Outcome, Failure> {
        let log = Log::default();
        let result = measure(&Session::new(&self.sandbox, input, mains, &log)?, trace);
        trace.steps = log.steps();
        result
    }

    fn measure(&self, session: &Session, trace: &mut Trace) -> Result<Outcome, Failure> {
        let spec = session.input.script.and_then(|(script, _)| script.hosted.as_ref());
        let spec = spec.map(|name| name.parse::<HostedSpec>()).transpose();
        let spec = spec.map_err(|unknown| Failure::Unsupported(unknown.to_string()))?;
        if spec.is_some() || self.merger == Merger::Server {
            session.require_hosted_merge()?;
        }
        match (self.merger, spec) {
            (Merger::Client, None) => pull::measure(session, trace),
            (Merger::Client, Some(_)) => {
                Err(Failure::Unsupported("a test of the server: run it on oak-hosted".into()))
            }
            (Merger::Server, _) => specs::run(session, spec.unwrap_or(HostedSpec::Merge), trace),
        }
    }
}

impl Engine for Oak {
    fn identity(&self) -> Identity {
        let program = &self.sandbox.program;
        Identity {
            bin: Some(program.bin.display().to_string()),
            sha256: program.sha256(),
            path_exercised: Some(self.merger.path_exercised().into()),
            ..Identity::new(self.merger.name(), &program.version)
        }
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            gitlinks: false,
            several_merge_bases: false,
            unrelated_histories: false,
            scripts: true,
            attributes: false,
            checks_idempotence: true,
            worktree: self.merger == Merger::Client,
            index: false,
            ..Capabilities::default()
        }
    }

    fn shell_recipe(&self) -> Option<String> {
        Some(self.merger.recipe(&self.sandbox.program.bin))
    }

    fn merge(&self, input: &MergeInput, trace: &mut Trace) -> Result<Outcome, Failure> {
        self.attempt(
            input,
            import::mains_of(&self.sandbox, &[*input]).as_ref(),
            trace,
            |session, trace| self.measure(session, trace),
        )
    }

    fn perform(
        &self,
        input: &MergeInput,
        task: &Task,
        trace: &mut Trace,
    ) -> Result<Outcome, Failure> {
        let mains = import::mains_of(&self.sandbox, &[*input]);
        self.attempt(input, mains.as_ref(), trace, |session, _| unsaved::pull_over(session, task))
    }

    fn merge_all(&self, inputs: &[MergeInput]) -> Vec<Attempt> {
        let mut attempts = Vec::new();
        for group in inputs.chunks(MOST_MAINS) {
            let mains = import::mains_of(&self.sandbox, group);
            let attempt = |input| {
                Attempt::timed(|trace| {
                    self.attempt(input, mains.as_ref(), trace, |session, trace| {
                        self.measure(session, trace)
                    })
                })
            };
            attempts.extend(group.iter().map(attempt));
        }
        attempts
    }
}
