//! Ctrl-C, SIGTERM and SIGHUP: stop every child, remove scratch files and leave only whole rows.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Once, OnceLock, PoisonError, RwLock, RwLockReadGuard};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// How long a child that cleans up at the end of its input gets for that.
pub const FAREWELL: Duration = Duration::from_secs(2);
/// `timeout` and closing terminals send one request as several signals.
const SAME_REQUEST: Duration = Duration::from_millis(300);

/// A child's stdin, which an interrupt may close while another thread writes to it.
pub(crate) type Input = Arc<Mutex<Option<Arc<File>>>>;

/// Each child's process group, with its input if it is to see the end of that.
static GROUPS: Mutex<Vec<(Pid, Option<Input>)>> = Mutex::new(Vec::new());
static TEMPORARY: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static ENDS_GENTLY: AtomicBool = AtomicBool::new(false);
static REQUEST: OnceLock<(Instant, i32)> = OnceLock::new();
static RUNNING: RwLock<()> = RwLock::new(());

/// Locks a mutex whose data stays valid when a holder panics.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Holds off an interrupt until the guard drops. Never returns once an interrupt has begun, so
/// a child that we killed is not reported as an engine's crash.
pub fn defer() -> RwLockReadGuard<'static, ()> {
    RUNNING.read().unwrap_or_else(PoisonError::into_inner)
}

/// Takes over SIGINT, SIGTERM and SIGHUP for the whole process. For `main` functions only.
pub fn install_handler() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let hangup = (!is_under_nohup()).then_some(SIGHUP);
        let signals = Signals::new([SIGINT, SIGTERM].into_iter().chain(hangup));
        let mut signals = signals.expect("these can be caught");
        std::thread::spawn(move || {
            for signal in signals.forever() {
                let (asked, _) = REQUEST.get_or_init(|| (Instant::now(), signal));
                if !ENDS_GENTLY.load(Ordering::Relaxed) || asked.elapsed() > SAME_REQUEST {
                    shut_down(128 + signal);
                }
            }
        });
    });
}

/// Whether we were started with SIGHUP ignored. Asking `sigaction` would take unsafe code.
fn is_under_nohup() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    ignored.is_some_and(|mask| mask >> (SIGHUP - 1) & 1 == 1)
}

/// Makes the first signal only a request to finish. A later one still ends the process.
pub fn end_gently() {
    ENDS_GENTLY.store(true, Ordering::Relaxed);
}

/// When a signal asked the process to finish.
pub(crate) fn requested_at() -> Option<Instant> {
    REQUEST.get().map(|(asked, _)| *asked)
}

/// The exit code of a process that finished because of SIGTERM or SIGHUP. Ctrl-C is how a person
/// says "enough", so it leaves the code to the result.
pub fn terminated_code() -> Option<u8> {
    REQUEST.get().filter(|(_, signal)| *signal != SIGINT).map(|(_, signal)| 128 + *signal as u8)
}

fn shut_down(code: i32) -> ! {
    let _stopped = RUNNING.write();
    let groups = lock(&GROUPS);
    for (group, input) in groups.iter() {
        match input {
            Some(input) => drop(lock(input).take()),
            None => drop(kill_process_group(*group, Signal::KILL)),
        }
    }
    let deadline = Instant::now() + FAREWELL;
    for (group, _) in groups.iter() {
        await_exit(*group, deadline);
        let _ = kill_process_group(*group, Signal::KILL);
    }
    for path in lock(&TEMPORARY).iter() {
        // Other threads may still be creating files in a folder.
        let _ = (0..5).any(|_| remove(path).is_ok());
    }
    std::process::exit(code)
}

/// Leaves the child unreaped, so that its group id cannot be reused before we kill the group.
pub(crate) fn has_exited(child: Pid) -> bool {
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    !matches!(waitid(WaitId::Pid(child), options), Ok(None))
}

fn await_exit(child: Pid, deadline: Instant) {
    while !has_exited(child) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
}

pub(crate) fn track_group(group: Pid, input: Option<Input>) {
    lock(&GROUPS).push((group, input));
}

pub(crate) fn kill_group(group: Pid) {
    let mut groups = lock(&GROUPS);
    let _ = kill_process_group(group, Signal::KILL);
    groups.retain(|(tracked, _)| *tracked != group);
}

/// A file or folder that is removed when this drops, and on an interrupt. Create the file and
/// this under one [`defer`].
#[derive(Debug)]
pub(crate) struct Temporary(PathBuf);

impl Temporary {
    pub fn new(path: PathBuf) -> Self {
        lock(&TEMPORARY).push(path.clone());
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let _ = remove(&self.0);
        lock(&TEMPORARY).retain(|tracked| *tracked != self.0);
    }
}

fn remove(path: &Path) -> std::io::Result<()> {
    if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}
