//! The files of `gate-corpus/`, which its README describes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mergeproof_gate::{Signals, decide};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub struct Repository {
    pub repository: String,
    #[serde(rename = "use")]
    pub role: String,
    pub tip: String,
}

#[derive(Deserialize)]
pub struct Accident {
    pub repository: String,
    pub damaging: String,
    pub repair: String,
}

/// One commit that the gate reviewed.
pub struct Sample {
    pub repository: String,
    pub label: String,
    pub commit: String,
    pub findings: Vec<Signals>,
}

/// How many commits of one label the gate answered for in one repository.
#[derive(Serialize, Deserialize)]
pub struct Count {
    pub repository: String,
    pub label: String,
    pub commits: usize,
}

/// The columns before a finding's signals.
#[derive(Serialize, Deserialize)]
struct Key {
    repository: String,
    label: String,
    commit: String,
}

pub struct Corpus {
    pub counts: Vec<Count>,
    /// Those with a finding.
    pub samples: Vec<Sample>,
}

impl Sample {
    pub fn points(&self) -> Option<i32> {
        self.findings.iter().map(|signals| decide(signals, 0).points).max()
    }
}

impl Corpus {
    /// What was measured in the repositories that have this use.
    pub fn load(role: &str) -> Self {
        let repositories = read::<Repository>(&file("repositories.tsv"));
        let has_role =
            |name: &str| repositories.iter().any(|it| it.repository == name && it.role == role);
        let mut samples = BTreeMap::<_, Vec<_>>::new();
        let path = file("signals.tsv");
        for (key, signals) in read::<Key>(&path).into_iter().zip(read::<Signals>(&path)) {
            samples.entry((key.repository, key.label, key.commit)).or_default().push(signals);
        }
        let samples = samples.into_iter().map(|((repository, label, commit), findings)| Sample {
            repository,
            label,
            commit,
            findings,
        });
        Self {
            counts: read::<Count>(&file("counts.tsv"))
                .into_iter()
                .filter(|it| has_role(&it.repository))
                .collect(),
            samples: samples.filter(|it| has_role(&it.repository)).collect(),
        }
    }

    pub fn total(&self, label: &str) -> usize {
        self.counts.iter().filter(|it| it.label.starts_with(label)).map(|it| it.commits).sum()
    }

    pub fn labelled<'a>(&'a self, label: &'a str) -> impl Iterator<Item = &'a Sample> {
        self.samples.iter().filter(move |it| it.label.starts_with(label))
    }
}

pub fn save(samples: &[Sample]) -> csv::Result<()> {
    let writer = |name| csv::WriterBuilder::new().delimiter(b'\t').from_path(file(name));
    let (mut signals, mut counts) = (writer("signals.tsv")?, BTreeMap::new());
    for Sample { repository, label, commit, findings } in samples {
        *counts.entry((repository.clone(), label.clone())).or_default() += 1;
        for finding in findings {
            let key = Key {
                repository: repository.clone(),
                label: label.clone(),
                commit: commit.clone(),
            };
            signals.serialize((key, finding))?;
        }
    }
    let mut totals = writer("counts.tsv")?;
    counts.into_iter().try_for_each(|((repository, label), commits)| {
        totals.serialize(Count { repository, label, commits })
    })
}

pub fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("gate-corpus").join(name)
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Vec<T> {
    let reader = csv::ReaderBuilder::new().delimiter(b'\t').from_path(path);
    let rows = reader.and_then(|mut reader| reader.deserialize().collect());
    rows.unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}
