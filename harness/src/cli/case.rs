//! `show` and `shrink`, which each take one case.

use std::path::{Path, PathBuf};

use mergeproof_core::{Error, Result};
use mergeproof_host::command::{Exit, print, tell};
use mergeproof_host::overlap::FilesInUse;

use super::engines::EngineArgs;
use super::{exit, side_by_side};
use crate::case::Case;
use crate::report::summary::{Allowed, Summarizer};
use crate::report::text::one_line;
use crate::run::{Runner, Slot, with_circumstances};
use crate::search;
use crate::search::{Sketch, Triage};
use crate::source::replay::{Pair, Repository};
use crate::source::{Catalog, Filter, scenario_files, user_cases};

#[derive(clap::Args)]
struct Target {
    /// A scenario's id, with /A-B or /B-A for one direction; a scenario file; or a repository,
    /// such as a row's case_dir
    case: String,
    /// In a repository, the two commits to merge
    #[arg(long, num_args = 2, value_names = ["OURS", "THEIRS"], default_values = ["ours", "theirs"])]
    sides: Vec<String>,
    /// Look for the id in this scenario file or folder
    #[arg(long, value_name = "PATH")]
    scenarios: Vec<PathBuf>,
    #[command(flatten)]
    engines: EngineArgs,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mergeproof show field/git-rename-to-self/A-B --engine git
  mergeproof show found/lost-change-added-file-1f0c3a9e.toml --engine libgit2")]
pub struct ShowArgs {
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mergeproof shrink matrix/chmod--edit-top --engine oak@0.109.0
  mergeproof shrink path/to/repo --sides 'HEAD^1' 'HEAD^2' --engine libgit2 --out found/")]
pub struct ShrinkArgs {
    #[command(flatten)]
    target: Target,
    /// The folder for the scenario and the script
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    /// The most candidates to try
    #[arg(long, value_name = "N", default_value = "2000")]
    budget: u32,
}

impl Target {
    fn files(&self) -> Result<FilesInUse> {
        let mut files = self.engines.files();
        for path in &self.scenarios {
            files.reads(scenario_files(path)?);
        }
        files.reads(Some(Path::new(&self.case)).filter(|path| path.is_file())).prints()?;
        Ok(files)
    }

    fn cases(&self) -> Result<(Vec<Case>, Filter)> {
        let path = Path::new(&self.case);
        if path.is_file() || path.extension().is_some_and(|extension| extension == "toml") {
            return Ok((user_cases(path)?, Filter::default()));
        }
        if path.is_dir() {
            let pair =
                Pair::new(&[&self.sides[0], &self.sides[1], "case"]).map_err(Error::Refused)?;
            let replay = Repository::open(path, self.engines.git()?)?.pair(&pair)?;
            return match replay.skipped.first() {
                Some((_, why)) => Err(Error::Refused(format!("{}: {why}", self.case))),
                None => {
                    let cases = replay.cases.into_iter().map(|it| with_circumstances(it, path));
                    Ok((cases.collect::<Result<_>>()?, Filter::default()))
                }
            };
        }
        let filter = Filter::new(std::slice::from_ref(&self.case))?;
        let mut cases = Catalog::load(&[], &self.scenarios)?.cases;
        cases.retain(|case| filter.matches_any(case));
        if cases.is_empty() {
            let advice =
                "is no file, repository or scenario id; see the ids with `mergeproof run --list`";
            return Err(Error::Refused(format!("`{}` {advice}", self.case)));
        }
        Ok((cases, filter))
    }
}

pub fn show(ShowArgs { target }: ShowArgs) -> Result<Exit> {
    target.files()?;
    let (cases, filter) = target.cases()?;
    let (known_bugs, open) = (target.engines.known_bugs()?, target.engines.open()?);
    let runner = Runner {
        keep_equal: true,
        wanted: &|slot: Slot| filter.matches(slot.case, slot.direction),
        ..Runner::new(&open.executor, &known_bugs, &|_| String::new())
    };
    let rows = runner.rows(&cases)?;
    print(rows.iter().map(side_by_side::render).collect::<Vec<_>>().join("\n"))?;
    let mut summarizer = Summarizer::new(&known_bugs);
    rows.iter().for_each(|row| summarizer.add(row));
    exit::of_summary(&summarizer.finish(), Allowed::default())
}

pub fn shrink(ShrinkArgs { target, out, budget }: ShrinkArgs) -> Result<Exit> {
    let mut files = target.files()?;
    let (cases, filter) = target.cases()?;
    let open = target.engines.open()?;
    let executor = &open.executor;
    if executor.engines().len() > 1 {
        return Err(Error::Refused("shrink takes one --engine at a time".into()));
    }
    let engine = executor.engines()[0].identity();
    let triage = Triage { engine: &engine, known_bugs: &Default::default() };
    let batch = executor.examine(&cases.iter().collect::<Vec<_>>())?;
    let chosen = batch.trials.iter().filter(|trial| filter.matches(trial.case, trial.direction));
    let symptoms = chosen.filter_map(|trial| {
        Some((triage.symptoms(trial).pop_first()?, trial, trial.fixture.as_ref().ok()?))
    });
    let Some((symptom, trial, fixture)) = symptoms.min_by_key(|(symptom, ..)| symptom.category)
    else {
        let engine = engine.label();
        return Err(Error::Refused(format!(
            "`{}` does not fail on {engine}, so there is nothing to shrink",
            target.case
        )));
    };
    let sketch = Sketch::capture(batch.repo.store(), &fixture.task, trial.case)?;
    let kind = symptom.sign.kind.clone();
    let Some(specimen) = search::shrink((executor, triage), sketch, symptom, budget as usize)?
    else {
        let why =
            "needs the scenario's expectation or script, or more history than the merge bases";
        return Err(Error::Refused(format!("`{kind}` {why}, which shrinking does not keep")));
    };
    files.writes(specimen.files_in(&out))?;
    let saved = specimen.save(executor, &out)?;
    saved.findings.iter().for_each(|line| tell(one_line(line)));
    print(format!("{}\n{}\n", saved.scenario.display(), saved.script.display()))?;
    Ok(Exit::NothingWrong)
}
