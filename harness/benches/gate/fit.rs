//! Suggests points for the policy's signs: a logistic regression in which a commit is as suspect as
//! its most suspect finding.

use mergeproof_gate::{BAR, SIGNS};

use crate::corpus::Corpus;

const ROUNDS: usize = 4000;
const STEP: f64 = 0.0006;
/// Pulls the weight of a rare sign toward nothing.
const SHRINKAGE: f64 = 1.0;
const POINTS_PER_LOG_ODDS: f64 = 2.0;

/// How much a commit counts, and negative if it should pass.
fn weight(label: &str) -> f64 {
    match label {
        "accident" => 8.0,
        "stale-tree" => 2.0,
        "stale-file" | "stale-edited-file" => 4.0,
        _ => -1.0,
    }
}

pub fn print(corpus: &Corpus) {
    // The last weight is the one that every finding has.
    let base = SIGNS.len();
    let signs =
        |signals| Vec::from_iter((0..base).filter(|at| SIGNS[*at].holds(signals)).chain([base]));
    let commits = corpus
        .samples
        .iter()
        .map(|it| (weight(&it.label), Vec::from_iter(it.findings.iter().map(signs))));
    let (commits, mut weights) = (Vec::from_iter(commits), vec![0.0; base + 1]);
    for _ in 0..ROUNDS {
        let mut slopes = Vec::from_iter(weights.iter().map(|weight| -2.0 * SHRINKAGE * weight));
        for (counts, findings) in &commits {
            let scores = findings
                .iter()
                .map(|signs| (signs.iter().map(|at| weights[*at]).sum::<f64>(), signs));
            let (score, signs) =
                scores.max_by(|a, b| a.0.total_cmp(&b.0)).expect("it has a finding");
            signs
                .iter()
                .for_each(|at| slopes[*at] += counts / (1.0 + (counts.signum() * score).exp()));
        }
        weights.iter_mut().zip(slopes).for_each(|(weight, slope)| *weight += STEP * slope);
    }
    println!("| Sign | Points | Fitted |\n|---|--:|--:|");
    for (sign, weight) in SIGNS.iter().zip(&weights) {
        println!("| {} | {} | {:.1} |", sign.name, sign.points, weight * POINTS_PER_LOG_ODDS);
    }
    println!("| the bar | {BAR} | {:.1} |", -weights[base] * POINTS_PER_LOG_ODDS);
}
