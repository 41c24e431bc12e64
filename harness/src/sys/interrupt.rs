//! Ctrl-C: stop every child, remove scratch files and leave only whole rows behind.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, Once, PoisonError, RwLock, RwLockReadGuard};

use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

static GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());
static SCRATCH: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static ENDS_GENTLY: AtomicBool = AtomicBool::new(false);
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
        let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP]).expect("these can be caught");
        std::thread::spawn(move || {
            for signal in signals.forever() {
                if signal != SIGINT || !ENDS_GENTLY.swap(false, Ordering::Relaxed) {
                    shut_down(128 + signal);
                }
            }
        });
    });
}

/// Makes the next Ctrl-C only a request to finish, and returns the test for whether it has come.
pub fn end_gently() -> impl Fn() -> bool {
    ENDS_GENTLY.store(true, Ordering::Relaxed);
    || !ENDS_GENTLY.load(Ordering::Relaxed)
}

fn shut_down(code: i32) -> ! {
    let _stopped = RUNNING.write();
    for group in lock(&GROUPS).iter() {
        let _ = kill_process_group(*group, Signal::KILL);
    }
    for folder in lock(&SCRATCH).iter() {
        // Other threads may still be creating files in it.
        let _ = (0..5).any(|_| std::fs::remove_dir_all(folder).is_ok());
    }
    std::process::exit(code)
}

pub(super) fn track_group(group: Pid) {
    lock(&GROUPS).push(group);
}

pub(super) fn kill_group(group: Pid) {
    let _ = kill_process_group(group, Signal::KILL);
    lock(&GROUPS).retain(|tracked| *tracked != group);
}

/// A new private directory that is removed when dropped and on an interrupt.
#[derive(Debug)]
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new_in(parent: &Path) -> crate::Result<Self> {
        use crate::IoContext;
        let _running = defer();
        let folder = tempfile::Builder::new()
            .prefix("mergeproof-scratch-")
            .tempdir_in(std::path::absolute(parent).at(parent)?)
            .at(parent)?;
        lock(&SCRATCH).push(folder.path().to_owned());
        Ok(Self(folder))
    }

    /// In the system's temporary directory, or in memory where the machine has room for that
    /// and the user named no other: merges write many small files.
    pub fn temporary() -> crate::Result<Self> {
        let memory = Path::new("/dev/shm");
        let roomy = rustix::fs::statvfs(memory).is_ok_and(|fs| fs.f_bavail * fs.f_frsize > 1 << 30);
        if roomy
            && std::env::var_os("TMPDIR").is_none()
            && let Ok(scratch) = Self::new_in(memory)
        {
            return Ok(scratch);
        }
        Self::new_in(&std::env::temp_dir())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        lock(&SCRATCH).retain(|tracked| tracked != self.0.path());
    }
}
