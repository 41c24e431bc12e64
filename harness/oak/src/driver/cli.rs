//! The `oak` binary: what it is, and running it with nothing of the user's around it.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex, OnceLock};
use std::time::{Duration, Instant};
use std::{env, fs, io};

use bstr::ByteSlice;
use mergeproof_core::{Error, Failure, IoContext, Result, Step};
use mergeproof_host::interrupt::lock;
use mergeproof_host::process::Output;
use mergeproof_host::scratch::Scratch;
use mergeproof_host::{cutoff, process};
use regex::Regex;
use serde::de::DeserializeOwned;

/// Oak names a new branch after the author, with six random digits.
const AUTHOR: &str = "tester";
pub(super) static BRANCH_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("{AUTHOR}-[0-9a-f]{{6}}")));
/// Stands in for a server before there is one, so that Oak never falls back to its public host.
const NO_SERVER: &str = "http://127.0.0.1:1";
pub(super) const START_LIMIT: Duration = Duration::from_secs(60);

pub(super) struct Program {
    pub bin: PathBuf,
    pub version: String,
    sha256: OnceLock<Option<String>>,
    scratch: Scratch,
}

impl Program {
    pub fn new(bin: &Path, scratch: &Path) -> Result<Self> {
        let mut program = Self {
            bin: std::path::absolute(bin).at(bin)?,
            version: String::new(),
            sha256: OnceLock::new(),
            scratch: Scratch::new_in(scratch)?,
        };
        program.furnish_home().at(program.home())?;
        let said = program.ask(&["--version"]);
        let version = said.strip_prefix("oak ").and_then(|rest| rest.split_whitespace().next());
        program.version = version.map(str::to_owned).ok_or_else(|| {
            Error::Refused(format!(
                "{} is not Oak: --version does not say `oak VERSION`",
                bin.display()
            ))
        })?;
        Ok(program)
    }

    fn furnish_home(&self) -> io::Result<()> {
        let (bin, certificates) = (self.home().join("bin"), self.home().join("certificates"));
        fs::create_dir_all(&bin)?;
        fs::write(bin.join("git"), include_bytes!("git_stand_in.sh"))?;
        fs::set_permissions(bin.join("git"), Permissions::from_mode(0o755))?;
        fs::create_dir(&certificates)?;
        fs::write(certificates.join("root.pem"), include_bytes!("unused_root.pem"))
    }

    /// Where everything of this engine's is kept.
    pub fn folder(&self) -> &Path {
        self.scratch.path()
    }

    fn home(&self) -> PathBuf {
        self.folder().join("home")
    }

    pub fn sha256(&self) -> Option<String> {
        self.sha256.get_or_init(|| mergeproof_host::files::sha256_of_file(&self.bin).ok()).clone()
    }

    /// What it prints for `args`, or nothing if it refuses them.
    pub fn ask(&self, args: &[&str]) -> String {
        let mut command = self.command(&self.bin, NO_SERVER);
        // The answer is remembered, so it must not be cut off.
        let output =
            cutoff::under(None, || process::run(command.args(args), b"", START_LIMIT).ok());
        let output = output.filter(|output| output.status.success());
        output.map(|output| output.stdout.to_str_lossy().into_owned()).unwrap_or_default()
    }

    /// Runs `program` in Oak's private environment.
    pub fn command(&self, program: &Path, remote: &str) -> Command {
        let home = self.home();
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path =
            env::join_paths([home.join("bin")].into_iter().chain(env::split_paths(&inherited)));
        let mut command = process::isolated(program);
        command.current_dir(self.folder()).env("PATH", path.unwrap_or(inherited));
        command.env("HOME", &home).env("TMPDIR", &home);
        command.env("SSL_CERT_FILE", home.join("certificates/root.pem"));
        command.env("SSL_CERT_DIR", home.join("certificates"));
        command.envs([
            ("OAK_REMOTE", remote),
            ("OAK_NO_UPDATE_CHECK", "1"),
            ("OAK_AUTHOR", AUTHOR),
            ("GIT_CONFIG_NOSYSTEM", "1"),
        ]);
        command
    }

