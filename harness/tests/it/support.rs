//! Running the binary and Git from a test.

// Two test binaries share this file, and each uses a part of it.
#![allow(dead_code)]

use std::path::Path;
use std::process::Command;

use serde_json::Value;

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The binary, started in `folder`, which also takes its temporary files.
pub fn mergeproof(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mergeproof"));
    command.current_dir(folder).env("TMPDIR", folder);
    command
}

#[derive(Clone, Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Each line of stdout, as JSON.
    pub fn rows(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "no {words:?} in: {}", self.stderr);
        self
    }
}

pub fn finish(command: &mut Command) -> Finished {
    let output = command.output().unwrap();
    Finished {
        code: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

/// Runs Git in `folder` with no user's configuration, and returns its trimmed stdout.
#[track_caller]
pub fn git(folder: &Path, args: &[&str]) -> String {
    let mut command = mergeproof_host::process::isolated("git");
    command.current_dir(folder).env("GIT_CONFIG_NOSYSTEM", "1");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]).args(args);
    finish(&mut command).exits(0).stdout.trim().to_owned()
}

pub fn make_executable(path: &Path) {
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}
