//! Oak, driven as its users drive it: real commands against a private `oak serve`.

mod branch;
mod checkout;
mod cli;
mod hosted;
mod install;
mod lab;
mod limits;
mod mains;
mod pull;
mod remote;
mod server;
mod session;
mod shelf;
mod shim;
mod specs;
mod worktree;

use std::path::PathBuf;
use std::sync::Arc;

use self::cli::Log;
pub use self::install::{install, installed};
use self::lab::Lab;
use self::mains::{MOST_MAINS, Mains};
use self::session::Session;
use super::{Attempt, Capabilities, Engine, Identity, MergeInput, Settings};
use crate::model::{Failure, HostedSpec, Outcome, Trace};
use crate::{Error, Result};

/// Opens `oak`, `oak@VERSION`, `oak-hosted` or `oak-hosted@VERSION`. No server starts before
/// the first merge.
pub fn open(spec: &str, settings: &Settings) -> Result<Arc<dyn Engine>> {
    let (merger, version) = parse(spec)?;
    let lab = Lab::new(&locate(version, settings)?, settings)?;
    Ok(Arc::new(Oak { merger, lab }))
}

/// A POSIX shell script that shows the merge of `theirs` into `ours` in `repo.git`, with only
/// Git and Oak.
pub fn script(spec: &str) -> String {
    let (name, version) = spec.split_once('@').unwrap_or((spec, "any release"));
    let command = if name == Merger::Server.name() { "merge" } else { "pull" };
    include_str!("recipe.sh").replace("@VERSION@", version).replace("@COMMAND@", command)
}

fn parse(spec: &str) -> Result<(Merger, Option<&str>)> {
    let (name, version) = spec.split_once('@').map_or((spec, None), |(n, v)| (n, Some(v)));
    let merger = [Merger::Client, Merger::Server].into_iter().find(|merger| merger.name() == name);
    let unknown =
        || format!("unknown engine `{spec}`; Oak's are oak[@VERSION] and oak-hosted[@VERSION]");
    Ok((merger.ok_or_else(|| Error::Refused(unknown()))?, version))
}

fn locate(version: Option<&str>, settings: &Settings) -> Result<PathBuf> {
    match version {
        Some(version) if settings.may_install => install(version),
        Some(version) => installed(version)?.ok_or_else(|| {
            Error::Refused(format!(
                "Oak {version} is not installed; run `mergeproof install oak@{version}`"
            ))
        }),
        None => {
            let wanted = settings.oak_bin.clone().unwrap_or_else(|| "oak".into());
            which::which(&wanted).map_err(|_| {
                Error::Refused(format!(
                    "found no program `{}`; give its path with --oak-bin, or have a release built \
                     with --engine oak@0.109.0",
                    wanted.display()
                ))
            })
        }
    }
}

/// Which of Oak's two merge implementations is measured.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Merger {
    Client,
    Server,
}

impl Merger {
    fn name(self) -> &'static str {
        match self {
            Self::Client => "oak",
            Self::Server => "oak-hosted",
        }
    }

    fn path_exercised(self) -> &'static str {
        match self {
            Self::Client => "oak-pull-parent-sync",
            Self::Server => "oak-server-squash-merge",
        }
    }
}

struct Oak {
    merger: Merger,
    lab: Lab,
}

impl Oak {
    fn attempt(
        &self,
        input: &MergeInput,
        mains: Option<&Mains>,
        trace: &mut Trace,
    ) -> Result<Outcome, Failure> {
        let log = Log::default();
        let result = self.measure(&Session::new(&self.lab, input, mains, &log)?, trace);
        trace.steps = log.steps();
        result
    }

    fn measure(&self, session: &Session, trace: &mut Trace) -> Result<Outcome, Failure> {
        let spec = session.input.script.and_then(|(script, _)| script.hosted);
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
        let program = &self.lab.program;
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
            checks_idempotence: true,
            ..Capabilities::default()
        }
    }

    fn shell_recipe(&self) -> Option<String> {
        Some(script(&format!("{}@{}", self.merger.name(), self.lab.program.version)))
    }

    fn merge(&self, input: &MergeInput, trace: &mut Trace) -> Result<Outcome, Failure> {
        self.attempt(input, Mains::import(&self.lab, &[*input]).as_ref(), trace)
    }

    fn merge_all(&self, inputs: &[MergeInput]) -> Vec<Attempt> {
        let mut attempts = Vec::new();
        for group in inputs.chunks(MOST_MAINS) {
            let mains = Mains::import(&self.lab, group);
            let attempt =
                |input| Attempt::timed(|trace| self.attempt(input, mains.as_ref(), trace));
            attempts.extend(group.iter().map(attempt));
        }
        attempts
    }
}
