//! Measures the gate on real repositories, and fits and scores its policy. See `gate-corpus/`.

mod corpus;
mod fit;
mod measure;
mod score;
mod speed;
mod staleness;

use std::ops::Range;
use std::path::Path;

use mergeproof_core::{Error, Result};
use mergeproof_host::schedule::{Batching, default_jobs, in_order};

use self::corpus::{Accident, Corpus, Repository};

const USAGE: &str =
    "give `score [fit|held-out]`, `fit`, `measure CLONES ` or `speed REPOSITORY...`";

fn main() -> Result<()> {
    let args = Vec::from_iter(std::env::args().skip(1).filter(|arg| arg != "--bench"));
    match (args.first().map_or("score", String::as_str), args.get(1..).unwrap_or_default()) {
        ("score", []) => score::print(&Corpus::load("held-out")),
        ("score", [role]) => score::print(&Corpus::load(role)),
        ("fit", []) => fit::print(&Corpus::load("fit")),
        ("measure", [clones]) => measure_all(Path::new(clones))?,
        ("speed", paths @ [_, ..]) => speed::print(paths)?,
        _ => return Err(Error::Refused(USAGE.into())),
    }
    Ok(())
}

fn measure_all(clones: &Path) -> Result<()> {
    let repositories = corpus::read::<Repository>(&corpus::file("repositories.tsv"));
    let accidents = corpus::read::<Accident>(&corpus::file("accidents.tsv"));
    let one = |at: Range<usize>| measure::samples(clones, &repositories[at.start], &accidents);
    let mut all = Vec::new();
    in_order(repositories.len(), default_jobs(), Batching::Singly, one, |samples| {
        all.extend(samples);
        Ok(())
    })?;
    corpus::save(&all).map_err(|error| Error::Refused(error.to_string()))
}
