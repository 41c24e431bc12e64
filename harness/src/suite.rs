//! The suite under `cargo test` and nextest: one test for each directional case and engine.
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     mergeproof::suite::Suite::new().named_engine("gix").scenarios("tests/scenarios").main()
//! }
//! ```

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use mergeproof_core::{Error, Result};
use mergeproof_engines::{Context, Engine, EngineTable, isolation};
use mergeproof_host::interrupt;
use mergeproof_host::interrupt::lock;
use mergeproof_host::oracle::Git;
use mergeproof_host::scratch::Scratch;
use mergeproof_judge::{Class, Reason};

use crate::case::Case;
use crate::report::known_bugs::KnownBugs;
use crate::report::row::Row;
use crate::run::{Executor, Runner, Slot, Validator};
use crate::source::{Catalog, user_cases};

/// If set, an engine or group that is not at hand fails its tests, which are otherwise ignored.
pub const REQUIRE_ALL: &str = "MERGEPROOF_REQUIRE_ALL";
const TIMEOUT: Duration = Duration::from_secs(60);

/// The `main` of a test with `harness = false`.
///
/// A known bug passes. A wrong row of no known bug fails, as do a harness error, an undecided row
/// and a pinned row that is no longer wrong. A case that the engine does not support is ignored, so
/// one more test fails an engine that supports none.
#[derive(Default)]
pub struct Suite {
    own_engines: Vec<Arc<dyn Engine>>,
    named_engines: Vec<String>,
    groups: Option<Vec<String>>,
    scenarios: Vec<PathBuf>,
    known_bugs: Option<PathBuf>,
    allows_undecided: bool,
    validate: Option<String>,
}

impl Suite {
    /// The whole built-in catalog, and no engine yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Its merges run in copies of the test's process, so that a crash or a hang is one failure.
    pub fn engine(mut self, engine: impl Engine + 'static) -> Self {
        self.own_engines.push(Arc::new(engine));
        self
    }

    /// An engine as `--engine` names it.
    pub fn named_engine(mut self, spec: &str) -> Self {
        self.named_engines.push(spec.to_owned());
        self
    }

    /// Only these groups of the catalog, which may be none.
    pub fn groups(mut self, groups: &[&str]) -> Self {
        self.groups = Some(groups.iter().map(|group| (*group).to_owned()).collect());
        self
    }

    /// Adds a scenario file, or a folder of them.
    pub fn scenarios(mut self, path: impl Into<PathBuf>) -> Self {
        self.scenarios.push(path.into());
        self
    }

    /// In place of the built-in known bugs.
    pub fn known_bugs(mut self, path: impl Into<PathBuf>) -> Self {
        self.known_bugs = Some(path.into());
        self
    }

    /// A check of your own for each merged file, as `--validate` takes it.
    pub fn validate(mut self, command: &str) -> Self {
        self.validate = Some(command.to_owned());
        self
    }

    /// Ignores the cases that the judge cannot decide, which otherwise fail.
    pub fn allow_undecided(mut self) -> Self {
        self.allows_undecided = true;
        self
    }

    /// Runs the tests that the command line selects, as libtest would. Return its result from
    /// `main`.
    pub fn main(self) -> ExitCode {
        isolation::serve_if_asked(&self.own_engines);
        interrupt::install_handler();
        self.run(&Arguments::from_args()).unwrap_or_else(|error| {
            eprintln!("error: {error}");
            ExitCode::from(2)
        })
    }

    fn run(self, args: &Arguments) -> Result<ExitCode> {
        let catalog = Arc::new(self.catalog()?);
        if self.own_engines.is_empty() && self.named_engines.is_empty()
            || catalog.cases.is_empty() && catalog.skipped.is_empty()
        {
            return Err(Error::Refused("the suite needs an engine and at least one case".into()));
        }
        let known_bugs = Arc::new(KnownBugs::load_or_embedded(self.known_bugs.as_deref())?);
        let (git, scratch) = (Git::locate(None)?, Scratch::temporary()?);
        let (sender, receiver) = mpsc::channel();
        let rows = Arc::new(Mutex::new(Arrivals { receiver, early: HashMap::new() }));

        let mut trials: Vec<Trial> =
            catalog.skipped.iter().map(|(group, why)| absent(group, why)).collect();
        let (mut names, mut engines, mut wanted) = (Vec::new(), Vec::new(), HashSet::new());
        let context = Context { scratch: scratch.path().to_owned(), git };
        for (name, engine) in self.open_engines(args, &context) {
            match engine {
                Ok(engine) => {
                    names.push(name);
                    engines.push(engine);
                }
                Err(why) => trials.push(absent(&name, &why.to_string())),
            }
        }
        let test_name = |slot: Slot| format!("{}::{}", names[slot.engine], slot.id());
        let repro = |slot: Slot| {
            format!("cargo test -- --exact {}", mergeproof_host::shell_word(&test_name(slot)))
        };
        let validator = self.validate.as_ref().map(|it| Validator::new(it, TIMEOUT)).transpose()?;
        let executor =
            Executor::new(context.git, engines, context.scratch, TIMEOUT).validating(validator);
        for (engine, name) in names.iter().enumerate() {
            let (executor, catalog) = (executor.clone(), catalog.clone());
            let test = move || judges_some_merge(&executor, engine, &catalog.cases);
            trials.push(Trial::test(format!("{name}::some_merge_is_judged"), test));
        }
        let runner = Runner::new(&executor, &known_bugs, &repro);
        for slot in catalog.cases.iter().flat_map(|case| runner.wanted_slots(case)) {
            let (rows, known_bugs, key) = (rows.clone(), known_bugs.clone(), repro(slot));
            let trial = Trial::ignorable_test(test_name(slot), move || {
                let row = lock(&rows).take(&key)?;
                conclude(&row, &known_bugs, self.allows_undecided)
            });
            if !args.list && !args.is_filtered_out(&trial) && !args.is_ignored(&trial) {
                wanted.insert(trial.name().to_owned());
            }
            trials.push(trial);
        }

        // The chosen cases run in batches, as on the command line, and each test awaits its row.
        let runner = Runner { wanted: &|slot| wanted.contains(&test_name(slot)), ..runner };
        std::thread::scope(|scope| {
            let cases: &[Case] = if wanted.is_empty() { &[] } else { &catalog.cases };
            let running = scope.spawn(move || {
                runner.run(cases, |row| {
                    sender.send(row).map_err(|_| Error::Refused("the tests ended".into()))
                })
            });
            let conclusion = libtest_mimic::run(args, trials);
            running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            Ok(conclusion.exit_code())
        })
    }

