//! Child processes with a deadline, an output limit and no survivors.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use mergeproof_core::Failure;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::Pid;

use crate::interrupt::{Input, lock};
use crate::{cutoff, interrupt};

/// A child that writes more than this without being read is flooding.
pub const OUTPUT_LIMIT: usize = 256 << 20;
const STDERR_KEPT: usize = 64 << 10;
const TAIL_LENGTH: usize = 600;
/// How soon we notice that a child has left while a grandchild still holds its pipes.
const EXIT_CHECK: Duration = Duration::from_millis(50);

/// The variables by which a hook or an alias points Git at one repository, whatever the directory.
const REPOSITORY_VARIABLES: [&str; 13] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// Why a child gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum Stopped {
    /// It passed this deadline.
    #[error("no answer within {} s", .0.as_secs_f64())]
    TimedOut(Duration),
    /// It passed [`OUTPUT_LIMIT`].
    #[error("wrote more than {} MiB", OUTPUT_LIMIT >> 20)]
    Flooded,
    /// The thread's [`cutoff`] has passed.
    #[error("called off")]
    CalledOff,
    /// It could not be started or read.
    #[error("{0}")]
    Io(#[from] io::Error),
}

impl From<Stopped> for Failure {
    fn from(stopped: Stopped) -> Self {
        match stopped {
            Stopped::Io(error) => Self::Harness(error.to_string()),
            Stopped::CalledOff => Self::Skipped,
            Stopped::TimedOut(_) | Stopped::Flooded => Self::Engine(stopped.to_string()),
        }
    }
}

/// What a child left when it ended.
#[derive(Debug)]
pub struct Output {
    /// How it ended.
    pub status: ExitStatus,
    /// All that it wrote to stdout.
    pub stdout: Vec<u8>,
    /// The end of what it wrote to stderr.
    pub stderr: Vec<u8>,
}

/// The last few hundred bytes of a program's output, for a message.
pub fn tail(output: &[u8]) -> String {
    let output = output.trim_ascii();
    let start = output.len().saturating_sub(TAIL_LENGTH);
    output[start..].to_str_lossy().into_owned()
}

/// A command that inherits nothing but `PATH`, so no user's setting changes a result.
pub fn isolated(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("LC_ALL", "C");
    command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command
}

/// A command with the user's environment, less what would lead Git to the user's repository.
pub fn outside_repository(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for name in REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    command
}

/// The name of the first program of a shell command. The error goes on a sentence about that.
pub fn program_of(command: &str) -> Result<String, String> {
    const LOOKUP: &str = r#"case $0 in */*) test -x "$0" ;; *) command -v -- "$0" ;; esac"#;
    let words = shlex::split(command).ok_or("has an unclosed quote")?;
    let program = words.iter().find(|word| !word.contains('=')).ok_or("names no command")?;
    let found = run(isolated("sh").args(["-c", LOOKUP, program]), b"", Duration::from_secs(30));
    if !found.is_ok_and(|found| found.status.success()) {
        return Err(format!("starts with `{program}`, which is not a program that can be run"));
    }
    Ok(program.rsplit('/').next().unwrap_or(program).to_owned())
}

/// Runs `command` to its end with `input` on its stdin.
pub fn run(command: &mut Command, input: &[u8], timeout: Duration) -> Result<Output, Stopped> {
    Child::spawn(command)?.finish(input, timeout)
}

/// A child in a process group of its own. Dropping it kills the whole group.
#[derive(Debug)]
pub struct Child {
    process: std::process::Child,
    reaped: bool,
    stdin: Input,
    stdout: Stream,
    stderr: Stream,
}

#[derive(Debug)]
struct Stream {
    pipe: Option<File>,
    data: Vec<u8>,
    total: usize,
}

