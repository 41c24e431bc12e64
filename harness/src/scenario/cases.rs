//! From a scenario to the cases that the runner takes.

use std::collections::BTreeMap;
use std::sync::Arc;

use bstr::BString;
use mergeproof_engines::Script;
use mergeproof_host::oracle::GitVersion;
use mergeproof_judge::Expectation;

use super::{Bytes, MergeSpec, ResultSpec, Scenario};
use crate::case::{Case, Direction, GitExpectation, History};

/// What a scenario does not say about itself.
#[derive(Clone, Copy, Debug)]
pub struct Provenance<'a> {
    /// The id, unless the scenario has its own.
    pub id: &'a str,
    pub group: &'a str,
    pub origin: &'a str,
}

impl Scenario {
    /// One case for each merge.
    pub fn into_cases(self, provenance: Provenance) -> Vec<Case> {
        let scenario = Arc::new(self);
        scenario.merges.iter().map(|merge| case(&scenario, merge, provenance)).collect()
    }
}

fn case(scenario: &Arc<Scenario>, merge: &MergeSpec, provenance: Provenance) -> Case {
    let id = scenario.id.as_deref().unwrap_or(provenance.id);
    let id = merge.name.as_ref().map_or_else(|| id.to_owned(), |name| format!("{id}/{name}"));
    let (source, spec) = (scenario.clone(), merge.clone());
    let history = History::Built(Arc::new(move |store| source.build(store, &spec)));
    let version = |text: &Option<String>| GitVersion::parse(text.as_ref()?);
    let of_git = |spec: &ResultSpec| GitExpectation {
        since: version(&spec.since),
        before: version(&spec.before),
        may_abort: spec.may_abort.unwrap_or(false),
        result: expectation(spec),
    };
    Case {
        version: scenario.version.unwrap_or(1),
        intent_note: scenario.intent_note.clone(),
        upstream: scenario.upstream.clone(),
        directions: if merge.one_way || merge.in_checkout().is_some() {
            vec![Direction::AB]
        } else {
            Direction::BOTH.to_vec()
        },
        options: merge.options().expect("reading a scenario checks it"),
        operation: merge.in_checkout(),
        expect: merge.expect.as_ref().map(expectation),
        expect_of_git: merge.git.iter().map(of_git).collect(),
        script: merge.script.as_ref().map(Script::named),
        ..Case::new(id, provenance.group, provenance.origin, history)
    }
}

fn expectation(spec: &ResultSpec) -> Expectation {
    fn paths<T: FromIterator<BString>>(list: &Option<Vec<Bytes>>) -> Option<T> {
        Some(list.as_ref()?.iter().map(|path| path.0.clone()).collect())
    }
    let pair = |path: &str, text: &Bytes| (BString::from(path), text.0.clone());
    let pieces = |by_path: &Option<BTreeMap<String, Vec<Bytes>>>| {
        let by_path = by_path.iter().flatten();
        by_path.flat_map(|(path, texts)| texts.iter().map(|text| pair(path, text))).collect()
    };
    Expectation {
        label: spec.label.clone(),
        clean: spec.clean,
        refused: spec.refused,
        conflicts: paths(&spec.conflicts),
        paths: paths(&spec.paths),
        present: paths(&spec.present).unwrap_or_default(),
        absent: paths(&spec.absent).unwrap_or_default(),
        executable: paths(&spec.executable).unwrap_or_default(),
        content: spec.content.iter().flatten().map(|(path, text)| pair(path, text)).collect(),
        contains: pieces(&spec.contains),
        lacks: pieces(&spec.lacks),
    }
}
