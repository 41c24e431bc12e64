use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use mergeproof_core::{Error, Operation, Result};
use mergeproof_host::command::{Exit, tell};

use super::run::{Common, execute};
use crate::case::Case;
use crate::source::Catalog;
use crate::source::replay::{Pair, Replay, Repository};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a repository's real merges through an engine; the repository is only read
    #[command(after_help = EXAMPLES)]
    Replay(Args),
}

const EXAMPLES: &str = "\
Examples:
  mergeproof replay . --max-count 100 > run.jsonl
  mergeproof replay ~/src/git v2.50.0..v2.51.0 --engine gix --engine libgit2
  mergeproof replay . --max-count 100 --operation rebase --engine libgit2
  mergeproof replay . --pair main topic my-merge
  mergeproof replay project.git --pairs pairs.txt";

#[derive(clap::Args)]
pub struct Args {
    /// The top of a work tree, or a Git directory
    repo: PathBuf,
    /// The merges that a revision reaches, or those in FROM..TO
    #[arg(default_value = "HEAD", group = "selection")]
    range: String,
    /// Merge the pairs of this file instead, one a line: OURS THEIRS ID
    #[arg(long, value_name = "FILE", group = "selection")]
    pairs: Option<PathBuf>,
    /// Merge this one pair instead
    #[arg(long, num_args = 3, value_names = ["OURS", "THEIRS", "ID"], group = "selection")]
    #[arg(allow_hyphen_values = true, action = clap::ArgAction::Set)]
    pair: Option<Vec<String>>,
    /// Only the newest N merges, or the first N pairs
    #[arg(short = 'n', long, value_name = "N")]
    max_count: Option<usize>,
    /// In a checkout of the first parent, do this with the second instead of a plain merge
    #[arg(long, value_name = "OPERATION", value_parser = operations())]
    operation: Option<Operation>,
    #[command(flatten)]
    common: Common,
}

pub fn run(Command::Replay(args): Command) -> Result<Exit> {
    let repository = Repository::open(&args.repo, args.common.engines.git()?)?;
    let mut files = args.common.engines.files();
    for git_dir in repository.git_dirs() {
        files.reads_repository(git_dir);
    }
    args.common.check_outputs(files.reads(&args.pairs))?;
    let Replay { cases, skipped, cut_short } = select(&repository, &args)?;
    let (found, unfit) = (cases.len() + skipped.len(), skipped.len());
    let mut skipped: Vec<_> = skipped.into_iter().map(|(id, why)| (id, why.to_string())).collect();
    skipped.extend(cut_short.map(|why| ("older merges".to_owned(), why)));
    if cases.is_empty() {
        let reasons: String = skipped.iter().map(|(id, why)| format!("\n  {id}: {why}")).collect();
        return Err(Error::Refused(format!("there is no merge to replay{reasons}")));
    }
    let cases = cases.into_iter().map(|case| under(args.operation, case)).collect();
    let exit = execute(Catalog { cases, skipped }, &args.common)?;
    if unfit > 0 {
        tell(format_args!("{unfit} of {found} merges could not be replayed"));
    }
    Ok(exit)
}

fn operations() -> impl TypedValueParser<Value = Operation> {
    let names = Operation::ALL.map(|it| &*it.to_string().leak());
    PossibleValuesParser::new(names).map(|name| {
        Operation::ALL.into_iter().find(|it| it.to_string() == name).expect("it is one of them")
    })
}

fn under(operation: Option<Operation>, case: Case) -> Case {
    let Some(operation) = operation else { return case };
    let found_by =
        case.found_by.iter().cloned().chain([format!("--operation={operation}")]).collect();
    Case { id: format!("{}/{operation}", case.id), found_by, ..case.under(operation) }
}

fn select(repository: &Repository, args: &Args) -> Result<Replay> {
    match (&args.pairs, &args.pair) {
        (Some(file), _) => repository.pairs_in(file, args.max_count),
        (_, Some(fields)) => {
            let fields: Vec<&str> = fields.iter().map(String::as_str).collect();
            repository.pair(&Pair::new(&fields).map_err(Error::Refused)?)
        }
        _ => repository.merges(&args.range, args.max_count),
    }
}
