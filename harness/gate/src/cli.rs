//! `guard` and `audit`.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use mergeproof_core::{Error, Result};
use mergeproof_host::command::{Exit, print, tell};
use mergeproof_host::files::read_text;
use mergeproof_host::oracle::Git;
use mergeproof_host::output::write_atomically;
use mergeproof_host::overlap::FilesInUse;
use mergeproof_host::repository::{Location, UserRepository};

use crate::options::{Messages, Options};
use crate::push::guard_push;
use crate::{BAR, Report, audit, format, guard};

const BODY_LIMIT: u64 = 16 << 20;

/// The gate's subcommands, which both binaries offer.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Tell what merging a branch would silently undo on its target
    #[command(after_help = "Examples:
  mergeproof guard                                 HEAD against the remote's default branch
  mergeproof guard --base main --head topic
  mergeproof guard --before topic@{1}              also what the last rebase lost
  mergeproof guard --title \"$TITLE\" --body-file body.md --format github

Exit: 0 nothing blocks, 1 a finding blocks, 2 no answer (a conflict, a bad ref, too little history).")]
    Guard(GuardArgs),
    /// Find the work that a branch has already lost, and what is still unrepaired
    #[command(after_help = "Examples:
  mergeproof audit                                 all of HEAD's first-parent history
  mergeproof audit v1.0..main --format json

Exit: 0 nothing blocks, 1 a likely accident is unrepaired, 2 no answer.")]
    Audit(AuditArgs),
}

/// The arguments of `guard`.
#[derive(clap::Args)]
pub struct GuardArgs {
    /// The target branch [default: the remote's default branch]
    #[arg(long, env = "BASE_SHA", value_name = "REV")]
    base: Option<String>,
    /// The branch to be merged [default: HEAD]
    #[arg(long, env = "HEAD_SHA", value_name = "REV")]
    head: Option<String>,
    /// The branch's head before a rebase or a forced push, whose own work must not be lost
    #[arg(long, value_name = "REV")]
    before: Option<String>,
    /// For a hook: the branch that a push takes from --before to --head, which is protected too
    #[arg(long, value_name = "REF")]
    pushed_to: Option<String>,
    /// The pull request's title, which may declare a revert
    #[arg(long, env = "PR_TITLE", hide_env_values = true, allow_hyphen_values = true)]
    title: Option<String>,
    /// The pull request's description, which may declare a revert
    #[arg(long, env = "PR_BODY", hide_env_values = true, allow_hyphen_values = true)]
    body: Option<String>,
    /// Read the description from a file instead
    #[arg(long, value_name = "FILE")]
    body_file: Option<PathBuf>,
    #[command(flatten)]
    common: CommonArgs,
}

/// The arguments of `audit`.
#[derive(clap::Args)]
pub struct AuditArgs {
    /// OLD..NEW, or a revision with all its history
    #[arg(default_value = "HEAD")]
    range: String,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(clap::Args)]
struct CommonArgs {
    /// Any directory of the repository [default: the one that `git` would use here]
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// Let no title, description or commit message excuse anything
    #[arg(long)]
    ignore_declarations: bool,
    /// Let every finding block
    #[arg(long)]
    strict: bool,
    /// The points at which a finding blocks; a higher bar blocks less
    #[arg(long, value_name = "POINTS", default_value_t = BAR, allow_negative_numbers = true, conflicts_with = "strict")]
    bar: i32,
    /// Let a partial clone fetch the files that the answer needs
    #[arg(long)]
    fetch: bool,
    /// Search the last N changes to each file, however old [default: by age]
    #[arg(long, value_name = "N")]
    history_window: Option<NonZeroUsize>,
    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Also write the report to a file as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Also write the report to a file as Markdown, such as a step's summary
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Github,
    Sarif,
}

/// Prints the report. An error means that there is no answer.
pub fn run(command: Command) -> Result<Exit> {
    // Whatever goes wrong, a gate's callers must see "no answer".
    let outcome = std::panic::catch_unwind(|| match &command {
        Command::Guard(args) => args.common.conclude(&run_guard(args)?),
        Command::Audit(args) => args.common.conclude(&run_audit(args)?),
    });
    outcome.unwrap_or_else(|_| Err(Error::Refused("mergeproof failed; this is a bug".into())))
}

