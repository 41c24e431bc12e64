//! The options that say what merges: shared by every command that runs an engine.

use std::path::PathBuf;
use std::time::Duration;

use mergeproof_core::{Error, IoContext, Result};
use mergeproof_engines::{Context, EngineTable};
use mergeproof_host::oracle::Git;
use mergeproof_host::overlap::FilesInUse;
use mergeproof_host::releases::MissingRelease;
use mergeproof_host::schedule::default_jobs;
use mergeproof_host::scratch::Scratch;
use mergeproof_host::shell_word;
use mergeproof_oak as oak;

use crate::report::known_bugs::KnownBugs;
use crate::run::{Executor, Slot, Validator};

#[derive(clap::Args)]
pub struct EngineArgs {
    /// gix (the default), libgit2, git, git-porcelain, jj, oak, oak-hosted, dulwich,
    /// isomorphic-git, exec:COMMAND or driver:COMMAND. Some take :PATH or @VERSION. Repeatable
    #[arg(long = "engine", value_name = "ENGINE")]
    engines: Vec<String>,
    /// The Git that serves as the oracle [default: git on the PATH]
    #[arg(long, value_name = "PATH")]
    git_bin: Option<PathBuf>,
    /// The Oak binary under test; alone, it implies --engine oak
    #[arg(long, value_name = "PATH")]
    oak_bin: Option<PathBuf>,
    /// A check for each merged file, such as a compiler; %A stands for the file. It counts only
    /// where the inputs pass it
    #[arg(long, value_name = "COMMAND")]
    validate: Option<String>,
    /// Merges at a time [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// How long one merge may take
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// Where to work and keep evidence [default: the system's temporary directory]
    #[arg(long, value_name = "DIR")]
    pub workdir: Option<PathBuf>,
    /// Use this file in place of the built-in known bugs
    #[arg(long, value_name = "FILE")]
    pub known_bugs: Option<PathBuf>,
}

/// The engines are dropped, and their servers stopped, before their files are removed.
pub struct OpenExecutor {
    pub executor: Executor,
    _scratch: Scratch,
}

impl EngineArgs {
    pub fn open(&self) -> Result<OpenExecutor> {
        let specs = self.specs();
        if self.oak_bin.is_some() && !specs.iter().any(|spec| oak::Settings::takes_bin(spec)) {
            let message = "no engine would use --oak-bin; add --engine oak or --engine oak-hosted";
            return Err(Error::Refused(message.into()));
        }
        let validator =
            self.validate.as_ref().map(|it| Validator::new(it, self.timeout)).transpose()?;
        let git = self.git()?;
        let scratch = match &self.workdir {
            Some(folder) => {
                std::fs::create_dir_all(folder).at(folder).and_then(|()| Scratch::new_in(folder))
            }
            None => Scratch::temporary(),
        }?;
        let mut table = EngineTable::built_in();
        oak::Settings { bin: self.oak_bin.clone(), missing_release: MissingRelease::Install }
            .add_to(&mut table);
        crate::shipped::add_to(&mut table, MissingRelease::Install);
        let context = Context { scratch: scratch.path().to_owned(), git };
        let engines = specs.iter().map(|spec| table.open(spec, &context));
        let engines = engines.collect::<Result<Vec<_>>>()?;
        let labels: Vec<String> = engines.iter().map(|engine| engine.identity().label()).collect();
        if let Some(twin) = (0..labels.len()).find(|at| labels[..*at].contains(&labels[*at])) {
            let message = format!("two engines are both `{}`; run them separately", labels[twin]);
            return Err(Error::Refused(message));
        }
        let executor = Executor::new(context.git, engines, context.scratch, self.timeout)
            .validating(validator);
        Ok(OpenExecutor { executor, _scratch: scratch })
    }

    pub fn git(&self) -> Result<Git> {
        Git::locate(self.git_bin.as_deref())
    }

    /// With the files that these options name as inputs, an engine's program or script among them.
    pub fn files(&self) -> FilesInUse {
        let commands = self.engines.iter().filter_map(|spec| Some(spec.split_once(':')?.1));
        let words = commands
            .chain(self.validate.as_deref())
            .flat_map(|command| shlex::split(command).unwrap_or_default());
        let mut files = FilesInUse::default();
        files.reads([&self.git_bin, &self.oak_bin, &self.known_bugs].into_iter().flatten());
        files.reads(words.map(PathBuf::from).filter(|word| word.is_file()));
        files
    }

    pub fn jobs(&self) -> usize {
        self.jobs.map_or_else(default_jobs, usize::from)
    }

    pub fn known_bugs(&self) -> Result<KnownBugs> {
        KnownBugs::load_or_embedded(self.known_bugs.as_deref())
    }

    /// For each engine, what to put before and after a subcommand's own arguments to run it
    /// again from anywhere.
    pub fn invocations(&self) -> Vec<Invocation> {
        let this = std::env::current_exe().ok();
        let on_path = which::which("mergeproof")
            .and_then(|found| found.canonicalize().map_err(|_| which::Error::CannotCanonicalize))
            .ok();
        let program = this.filter(|this| Some(this) != on_path.as_ref());
        let program =
            program.map_or("mergeproof".to_owned(), |path| shell_word(&path.to_string_lossy()));
        let invocation = |spec: &String| {
            let paths = [
                ("--git-bin", self.git_bin.as_ref()),
                ("--oak-bin", self.oak_bin.as_ref().filter(|_| oak::Settings::takes_bin(spec))),
                ("--known-bugs", self.known_bugs.as_ref()),
            ];
            let validate = self.validate.iter().map(|it| format!(" --validate {}", shell_word(it)));
            let paths: Vec<String> = paths
                .into_iter()
                .filter_map(|(flag, path)| {
                    Some(format!(" {flag} {}", shell_word(&path?.to_string_lossy())))
                })
                .chain(validate)
                .collect();
            // Commands and paths may be relative.
            let here =
                std::env::current_dir().ok().filter(|_| spec.contains(':') || !paths.is_empty());
            let cd = here.map_or(String::new(), |here| {
                format!("cd {} && ", shell_word(&here.to_string_lossy()))
            });
            Invocation {
                before: format!("{cd}{program}"),
                after: format!("--engine {}{}", shell_word(spec), paths.concat()),
            }
        };
        self.specs().iter().map(invocation).collect()
    }

    fn specs(&self) -> Vec<String> {
        match (self.engines.is_empty(), self.oak_bin.is_some()) {
            (true, true) => vec!["oak".to_owned()],
            (true, false) => vec!["gix".to_owned()],
            (false, _) => self.engines.clone(),
        }
    }
}

pub struct Invocation {
    before: String,
    after: String,
}

impl Invocation {
    /// The command that makes this one row again.
    pub fn repro(&self, slot: Slot) -> String {
        let only = format!("--only={}", globset::escape(&slot.id()));
        self.command(slot.case.found_by.iter().chain([&only]).map(String::as_str))
    }

    pub fn command<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> String {
        let arguments: Vec<String> = arguments.into_iter().map(shell_word).collect();
        format!("{} {} {}", self.before, arguments.join(" "), self.after)
    }
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (1e-3..=1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a number of seconds above 0")
}