    /// `text` without what differs from run to run, so that rows repeat.
    pub fn scrub(&self, text: &str) -> String {
        static VARYING: LazyLock<[(Regex, &str); 5]> = LazyLock::new(|| {
            [
                (pattern(r"127\.0\.0\.1:[0-9]+"), "127.0.0.1:PORT"),
                (pattern(r"\bmergeproof-case-[0-9]+"), "CASE"),
                (BRANCH_NAME.clone(), "BRANCH"),
                (pattern(r"\b([0-9a-f]{64}|[0-9a-f]{12})\b"), "HASH"),
                (pattern(r"\([0-9]+\) panicked"), "panicked"),
            ]
        });
        let text = text.replace(&*self.folder().to_string_lossy(), "WORK");
        VARYING
            .iter()
            .fold(text, |text, (varying, name)| varying.replace_all(&text, *name).into_owned())
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?-u){text}")).expect("our own patterns are valid")
}

/// The commands of one case.
#[derive(Default)]
pub(super) struct Log(Mutex<Vec<Step>>);

impl Log {
    pub fn record(&self, step: Step) {
        lock(&self.0).push(step);
    }

    pub fn steps(&self) -> Vec<Step> {
        lock(&self.0).clone()
    }
}

/// Runs and records the commands of one case.
pub(super) struct Cli<'a> {
    pub program: &'a Program,
    pub remote: String,
    pub timeout: Duration,
    pub log: &'a Log,
}

impl Cli<'_> {
    /// Fails only if the command hangs or floods its output.
    pub fn attempt(&self, folder: &Path, args: &[&str]) -> Result<Reply, Failure> {
        let mut command = self.program.command(&self.program.bin, &self.remote);
        // Cases already run side by side, and a pool for each core costs more than a command's
        // work.
        command.env("TOKIO_WORKER_THREADS", "1").env("RAYON_NUM_THREADS", "1");
        let started = Instant::now();
        let output = process::run(command.current_dir(folder).args(args), b"", self.timeout);
        let finished = output.as_ref().ok();
        self.log.record(Step {
            argv: ["oak"].iter().chain(args).map(|arg| self.program.scrub(arg)).collect(),
            returncode: finished.and_then(|output| output.status.code()),
            ms: milliseconds(started),
            stderr_tail: self.program.scrub(&process::tail(finished.map_or(&[], |o| &o.stderr))),
        });
        let words = args.iter().take_while(|arg| ["--continue", args[0]].contains(arg));
        let name = words.copied().collect::<Vec<_>>().join(" ");
        let output = output.map_err(|stopped| match Failure::from(stopped) {
            Failure::Engine(cause) => Failure::Engine(format!("{name}: {cause}")),
            other => other,
        })?;
        let complaint = (!output.status.success())
            .then(|| format!("{name}: {}", self.program.scrub(&complaint(&output))));
        Ok(Reply { code: output.status.code(), stdout: output.stdout, complaint })
    }

    /// Any exit status but 0 is Oak's failure.
    pub fn run(&self, folder: &Path, args: &[&str]) -> Result<Reply, Failure> {
        self.attempt(folder, args)?.succeeded()
    }
}

pub(super) fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_micros() as f64 / 1000.0
}

/// How a command ended.
pub(super) struct Reply {
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    /// The command's name and its error, if it failed.
    pub complaint: Option<String>,
}

impl Reply {
    pub fn succeeded(mut self) -> Result<Self, Failure> {
        self.complaint.take().map_or(Ok(self), |complaint| Err(Failure::Engine(complaint)))
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        serde_json::from_slice(&self.stdout)
            .map_err(|error| Failure::Harness(format!("cannot read Oak's JSON: {error}")))
    }
}

/// The error without the progress before it. Under `--json` it may be on stdout.
fn complaint(output: &Output) -> String {
    let envelope = serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap_or_default();
    let stderr = [b"\n", &output.stderr[..]].concat();
    let on_stderr = stderr.split_once_str("\nerror: ").map(|(_, error)| error);
    let said = on_stderr.or(envelope["error"]["message"].as_str().map(str::as_bytes));
    let said = said.map_or_else(
        || format!("{}: {}", output.status, process::tail(&output.stderr)),
        process::tail,
    );
    said.replace('\n', " ")
}
