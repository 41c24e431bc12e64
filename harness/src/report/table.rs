//! The summary as text for a terminal.

use std::fmt;

use mergeproof_judge::Class;

use super::summary::Summary;
use super::tally::{LAWS, RowReasons, Tally};
use super::text::{one_line, rows, section, shortened};

/// The most rows that one list names. The summary's JSON has them all.
const LISTED: usize = 10;

/// A heading and a cell for each engine.
pub(super) type Line = (String, Vec<String>);

fn line(summary: &Summary, heading: impl ToString, cell: impl Fn(&Tally) -> String) -> Line {
    (heading.to_string(), summary.engines.values().map(cell).collect())
}

pub(super) fn class_lines(summary: &Summary) -> Vec<Line> {
    let count = |tally: &Tally, class| match class {
        Class::HarnessError => tally.harness_error_rows.len(),
        _ => tally.count(class),
    };
    let class = |class| line(summary, class, |tally| count(tally, class).to_string());
    let mut lines = Class::ALL.map(class).to_vec();
    lines.push(line(summary, "undecided", |tally| tally.undecided_rows.len().to_string()));
    lines.push(line(summary, "rows", |tally| tally.rows.to_string()));
    lines
        .push(line(summary, "oracle_suspect", |tally| tally.oracle_suspect_rows.len().to_string()));
    lines
}

pub(super) fn law_lines(summary: &Summary) -> Vec<Line> {
    let laws = LAWS.iter().enumerate();
    laws.map(|(index, law)| line(summary, law.name, |tally| tally.laws[index].to_string()))
        .collect()
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&lines(self).join("\n"))
    }
}

fn lines(summary: &Summary) -> Vec<String> {
    let mut table = vec![(String::new(), summary.engines.keys().map(|it| one_line(it)).collect())];
    table.extend(class_lines(summary));
    table.push(Line::default());
    table.extend(law_lines(summary));
    let mut lines = aligned(&table);
    for (label, tally) in &summary.engines {
        lines.extend(known_bugs(label, tally));
    }
    let total = &summary.total;
    lines.extend(noted("Wrong rows of no known bug", &total.engine_wrong_unmapped_rows));
    lines.extend(noted("Harness errors", &total.harness_error_rows));
    lines.extend(noted("Undecided, so not shown to be valid", &total.undecided_rows));
    lines.extend(noted("Hosted cases not executed", &total.phase2_specs_not_executed));
    let groups = summary.groups_not_executed.iter().map(|(group, why)| format!("{group}: {why}"));
    lines.extend(section("Not executed", groups, usize::MAX));
    lines.extend(section(
        "Incomplete",
        summary.runs_cut_short.iter().map(ToString::to_string),
        LISTED,
    ));
    lines
}

fn aligned(table: &[Line]) -> Vec<String> {
    let first = table.iter().map(|(heading, _)| heading.len()).max().unwrap_or(0);
    let cells = table.iter().flat_map(|(_, cells)| cells);
    let width = cells.map(|cell| cell.chars().count()).max().unwrap_or(0);
    let render = |(heading, cells): &Line| {
        let cells: String = cells.iter().map(|cell| format!("  {cell:>width$}")).collect();
        format!("{heading:first$}{cells}").trim_end().to_owned()
    };
    table.iter().map(render).collect()
}

fn known_bugs(label: &str, tally: &Tally) -> Vec<String> {
    let mut lines = Vec::new();
    let width = tally.known_bugs.keys().map(String::len).max().unwrap_or(0);
    for (id, bug) in tally.known_bugs.iter().filter(|(_, bug)| bug.status.is_some()) {
        lines.push(format!("  {id:width$}  {:>9}  {}", rows(bug.rows.len()), bug.describe()));
        for (what, rows) in [("new", &bug.new_rows), ("vanished", &bug.vanished_rows)] {
            let named = rows.iter().take(3).map(|row| format!("      {what}: {}", one_line(row)));
            lines.extend(named);
        }
    }
    if !lines.is_empty() {
        lines.insert(0, format!("\nKnown bugs of {}", one_line(label)));
    }
    lines
}

fn noted(title: &str, rows: &[RowReasons]) -> Vec<String> {
    let items = rows.iter().map(|it| format!("{}  {}", it.row, shortened(&it.reasons)));
    section(title, items, LISTED)
}