fn run_guard(args: &GuardArgs) -> Result<Report> {
    let repository = &args.common.open(args.body_file.as_ref())?;
    let target = || gitlab("TARGET_BRANCH_NAME").map(|name| format!("refs/remotes/origin/{name}"));
    let base = given(&args.base).or_else(|| gitlab("TARGET_BRANCH_SHA")).or_else(target);
    let base_name = base.map_or_else(|| repository.default_branch(), Ok)?;
    let head = given(&args.head).or_else(|| gitlab("SOURCE_BRANCH_SHA"));
    let [base, head] = repository.resolve([&base_name, head.as_deref().unwrap_or("HEAD")])?;
    // Hooks and events give zeros for a branch that is new.
    let before = given(&args.before).filter(|name| name.bytes().any(|digit| digit != b'0'));
    let body = args.body_file.as_ref().map(|path| read_text(path, BODY_LIMIT)).transpose()?;
    let options = &Options {
        title: given(&args.title).or_else(|| gitlab("TITLE")).unwrap_or_default(),
        body: body.or(given(&args.body)).or_else(|| gitlab("DESCRIPTION")).unwrap_or_default(),
        before: before.map(|name| repository.resolve([&name])).transpose()?.map(|[id]| id),
        ..args.common.options()
    };
    let Some(branch) = &args.pushed_to else {
        return args.common.with_fetching(repository, || guard(repository, base, head, options));
    };
    let is_the_target = branch_name(&repository.full_name(&base_name)?) == branch_name(branch);
    let base = (!is_the_target).then_some(base);
    args.common.with_fetching(repository, || guard_push(repository, base, head, options))
}

/// CI systems set a variable that does not apply to nothing.
fn given(value: &Option<String>) -> Option<String> {
    value.clone().filter(|value| !value.is_empty())
}

fn gitlab(name: &str) -> Option<String> {
    given(&std::env::var(format!("CI_MERGE_REQUEST_{name}")).ok())
}

/// What a branch is called, here and on its remote.
fn branch_name(name: &str) -> &str {
    let remote = || Some(name.strip_prefix("refs/remotes/")?.split_once('/')?.1);
    name.strip_prefix("refs/heads/").or_else(remote).unwrap_or(name)
}

fn run_audit(args: &AuditArgs) -> Result<Report> {
    let repository = args.common.open(None)?;
    let (since, tip) = repository.resolve_range(&args.range)?;
    args.common
        .with_fetching(&repository, || audit(&repository, since, tip, &args.common.options()))
}

impl CommonArgs {
    /// Refuses outputs that would replace a part of the repository, `input` or each other.
    fn open(&self, input: Option<&PathBuf>) -> Result<UserRepository> {
        let location = self.repo.clone().map_or(Location::Ambient, Location::Holding);
        let repository = UserRepository::open(Git::locate(None)?, location)?;
        let mut files = FilesInUse::default();
        for git_dir in repository.git_dirs() {
            files.reads_repository(git_dir);
        }
        files.reads(input).prints()?.writes(self.json.iter().chain(&self.markdown))?;
        Ok(repository)
    }

    fn options(&self) -> Options {
        Options {
            messages: if self.ignore_declarations { Messages::Ignored } else { Messages::Heeded },
            history_window: self.history_window.map(NonZeroUsize::get),
            strict: self.strict,
            bar: Some(self.bar),
            ..Options::default()
        }
    }

    /// Each file that is fetched may show that another is needed.
    fn with_fetching(
        &self,
        repository: &UserRepository,
        answer: impl Fn() -> Result<Report>,
    ) -> Result<Report> {
        let mut fetched = BTreeSet::new();
        loop {
            let report = answer();
            let missing = match &report {
                Ok(report) => report.missing.clone(),
                Err(Error::MissingObject(id)) => [*id].into(),
                Err(_) => return report,
            };
            let new = Vec::from_iter(missing.into_iter().filter(|id| fetched.insert(*id)));
            if !self.fetch || new.is_empty() {
                return report;
            }
            repository.fetch(&new)?;
        }
    }

    fn conclude(&self, report: &Report) -> Result<Exit> {
        if let Some(path) = &self.json {
            write_atomically(path, |out| out.write_all(format::json(report).as_bytes()))?;
        }
        if let Some(path) = &self.markdown {
            write_atomically(path, |out| out.write_all(format::markdown(report).as_bytes()))?;
        }
        print(match self.format {
            Format::Text => format::text(report),
            Format::Json => format::json(report),
            Format::Github => format::github(report),
            Format::Sarif => format::sarif(report),
        })?;
        if report.nothing_to_do {
            tell("Nothing to check: there is no commit that the target lacks.");
        }
        report.unanswered.iter().for_each(|why| tell(format_args!("not answered: {why}")));
        if !report.blocks() && !report.unanswered.is_empty() {
            return Err(Error::Refused(
                "this cannot be called clean while a question is open".into(),
            ));
        }
        Ok(Exit::wrong_if(report.blocks()))
    }
}
