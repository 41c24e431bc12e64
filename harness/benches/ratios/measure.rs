//! The wall time and the peak memory of a command.

use std::fmt;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub struct Work<'a> {
    pub folder: &'a Path,
    pub seed: u64,
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    /// Of the process itself, without its children; 0 where the system does not say.
    pub peak_mib: u64,
}

impl fmt::Display for Cost {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:.3} s, {} MiB", self.seconds, self.peak_mib)
    }
}

pub fn best_of(times: usize, mut measure: impl FnMut() -> Cost) -> Cost {
    (0..times).map(|_| measure()).min_by(|a, b| a.seconds.total_cmp(&b.seconds)).unwrap()
}

impl Work<'_> {
    pub fn mergeproof(&self, args: &str) -> Cost {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mergeproof"));
        self.time(
            command.args(args.split(' ')).current_dir(self.folder).env("TMPDIR", self.folder),
            None,
        )
    }

    /// Exit code 1 is a verdict. Any higher one means that the work was not done.
    pub fn time(&self, command: &mut Command, input: Option<&Path>) -> Cost {
        let [output, log] = ["output", "log"].map(|name| self.folder.join(name));
        command.stdout(File::create(output).unwrap()).stderr(File::create(&log).unwrap());
        command.stdin(input.map_or(Stdio::null(), |path| File::open(path).unwrap().into()));
        let started = Instant::now();
        let mut child = command.spawn().unwrap();
        let id = child.id();
        let (status, seconds, peak_mib) = std::thread::scope(|scope| {
            let watcher = scope.spawn(|| peak_mib(id));
            (child.wait().unwrap(), started.elapsed().as_secs_f64(), watcher.join().unwrap())
        });
        assert!(
            matches!(status.code(), Some(0 | 1)),
            "{command:?}: {}",
            fs::read_to_string(log).unwrap()
        );
        Cost { seconds, peak_mib }
    }

    /// Keeps the last command's stdout under a name.
    pub fn keep_output(&self, name: &str) -> PathBuf {
        fs::rename(self.folder.join("output"), self.folder.join(name)).unwrap();
        self.folder.join(name)
    }
}

/// Reads the high-water mark until the process ends.
fn peak_mib(process: u32) -> u64 {
    let read = || {
        std::thread::sleep(Duration::from_millis(10));
        let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<u64>().ok()
    };
    std::iter::from_fn(read).last().unwrap_or(0) >> 10
}
