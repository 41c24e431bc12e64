//! A fault that is planted in a real engine must not hide behind that engine's known bugs.
//!
//! `MERGEPROOF_PROOF_BUGS` names a folder of `ENGINE.json` files to replace the built-in list.

mod faults;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use libtest_mimic::Trial;
use mergeproof::internals::report::known_bugs::KnownBugs;
use mergeproof::internals::run::{Executor, Runner, Slot};
use mergeproof::internals::source::Catalog;
use mergeproof_core::{Failure, Identity, MergeOptions, ObjectId, Outcome, Trace};
use mergeproof_engines::{Attempt, Capabilities, Engine, MergeInput};
use mergeproof_host::oracle::Git;
use mergeproof_judge::Class;

use self::faults::{FAULTS, Fault};
use crate::engines::{ISOMORPHIC_GIT, fixture, release};
use crate::needing;

/// The real engine's answers, by batch and case, which all its faulty copies share.
type Answers = Mutex<HashMap<(PathBuf, [ObjectId; 2], MergeOptions), Result<Outcome, Failure>>>;

struct Planted {
    real: Arc<dyn Engine>,
    fault: Option<Fault>,
    answers: Arc<Answers>,
}

impl Engine for Planted {
    fn identity(&self) -> Identity {
        self.real.identity()
    }

    fn capabilities(&self) -> Capabilities {
        // A second merge would give many faults away, whatever the known bugs say.
        Capabilities { checks_idempotence: true, ..self.real.capabilities() }
    }

    fn merge(&self, input: &MergeInput, _: &mut Trace) -> Result<Outcome, Failure> {
        self.merge_all(std::slice::from_ref(input)).remove(0).result
    }

    fn merge_all(&self, inputs: &[MergeInput]) -> Vec<Attempt> {
        let key = |it: &MergeInput| (it.repo.path().to_owned(), [it.ours, it.theirs], it.options);
        let Some(fault) = self.fault else {
            let attempts = self.real.merge_all(inputs);
            let answers =
                inputs.iter().zip(&attempts).map(|(input, it)| (key(input), it.result.clone()));
            self.answers.lock().unwrap().extend(answers);
            return attempts;
        };
        let damaged = |input| {
            let real = self.answers.lock().unwrap()[&key(input)].clone();
            real.and_then(|outcome| faults::plant(fault, input, outcome)).into()
        };
        inputs.iter().map(damaged).collect()
    }
}

fn each_fault_turns_the_run_red(spec: String) {
    let (real, answers) = (fixture::open(&spec), Arc::<Answers>::default());
    let folder = std::env::var_os("MERGEPROOF_PROOF_BUGS").map(PathBuf::from);
    let file = folder.map(|it| it.join(real.identity().name + ".json"));
    let known = KnownBugs::load_or_embedded(file.as_deref()).unwrap();
    let faults = [None].into_iter().chain(FAULTS.iter().map(|(_, fault)| Some(*fault)));
    let copy =
        |fault| Arc::new(Planted { real: real.clone(), fault, answers: answers.clone() }) as _;
    let scratch = tempfile::tempdir().unwrap();
    let (git, patience) = (Git::locate(None).unwrap(), Duration::from_secs(600));
    let executor = Executor::new(git, faults.map(copy).collect(), scratch.path().into(), patience);
    let groups = ["t64xx", "text", "field", "matrix"].map(String::from);
    let mut cases = Catalog::load(&groups, &[]).unwrap().cases;
    cases.retain(|case| case.operation.is_none());

    // For each fault, the rows that it made wrong, and those of them that are no known bug.
    let mut counts = [(0, 0); FAULTS.len()];
    let rows = Runner::new(&executor, &known, &|slot: Slot| slot.id()).rows(&cases).unwrap();
    for rows in rows.chunks(1 + FAULTS.len()) {
        let real = &rows[0];
        assert!(real.class != Class::EngineWrong || real.known_bug.is_some(), "{}", real.id());
        for (row, (wrong, new)) in rows[1..].iter().zip(&mut counts) {
            let is_damaged = row.class == Class::EngineWrong && row.reasons != real.reasons;
            *wrong += usize::from(is_damaged);
            *new += usize::from(is_damaged && row.known_bug.is_none());
        }
    }
    let results = Vec::from_iter(FAULTS.iter().map(|(name, _)| *name).zip(counts));
    let (wrong, new) = counts.iter().fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    println!("{}: {new} of {wrong} damaged rows are new; {results:?}", real.identity().label());
    assert!(counts.iter().all(|(_, new)| *new > 0), "{results:?}");
}

pub fn trials() -> Vec<Trial> {
    let built_in = ["gix", "libgit2", "git"].map(|name| (name, Ok(name.to_owned())));
    let engines = built_in.into_iter().chain([("isomorphic_git", release(ISOMORPHIC_GIT))]);
    let trial = |(name, spec)| {
        needing(
            &format!("planted::each_fault_in_{name}_turns_the_run_red"),
            spec,
            each_fault_turns_the_run_red,
        )
    };
    engines.map(trial).collect()
}
