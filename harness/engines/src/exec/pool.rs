//! Long-lived children that speak the protocol, one for each thread that is merging.

use std::process::Command;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use mergeproof_core::{Ending, Failure, Outcome, Step, Trace};
use mergeproof_host::interrupt::{FAREWELL, lock};
use mergeproof_host::process::{Child, Stopped, tail};
use serde::de::DeserializeOwned;

use super::protocol::{Hello, Reply, Request, VERSION, Welcome, encode};
use crate::{Attempt, MergeInput, OperationInput};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a child that closed its output gets to exit, so that we can say how it ended.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);
/// That is the adapter's fault, and says nothing of the engine.
const MALFORMED: &str = "malformed reply";
const BOM: &[u8] = "\u{feff}".as_bytes();

pub(crate) struct Pool {
    command: Box<dyn Fn() -> Command + Send + Sync>,
    idle: Mutex<Vec<Worker>>,
}

struct Worker {
    child: Child,
    requests: u64,
    /// Whether it has had a request of the current batch, and so has the repository open.
    in_batch: bool,
}

/// How a child broke the protocol. It is gone by then.
struct Broken {
    /// The same on every run, unlike `output`.
    cause: String,
    output: String,
}

impl Pool {
    pub fn new(command: impl Fn() -> Command + Send + Sync + 'static) -> Self {
        Self { command: Box::new(command), idle: Mutex::default() }
    }

    /// Starts a child to hear what engine it is, and keeps it for the first merge.
    pub fn introduce(&self) -> Result<Welcome, String> {
        let (worker, welcome) = self.start()?;
        lock(&self.idle).push(worker);
        Ok(welcome)
    }

    pub fn merge(&self, input: &MergeInput, trace: &mut Trace) -> Result<Outcome, Failure> {
        self.lend(|worker| self.ask_to_merge(worker, input, trace))
    }

    /// With `abort`, takes the operation back.
    pub fn operate(
        &self,
        input: &OperationInput,
        abort: bool,
        trace: &mut Trace,
    ) -> Result<Ending, Failure> {
        let (operation, checkout) = (Some(input.operation), Some(input.checkout.to_owned()));
        let request = Request { operation, checkout, abort, ..Request::new(&input.merge) };
        self.lend(|worker| self.ask(worker, &input.merge, request, trace, Reply::into_ending))
    }

    pub fn merge_all(&self, inputs: &[MergeInput]) -> Vec<Attempt> {
        self.lend(|worker| {
            let attempt = |input| Attempt::timed(|trace| self.ask_to_merge(worker, input, trace));
            inputs.iter().map(attempt).collect()
        })
    }

    fn lend<T>(&self, batch: impl FnOnce(&mut Option<Worker>) -> T) -> T {
        let mut worker = lock(&self.idle).pop().filter(|worker| !worker.child.has_exited());
        let result = batch(&mut worker);
        lock(&self.idle).extend(worker.map(|worker| Worker { in_batch: false, ..worker }));
        result
    }

    fn ask_to_merge(
        &self,
        slot: &mut Option<Worker>,
        input: &MergeInput,
        trace: &mut Trace,
    ) -> Result<Outcome, Failure> {
        let accept =
            |reply: Reply, trace: &mut _| reply.accept(input.repo.store(), input.ours, trace);
        self.ask(slot, input, Request::new(input), trace, accept)
    }

    /// Leaves `slot` empty if the child broke the protocol, so that the next merge gets a new one.
    fn ask<T>(
        &self,
        slot: &mut Option<Worker>,
        input: &MergeInput,
        request: Request,
        trace: &mut Trace,
        accept: impl FnOnce(Reply, &mut Trace) -> Result<Result<T, Failure>, String>,
    ) -> Result<T, Failure> {
        let Worker { child, requests, in_batch } = match slot.take() {
            Some(worker) => worker,
            None => self.start().map_err(Failure::Setup)?.0,
        };
        let id = requests + 1;
        let request = encode(&Request { id, reopen: !in_batch, ..request });
        let request = request.map_err(|error| Failure::Harness(error.to_string()))?;
        let (child, reply) =
            exchange::<Reply>(child, &request, input.timeout).map_err(|broken| {
                trace.steps.push(Step { stderr_tail: broken.output, ..Step::default() });
                if broken.cause.starts_with(MALFORMED) {
                    Failure::Setup(broken.cause)
                } else {
                    Failure::Engine(broken.cause)
                }
            })?;
        let accepted = match reply.id == id {
            true => accept(reply, trace),
            false => Err("its id is not the request's".to_owned()),
        };
        let result = accepted.map_err(|why| Failure::Setup(format!("{MALFORMED}: {why}")))?;
        *slot = Some(Worker { child, requests: id, in_batch: true });
        result.map_err(|failure| input.without_repo_path(failure))
    }