impl Child {
    /// With its three streams as pipes.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        Self::start(command, |_| None)
    }

    /// For a child that cleans up when its input ends. An interrupt lets it.
    pub fn spawn_tidy(command: &mut Command) -> io::Result<Self> {
        Self::start(command, |stdin| Some(stdin.clone()))
    }

    fn start(command: &mut Command, closed_first: fn(&Input) -> Option<Input>) -> io::Result<Self> {
        let _running = interrupt::defer();
        let mut process = command
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let child = Self {
            stdin: Arc::new(Mutex::new(process.stdin.take().map(into_file).map(Arc::new))),
            stdout: Stream::new(process.stdout.take().map(into_file)),
            stderr: Stream::new(process.stderr.take().map(into_file)),
            reaped: false,
            process,
        };
        interrupt::track_group(Pid::from_child(&child.process), closed_first(&child.stdin));
        if let Some(stdin) = &*lock(&child.stdin) {
            rustix::io::ioctl_fionbio(stdin, true)?;
        }
        Ok(child)
    }

    /// The child sees the end of its stdin.
    pub fn close_input(&self) {
        lock(&self.stdin).take();
    }

    /// Sends `input`, then waits for one line of output. `None` means that the child ended first.
    pub fn exchange(
        &mut self,
        mut input: &[u8],
        timeout: Duration,
    ) -> Result<Option<Vec<u8>>, Stopped> {
        let started = Instant::now();
        let mut searched = 0;
        self.stdout.total = self.stdout.data.len();
        self.stderr.total = 0;
        loop {
            if let Some(at) = self.stdout.data[searched..].find_byte(b'\n') {
                let rest = self.stdout.data.split_off(searched + at + 1);
                return Ok(Some(std::mem::replace(&mut self.stdout.data, rest)));
            }
            searched = self.stdout.data.len();
            if self.stdout.pipe.is_none() {
                return Ok(None);
            }
            self.pump(&mut input, started, timeout)?;
        }
    }

    /// Sends `input`, closes stdin and waits for the child to end.
    pub fn finish(mut self, mut input: &[u8], timeout: Duration) -> Result<Output, Stopped> {
        let started = Instant::now();
        while self.stdout.pipe.is_some() || self.stderr.pipe.is_some() {
            if input.is_empty() {
                self.close_input();
            }
            self.pump(&mut input, started, timeout)?;
        }
        self.close_input();
        let mut pause = Duration::from_micros(20);
        while !self.has_exited() {
            remaining(started, timeout)?;
            std::thread::sleep(pause);
            pause = EXIT_CHECK.min(pause * 2);
        }
        Ok(Output {
            status: self.reap()?,
            stdout: std::mem::take(&mut self.stdout.data),
            stderr: std::mem::take(&mut self.stderr.data),
        })
    }

    /// Does not wait.
    pub fn has_exited(&self) -> bool {
        interrupt::has_exited(Pid::from_child(&self.process))
    }

    /// Moves whatever bytes can be moved, waiting briefly if there are none.
    fn pump(
        &mut self,
        input: &mut &[u8],
        started: Instant,
        timeout: Duration,
    ) -> Result<(), Stopped> {
        let stdin = lock(&self.stdin).clone();
        stdin.iter().for_each(|stdin| send(stdin, input));
        let wait = remaining(started, timeout)?.min(EXIT_CHECK);
        let wait = Timespec::try_from(wait).expect("a few milliseconds fit");
        let stdin = stdin.as_deref().filter(|_| !input.is_empty());
        let watched = [
            (self.stdout.pipe.as_ref(), PollFlags::IN),
            (self.stderr.pipe.as_ref(), PollFlags::IN),
            (stdin, PollFlags::OUT),
        ];
        let mut fds: Vec<_> = watched
            .iter()
            .filter_map(|(pipe, flags)| Some(PollFd::new((*pipe)?, *flags)))
            .collect();
        let ready = rustix::io::retry_on_intr(|| poll(&mut fds, Some(&wait)));
        if ready.map_err(io::Error::from)? == 0 && self.has_exited() {
            interrupt::kill_group(Pid::from_child(&self.process));
        }
        let readable: Vec<bool> = fds.iter().map(|fd| !fd.revents().is_empty()).collect();
        let open = [&mut self.stdout, &mut self.stderr].into_iter();
        for (stream, readable) in open.filter(|stream| stream.pipe.is_some()).zip(readable) {
            if readable {
                stream.receive()?;
            }
        }
        if self.stderr.data.len() > 2 * STDERR_KEPT {
            let excess = self.stderr.data.len() - STDERR_KEPT;
            self.stderr.data.drain(..excess);
        }
        Ok(())
    }

    fn reap(&mut self) -> io::Result<ExitStatus> {
        if !std::mem::replace(&mut self.reaped, true) {
            interrupt::kill_group(Pid::from_child(&self.process));
        }
        self.process.wait()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.reap();
    }
}

impl Stream {
    fn new(pipe: Option<File>) -> Self {
        Self { pipe, data: Vec::new(), total: 0 }
    }

    fn receive(&mut self) -> Result<(), Stopped> {
        let Some(pipe) = &mut self.pipe else {
            return Ok(());
        };
        let mut buffer = [0; 16 << 10];
        let length = pipe.read(&mut buffer)?;
        if length == 0 {
            self.pipe = None;
        }
        self.data.extend_from_slice(&buffer[..length]);
        self.total += length;
        if self.total > OUTPUT_LIMIT {
            return Err(Stopped::Flooded);
        }
        Ok(())
    }
}

fn send(mut stdin: &File, input: &mut &[u8]) {
    if input.is_empty() {
        return;
    }
    match stdin.write(input) {
        Ok(length) => *input = &input[length..],
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
        // It stopped reading; its exit status and stderr say why.
        Err(_) => *input = &[],
    }
}

fn into_file(pipe: impl Into<OwnedFd>) -> File {
    File::from(pipe.into())
}

fn remaining(started: Instant, timeout: Duration) -> Result<Duration, Stopped> {
    if cutoff::has_passed() {
        return Err(Stopped::CalledOff);
    }
    let left = timeout.checked_sub(started.elapsed());
    left.ok_or(Stopped::TimedOut(timeout))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATIENT: Duration = Duration::from_secs(120);

    fn shell(script: &str) -> Command {
        let mut command = isolated("sh");
        command.args(["-c", script]);
        command
    }

    #[test]
    fn input_larger_than_a_pipe_comes_back_whole() {
        let input = vec![b'x'; 1 << 20];
        let output = run(&mut shell("cat"), &input, PATIENT).unwrap();
        assert_eq!(output.stdout, input);
    }

    #[test]
    fn a_hang_times_out() {
        let stopped = run(&mut shell("sleep 600"), b"", Duration::from_millis(50));
        assert!(matches!(stopped, Err(Stopped::TimedOut(_))));
    }

    #[test]
    fn a_flood_is_cut_off() {
        let stopped = run(&mut shell("cat /dev/zero >&2"), b"", PATIENT);
        assert!(matches!(stopped, Err(Stopped::Flooded)));
    }

    #[test]
    fn a_grandchild_holding_the_pipes_does_not_hold_the_run() {
        let output = run(&mut shell("sleep 600 & echo done; exit 3"), b"", PATIENT).unwrap();
        assert_eq!(output.status.code(), Some(3));
        assert_eq!(output.stdout, b"done\n");
    }

    #[test]
    fn lines_are_exchanged_until_the_child_ends() {
        let mut child = Child::spawn(&mut shell("read word; echo $word$word")).unwrap();
        assert_eq!(child.exchange(b"a\n", PATIENT).unwrap().unwrap(), b"aa\n");
        assert_eq!(child.exchange(b"b\n", PATIENT).unwrap(), None);
    }
}