    fn catalog(&self) -> Result<Catalog> {
        let mut catalog = match self.groups.as_deref() {
            Some([]) => Catalog::default(),
            groups => Catalog::load(groups.unwrap_or_default(), &[])?,
        };
        for path in &self.scenarios {
            catalog.add(user_cases(path)?)?;
        }
        Ok(catalog)
    }

    /// nextest starts a process for each test, so with `--exact` only that test's engine opens.
    fn open_engines(
        &self,
        args: &Arguments,
        context: &Context,
    ) -> Vec<(String, Result<Arc<dyn Engine>>)> {
        let exact = args.filter.as_deref().filter(|_| args.exact);
        let needed = |spec: &&String| exact.is_none_or(|test| test.starts_with(spec.as_str()));
        let named = self.named_engines.iter().filter(needed);
        let mut table = EngineTable::built_in();
        mergeproof_oak::Settings::default().add_to(&mut table);
        crate::shipped::add_to(&mut table, Default::default());
        let own = self.own_engines.iter();
        own.map(|engine| (engine.identity().name, Ok(isolation::isolate(engine.clone()))))
            .chain(named.map(|spec| (spec.clone(), table.open(spec, context))))
            .collect()
    }
}

/// Rows by their `repro`, which names the test.
struct Arrivals {
    receiver: mpsc::Receiver<Row>,
    early: HashMap<String, Row>,
}

impl Arrivals {
    fn take(&mut self, repro: &str) -> Result<Row, Failed> {
        loop {
            if let Some(row) = self.early.remove(repro) {
                return Ok(row);
            }
            let row = self.receiver.recv().map_err(|_| "the run stopped before this case")?;
            self.early.insert(row.repro.clone(), row);
        }
    }
}

fn conclude(
    row: &Row,
    known_bugs: &KnownBugs,
    allows_undecided: bool,
) -> Result<Completion, Failed> {
    let pin = known_bugs.pinned(&row.engine, &row.id());
    let problem = match (row.class, &row.known_bug, pin) {
        (Class::EngineWrong, Some(_), _) => return Ok(Completion::Completed),
        _ if Reason::are_undecided(&row.reasons) => match allows_undecided {
            true => return Ok(Completion::ignored_with(Reason::join(&row.reasons, ", "))),
            false => "undecided".to_owned(),
        },
        (Class::EngineWrong | Class::HarnessError, ..) => row.class.to_string(),
        (class, _, Some(bug)) => {
            format!("pinned to {bug}, but now {class}; if that is fixed, bless a run")
        }
        (Class::EngineUnsupported, ..) => {
            return Ok(Completion::ignored_with(Reason::join(&row.reasons, ", ")));
        }
        _ => return Ok(Completion::Completed),
    };
    let findings = row.evidence.iter().flat_map(|evidence| &evidence.findings);
    let details: String = row
        .reasons
        .iter()
        .map(Reason::to_string)
        .chain(findings.cloned())
        .map(|line| format!("\n  {line}"))
        .collect();
    Err(format!("{problem}{details}\nagain: {}", row.repro).into())
}

/// Stops at the first verdict.
fn judges_some_merge(executor: &Executor, engine: usize, cases: &[Case]) -> Result<(), Failed> {
    let mut last_reason = String::new();
    for case in cases {
        for trial in &executor.examine_where(&[case], &|index, _| index == engine)?.trials {
            let verdict = &trial.judged[engine].verdict;
            if verdict.class.is_verdict() {
                return Ok(());
            }
            last_reason = Reason::join(&verdict.reasons, ", ");
        }
    }
    Err(format!("every case is unsupported or a harness error, the last by {last_reason}").into())
}

/// Stands for all the tests of an engine or group that is not at hand.
fn absent(name: &str, why: &str) -> Trial {
    let (required, why) = (std::env::var_os(REQUIRE_ALL).is_some(), why.to_owned());
    Trial::ignorable_test(name, move || {
        if required { Err(why.into()) } else { Ok(Completion::ignored_with(why)) }
    })
}