    fn start(&self) -> Result<(Worker, Welcome), String> {
        let child = Child::spawn_tidy(&mut (self.command)());
        let child = child.map_err(|error| format!("does not start: {error}"))?;
        let hello = encode(&Hello { protocol: VERSION }).expect("a number is JSON");
        let greeted = exchange::<Welcome>(child, &hello, HANDSHAKE_TIMEOUT);
        let (child, welcome) = greeted.map_err(|Broken { cause, output }| {
            format!("gave no handshake: {cause}\n{output}").trim_end().to_owned()
        })?;
        if welcome.protocol != VERSION {
            return Err(format!("speaks protocol {}, not {VERSION}", welcome.protocol));
        }
        Ok((Worker { child, requests: 0, in_batch: false }, welcome))
    }
}

impl Drop for Pool {
    /// Lets each child see the end of its input, and clean up.
    fn drop(&mut self) {
        let (workers, started) = (std::mem::take(&mut *lock(&self.idle)), Instant::now());
        workers.iter().for_each(|worker| worker.child.close_input());
        for worker in workers {
            let _ = worker.child.finish(b"", FAREWELL.saturating_sub(started.elapsed()));
        }
    }
}

fn exchange<T: DeserializeOwned>(
    mut child: Child,
    line: &[u8],
    timeout: Duration,
) -> Result<(Child, T), Broken> {
    let (cause, output) = match next_answer(&mut child, line, timeout) {
        Ok(Some(answer)) => match serde_json::from_slice(&answer) {
            Ok(message) => return Ok((child, message)),
            Err(error) => {
                let error = error.to_string();
                let why = error.rsplit_once(" at line ").map_or(&*error, |(why, _)| why);
                (format!("{MALFORMED}: {why:.200}"), answer)
            }
        },
        Ok(None) => match child.finish(b"", EXIT_TIMEOUT) {
            Ok(ended) => (format!("crashed: {}", ending(ended.status)), ended.stderr),
            Err(_) => ("closed its output".to_owned(), Vec::new()),
        },
        Err(stopped) => (stopped.to_string(), Vec::new()),
    };
    Err(Broken { cause, output: tail(&output) })
}

/// Sends `line` and waits for one that is not blank. It comes without a byte order mark.
fn next_answer(
    child: &mut Child,
    mut line: &[u8],
    timeout: Duration,
) -> Result<Option<Vec<u8>>, Stopped> {
    let is_blank = |answer: &[u8]| answer.trim_ascii().is_empty();
    // A line that has arrived already would end the exchange before `line` is sent.
    while let Ok(Some(early)) = child.exchange(b"", Duration::ZERO) {
        if !is_blank(&early) {
            return Ok(Some(early));
        }
    }
    let started = Instant::now();
    loop {
        let left = timeout.saturating_sub(started.elapsed());
        match child.exchange(std::mem::take(&mut line), left) {
            Ok(Some(answer)) if is_blank(&answer) => {}
            Ok(Some(answer)) if answer.starts_with(BOM) => {
                return Ok(Some(answer[BOM.len()..].into()));
            }
            Err(Stopped::TimedOut(_)) => return Err(Stopped::TimedOut(timeout)),
            other => return other,
        }
    }
}

/// Whether a core was dumped depends on the machine.
fn ending(status: std::process::ExitStatus) -> String {
    status.to_string().replace(" (core dumped)", "")
}
