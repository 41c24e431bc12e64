//! One row as a page for a terminal.

use crate::report::row::{CommitNode, FileVersion, FileVersions, MergeResult, Row};
use crate::report::text::one_line;

const COLUMN_LIMIT: usize = 28;
const LINES_LIMIT: usize = 40;
/// Lines kept before the first one at which the versions differ.
const CONTEXT: usize = 3;

pub fn render(row: &Row) -> String {
    let bug = row.known_bug.as_ref().map_or(String::new(), |bug| format!(" (known bug {bug})"));
    let mut page = vec![format!("{} on {}: {}{bug}", row.id(), row.engine.label(), row.class)];
    page.extend(
        row.operation.map(|operation| format!("  {operation} of theirs, with ours checked out")),
    );
    let evidence = row.evidence.clone().unwrap_or_default();
    page.extend(row.reasons.iter().map(|reason| format!("  {reason}")));
    page.extend(evidence.findings.iter().map(|line| format!("  {line}")));
    page.extend(evidence.reading.iter().map(|line| format!("  {line}")));
    page.extend(row.allowances.iter().map(|allowance| format!("  allowed by {allowance}")));
    page.extend(evidence.oracle_findings.iter().map(|line| format!("  in Git's result, {line}")));
    page.extend(row.intent_note.iter().map(|note| format!("  intent: {note}")));
    page.push(String::new());
    page.extend(evidence.commits.iter().map(|commit| commit_line(commit, &evidence.commits)));
    page.push(String::new());
    page.push(format!("Git {}: {}", row.git.version, status(row.git_result.as_ref())));
    page.push(format!("{}: {}", row.engine.label(), status(row.engine_result.as_ref())));
    for file in &evidence.files {
        page.extend([String::new(), file.path.clone()]);
        page.extend(table(file, &row.engine.name));
    }
    page.extend(evidence.truncated.then(|| "(further commits or files are left out)".to_owned()));
    page.iter().map(|line| one_line(line.trim_end()) + "\n").collect()
}

fn commit_line(commit: &CommitNode, all: &[CommitNode]) -> String {
    let name = |id: &String| {
        let subject = all.iter().find(|other| other.id == *id).map(|other| other.subject.as_str());
        subject.filter(|subject| subject.len() <= 12).unwrap_or(&id[..8]).to_owned()
    };
    let parents: Vec<String> = commit.parents.iter().map(name).collect();
    let parents =
        if parents.is_empty() { String::new() } else { format!(" <- {}", parents.join(" + ")) };
    let roles: String = commit.roles.iter().map(|role| format!(" ({role})")).collect();
    format!("* {} {}{roles}{parents}", &commit.id[..8], commit.subject)
}

fn status(result: Option<&MergeResult>) -> String {
    let Some(result) = result.filter(|result| result.clean.is_some()) else {
        return "no result".into();
    };
    let conflicts =
        result.conflicts.iter().map(|(path, kinds)| format!("{path} {}", kinds.join(", ")));
    match result.conflicts.is_empty() {
        _ if let Some(why) = &result.refused => format!("refused: {why}"),
        true if result.clean == Some(false) => "stopped".into(),
        true => "clean".into(),
        false => format!("conflicts in {}", conflicts.collect::<Vec<_>>().join("; ")),
    }
}

fn table(file: &FileVersions, engine: &str) -> Vec<String> {
    let versions = [&file.base, &file.ours, &file.theirs, &file.git, &file.engine];
    let bodies = versions.map(|version| version.as_ref().map(body));
    let present = || bodies.iter().flatten();
    let shared = |line: &usize| {
        present().all(|body| {
            body.get(*line).is_some()
                && body.get(*line) == present().next().and_then(|first| first.get(*line))
        })
    };
    let skipped = (0..)
        .take_while(|line| present().next().is_some() && shared(line))
        .count()
        .saturating_sub(CONTEXT);

    let titles = ["base", "ours", "theirs", "Git", engine];
    let columns = titles.iter().zip(versions).zip(&bodies).map(|((title, version), body)| {
        let mode = version.as_ref().map_or("absent", |version| version.mode.octal());
        let lines = body.iter().flatten().skip(skipped);
        let mut cells = vec![format!("{title} {mode}")];
        cells.extend(
            body.as_ref().filter(|_| skipped > 0).map(|_| format!("({skipped} lines alike)")),
        );
        cells.extend(lines.clone().take(LINES_LIMIT).cloned());
        cells.extend(lines.clone().nth(LINES_LIMIT).map(|_| "…".to_owned()));
        cells.iter().map(|cell| clipped(cell)).collect()
    });
    let columns: Vec<Vec<String>> = columns.collect();
    let line = |at: usize| {
        let cells = columns.iter().map(|cells| {
            let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
            format!("{:width$}", cells.get(at).map_or("", String::as_str))
        });
        format!("  {}", cells.collect::<Vec<_>>().join(" | "))
    };
    (0..columns.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect()
}

fn body(version: &FileVersion) -> Vec<String> {
    let Some(text) = &version.text else {
        return vec![format!("({} bytes, {})", version.size, &version.id[..8])];
    };
    let open_end = version.mode.is_regular() && !text.is_empty() && !text.ends_with('\n');
    text.split_terminator('\n')
        .map(one_line)
        .chain(open_end.then(|| "(no final newline)".to_owned()))
        .collect()
}

fn clipped(cell: &str) -> String {
    match cell.char_indices().nth(COLUMN_LIMIT) {
        Some((end, _)) => format!("{}…", &cell[..end]),
        None => cell.to_owned(),
    }
}
