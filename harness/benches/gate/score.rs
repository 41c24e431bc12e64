//! What the policy makes of the stored signals.

use mergeproof_gate::BAR;

use crate::corpus::{Corpus, Sample};

const LABELS: [&str; 7] =
    ["accident", "ordinary", "repair", "stale", "stale-tree", "stale-file", "stale-edited-file"];

pub fn print(corpus: &Corpus) {
    let share = |count: usize, label| {
        format!("{:.2}% ({count})", 100.0 * count as f64 / corpus.total(label) as f64)
    };
    let row = |name: &str, cell: &dyn Fn(&'static str) -> String, last: &str| {
        println!("| {name} | {} | {last} |", LABELS.map(cell).join(" | "));
    };
    row("Bar", &str::to_owned, "ordinary, worst repository");
    row("Commits", &|label| corpus.total(label).to_string(), "");
    row("Reported", &|label| share(corpus.labelled(label).count(), label), "");
    for bar in BAR - 4..=BAR + 9 {
        let blocks = |sample: &&Sample| sample.points() >= Some(bar);
        let rates = corpus.counts.iter().filter(|it| it.label == "ordinary").map(|count| {
            let own = corpus.labelled("ordinary").filter(|it| it.repository == count.repository);
            (100.0 * own.filter(blocks).count() as f64 / count.commits as f64, &count.repository)
        });
        let (rate, worst) =
            rates.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are repositories");
        row(
            &bar.to_string(),
            &|label| share(corpus.labelled(label).filter(blocks).count(), label),
            &format!("{rate:.1}% {worst}"),
        );
    }
}
