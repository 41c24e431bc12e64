//! Runs an engine that is linked into this program in a second copy of the program, so that an
//! abort, a stack overflow or a hang is one row. The two speak the exec protocol.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use mergeproof_core::{Ending, Failure, Identity, MergeOptions, Outcome, Repo, Trace};
use mergeproof_host::process::outside_repository;

use crate::embedded::EMBEDDED;
use crate::engine::unless_it_panics;
use crate::exec::Pool;
use crate::exec::protocol::{Reply, Request, VERSION, Welcome, encode};
use crate::{Attempt, Capabilities, Engine, MergeInput, OperationInput};

/// Holds an index into `SERVED`.
const ASKED: &str = "MERGEPROOF_SERVE_ENGINE";
/// Replies get a descriptor of their own, so that an engine may print what it likes.
const REDIRECT: &str = r#"exec "$0" 3>&1 1>&2"#;
const REPLIES: &str = "/dev/fd/3";

static SERVED: OnceLock<Vec<Arc<dyn Engine>>> = OnceLock::new();

/// Call this first in `main`, with the same engines of your own on every start. If [`isolate`]
/// started this process, it serves merges and never returns.
pub fn serve_if_asked(own: &[Arc<dyn Engine>]) {
    let engines = SERVED.get_or_init(|| EMBEDDED.iter().chain(own).cloned().collect());
    let Ok(asked) = std::env::var(ASKED) else {
        return;
    };
    let engine = asked.parse().ok().and_then(|index: usize| engines.get(index));
    let engine = engine.ok_or_else(|| io::Error::other(format!("no engine {asked}")));
    if let Err(error) = engine.and_then(|engine| serve(engine.as_ref())) {
        eprintln!("{ASKED}: {error}");
        std::process::exit(2);
    }
    std::process::exit(0)
}

/// The same engine in child processes, which start at the first merge. An engine that
/// [`serve_if_asked`] does not know comes back as it is, and runs in the calling thread.
pub fn isolate(engine: Arc<dyn Engine>) -> Arc<dyn Engine> {
    let index = SERVED.get().into_iter().flatten().position(|known| Arc::ptr_eq(known, &engine));
    match (index, std::env::current_exe()) {
        (Some(index), Ok(program)) => {
            Arc::new(Isolated { engine, pool: copies_of(program, index) })
        }
        _ => engine,
    }
}

fn copies_of(program: PathBuf, index: usize) -> Pool {
    Pool::new(move || {
        let mut command = outside_repository("/bin/sh");
        command.args(["-c", REDIRECT]).arg(&program).env(ASKED, index.to_string());
        command
    })
}

struct Isolated {
    engine: Arc<dyn Engine>,
    pool: Pool,
}

impl Engine for Isolated {
    fn identity(&self) -> Identity {
        self.engine.identity()
    }

    fn capabilities(&self) -> Capabilities {
        self.engine.capabilities()
    }

    fn shell_recipe(&self) -> Option<String> {
        self.engine.shell_recipe()
    }

    fn merge(&self, input: &MergeInput, trace: &mut Trace) -> Result<Outcome, Failure> {
        self.pool.merge(input, trace)
    }

    fn operate(&self, input: &OperationInput, trace: &mut Trace) -> Result<Ending, Failure> {
        self.pool.operate(input, false, trace)
    }

    fn abort(&self, input: &OperationInput, trace: &mut Trace) -> Result<(), Failure> {
        self.pool.operate(input, true, trace).map(drop)
    }

    fn merge_all(&self, inputs: &[MergeInput]) -> Vec<Attempt> {
        self.pool.merge_all(inputs)
    }
}

fn serve(engine: &dyn Engine) -> io::Result<()> {
    let mut replies = File::options().write(true).open(REPLIES)?;
    let Identity { name, version, .. } = engine.identity();
    let welcome = Welcome { protocol: VERSION, name, version, capabilities: engine.capabilities() };
    replies.write_all(&encode(&welcome)?)?;
    let mut open = None;
    // The first line is a hello from this very program.
    for line in io::stdin().lines().skip(1) {
        let request: Request = serde_json::from_str(&line?)?;
        let kept = open.take().filter(|_| !request.reopen);
        let repo = kept.unwrap_or_else(|| Repo::open(&request.repo, request.ours.0.kind()));
        replies.write_all(&encode(&answer(engine, &repo, &request))?)?;
        open = Some(repo);
    }
    Ok(())
}

fn answer(engine: &dyn Engine, repo: &Repo, request: &Request) -> Reply {
    let bases: Vec<_> = request.bases.iter().map(|id| id.0).collect();
    let commits = request.script.iter().flat_map(|(_, commits)| commits);
    let commits: BTreeMap<_, _> = commits.map(|(name, id)| (name.clone(), id.0)).collect();
    let mut options =
        MergeOptions { directory_renames: request.directory_renames, ..Default::default() };
    for (key, value) in &request.config {
        options.set(key, value).expect("this very program wrote it");
    }
    let input = MergeInput {
        repo,
        ours: request.ours.0,
        theirs: request.theirs.0,
        bases: &bases,
        options,
        script: request.script.as_ref().map(|(script, _)| (script, &commits)),
        timeout: Duration::from_millis(request.timeout_ms),
    };
    let Some((operation, checkout)) = request.operation.zip(request.checkout.as_deref()) else {
        return Reply::new(
            request.id,
            Attempt::timed(|trace| engine.merge(&input, trace)),
            repo.store(),
        );
    };
    let (input, mut trace) =
        (OperationInput { merge: input, operation, checkout }, Trace::default());
    let ending = unless_it_panics(|| match request.abort {
        true => engine.abort(&input, &mut trace).map(|()| Ending::Done),
        false => engine.operate(&input, &mut trace),
    });
    Reply::of_operation(request.id, ending, trace)
}
