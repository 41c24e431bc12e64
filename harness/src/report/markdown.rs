//! The digest as Markdown, with nothing in it that changes from one run to the next.

use mergeproof_core::Mode;

use super::digest::Digest;
use super::distinct_bugs::{DistinctBug, Sighting};
use super::row::{FileVersion, FileVersions, MergeResult, Row};
use super::table::{Line, class_lines, law_lines};
use super::tally::{BugRows, RowReasons, Tally};
use super::text::{one_line, rows, shortened};

/// The most items in one list, which keeps a page within what a job summary may hold.
const LISTED: usize = 100;
const FILES_SHOWN: usize = 6;
/// The longest content that stands in a table's cell.
const CELL_BYTES: usize = 48;

/// All engines on one page.
pub fn report(digest: &Digest) -> String {
    let labels: Vec<_> = digest.summary.engines.keys().map(String::as_str).collect();
    let title = format!("# mergeproof: {}", digest.headline());
    page([vec![title], body(digest, &labels)].concat())
}

pub(super) fn page(blocks: Vec<String>) -> String {
    blocks.join("\n\n") + "\n"
}

/// The sections about the engines with these labels.
pub(super) fn body(digest: &Digest, labels: &[&str]) -> Vec<String> {
    let warnings = labels.iter().flat_map(|label| digest.warnings_for(label));
    let warnings = warnings.map(|warning| format!("> **Warning:** {}", text(&warning))).collect();
    let noted_rows = |rows: fn(&Tally) -> &Vec<RowReasons>| {
        let of_engine = |label: &&str| {
            Vec::from_iter(rows(&digest.summary.engines[*label]).iter().map(|it| noted(label, it)))
        };
        labels.iter().flat_map(of_engine).collect()
    };
    let suspects = labels.iter().flat_map(|&label| {
        let rows = digest.summary.engines[label].oracle_suspect_rows.iter();
        rows.map(move |row| format!("{}: {}", text(label), code(row)))
    });
    let sections = [
        warnings,
        figures(digest, labels),
        bugs(digest, labels),
        list("Known bugs against their pins", pins(digest, labels)),
        list("Harness errors", noted_rows(|it| &it.harness_error_rows)),
        list("Undecided", noted_rows(|it| &it.undecided_rows)),
        list("Git's own result is suspect", suspects.collect()),
        list("Not executed", labels.iter().flat_map(|it| not_executed(digest, it)).collect()),
    ];
    sections.concat()
}

pub(super) fn figures(digest: &Digest, labels: &[&str]) -> Vec<String> {
    let figures = |corner: &str, lines: Vec<Line>| {
        let line = |(heading, cells): Line| {
            let cells = digest.summary.engines.keys().zip(cells);
            let cells = cells.filter(|(label, _)| labels.contains(&label.as_str()));
            [code(&heading)].into_iter().chain(cells.map(|(_, cell)| cell)).collect()
        };
        let headings = [corner].into_iter().chain(labels.iter().copied()).map(text).collect();
        table(headings, "--:", lines.into_iter().map(line))
    };
    let oracle = text(&digest.oracle_versions());
    vec![
        format!("The oracle is Git {oracle}. Law rates are over measured rows."),
        figures("Class", class_lines(&digest.summary)),
        figures("Law", law_lines(&digest.summary)),
    ]
}

fn bugs(digest: &Digest, labels: &[&str]) -> Vec<String> {
    let bugs: Vec<_> = digest.findings.iter().filter_map(|it| bug(it, labels)).collect();
    if bugs.is_empty() {
        return vec!["## Bugs".into(), "No row is wrong.".into()];
    }
    let rest = (bugs.len() > LISTED).then(|| format!("And {} more.", bugs.len() - LISTED));
    ["## Bugs".into()].into_iter().chain(bugs.into_iter().take(LISTED)).chain(rest).collect()
}

fn bug(finding: &DistinctBug, labels: &[&str]) -> Option<String> {
    let seen = finding.sightings.iter().filter(|(label, _)| labels.contains(&label.as_str()));
    let (_, example) = seen.clone().next_back()?;
    let counts: Vec<_> =
        seen.map(|(it, seen)| format!("{} on {}", rows(seen.rows), text(it))).collect();
    let known = finding.known.as_ref();
    let name = known.map_or("New", |bug| &bug.id);
    let mut blocks = vec![format!("### {}: {}", text(name), text(&finding.title))];
    let standing = finding.standing();
    blocks.extend((!standing.is_bug()).then(|| format!("This is {standing}.")));
    blocks.extend(known.and_then(|bug| bug.about.as_deref()).map(prose));
    blocks.extend(finding.web_link().map(|link| format!("<{link}>")));
    blocks.push(format!("{}. The smallest is {}:", counts.join(", "), code(&example.example_id)));
    blocks.extend(case(example));
    Some(blocks.join("\n\n"))
}

fn case(Sighting { example: row, .. }: &Sighting) -> Vec<String> {
    let reasons = row.reasons.iter().map(|reason| code(&super::signature::stable(reason)));
    let findings = row.evidence.iter().flat_map(|it| &it.findings).map(|it| prose(it));
    let mut blocks = vec![bullets(reasons.chain(findings).collect(), FILES_SHOWN * 2)];
    if let Some(evidence) = row.evidence.as_ref().filter(|it| !it.files.is_empty()) {
        let headings = ["Path", "Base", "Ours", "Theirs", "Git", &row.engine.name].map(text);
        let files = evidence.files.iter().take(FILES_SHOWN).map(|file| file_line(file, row));
        blocks.push(table(headings.into(), "---", files));
        let is_cut = evidence.truncated || evidence.files.len() > FILES_SHOWN;
        blocks.extend(is_cut.then(|| "The case has more than this table shows.".to_owned()));
    }
    let repro = portable_repro(row);
    let fence = backticks(&repro, 3);
    blocks.push(format!("{fence}sh\n{repro}\n{fence}"));
    blocks
}

/// The page is read on other machines, where the path of the binary that ran means nothing.
fn portable_repro(row: &Row) -> String {
    let after_cd = row.repro.strip_prefix("cd ").and_then(|rest| rest.split_once(" && "));
    let repro = after_cd.filter(|_| row.harness.is_some()).map_or(&*row.repro, |(_, rest)| rest);
    let program = shlex::Shlex::new(repro).next();
    let program = program.filter(|program| row.harness.is_some() && program.starts_with('/'));
    let quoted = program.as_deref().map(mergeproof_host::shell_word);
    let arguments = quoted.and_then(|quoted| repro.strip_prefix(&*quoted));
    arguments.map_or_else(|| repro.to_owned(), |arguments| format!("mergeproof{arguments}"))
}

fn file_line(file: &FileVersions, row: &Row) -> Vec<String> {
    let cell = |version: &Option<FileVersion>| {
        let Some(version) = version else { return "absent".to_owned() };
        let content = match &version.text {
            Some(text) if text.is_empty() => "empty".to_owned(),
            Some(text) if text.len() <= CELL_BYTES => code(text),
            _ => format!("{} bytes, {}", version.size, text(&format!("{:.7}", version.id))),
        };
        if version.mode == Mode::File {
            content
        } else {
            format!("{content} ({})", version.mode.octal())
        }
    };
    let inputs = [&file.base, &file.ours, &file.theirs].map(cell);
    let results = [(&file.git, &row.git_result), (&file.engine, &row.engine_result)];
    let results = results.map(|(version, result)| match result {
        Some(MergeResult { clean: Some(_), .. }) => cell(version),
        _ => "no result".to_owned(),
    });
    [code(&file.path)].into_iter().chain(inputs).chain(results).collect()
}

fn pins(digest: &Digest, labels: &[&str]) -> Vec<String> {
    let of_engine = |&label: &&str| {
        let bugs = digest.summary.engines[label].known_bugs.iter();
        let bugs = bugs.filter(|(_, bug)| bug.pins > 0);
        let line = |(id, bug): (&String, &BugRows)| {
            format!("{} on {}: {}", code(id), text(label), bug.describe())
        };
        bugs.map(line).collect::<Vec<_>>()
    };
    labels.iter().flat_map(of_engine).collect()
}

fn not_executed(digest: &Digest, label: &str) -> Vec<String> {
    let (coverage, engine) = (&digest.coverage[label], text(label));
    let absent = crate::case::GROUPS.iter().filter(|it| !coverage.groups.contains_key(**it));
    let absent: Vec<_> = absent.map(|group| code(group)).collect();
    let groups = (!absent.is_empty()).then(|| format!("{engine}: no row of {}", absent.join(", ")));
    let unsupported = coverage.unsupported.iter();
    let unsupported = unsupported
        .map(|(why, &count)| format!("{engine}: {} unsupported, {}", rows(count), code(why)));
    let hosted = digest.summary.engines[label].phase2_specs_not_executed.iter();
    groups.into_iter().chain(unsupported).chain(hosted.map(|it| noted(label, it))).collect()
}

fn noted(label: &str, noted: &RowReasons) -> String {
    format!("{}: {}, {}", text(label), code(&noted.row), code(&shortened(&noted.reasons)))
}

fn list(title: &str, items: Vec<String>) -> Vec<String> {
    if items.is_empty() { items } else { vec![format!("## {title}"), bullets(items, LISTED)] }
}

fn bullets(mut items: Vec<String>, limit: usize) -> String {
    if items.len() > limit {
        let rest = items.split_off(limit).len();
        items.push(format!("and {rest} more"));
    }
    items.iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

/// `rule` aligns each column but the first.
pub(super) fn table(
    headings: Vec<String>,
    rule: &str,
    lines: impl Iterator<Item = Vec<String>>,
) -> String {
    let rules = (0..headings.len()).map(|at| if at == 0 { "---" } else { rule }.into()).collect();
    let render = |cells: Vec<String>| {
        let cells: Vec<_> = cells.iter().map(|cell| cell.replace('|', r"\|")).collect();
        format!("| {} |", cells.join(" | "))
    };
    [headings, rules].into_iter().chain(lines).map(render).collect::<Vec<_>>().join("\n")
}

/// Text that shows as it is, and never as markup.
pub(super) fn text(text: &str) -> String {
    let escape = |c| match c {
        '<' => "&lt;".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '>' | '&' | '#' | '~' | '$' => format!("\\{c}"),
        _ => c.to_string(),
    };
    one_line(text).chars().map(escape).collect()
}

/// The same, except that what stands between backticks shows as code.
fn prose(prose: &str) -> String {
    let part = |(index, part)| if index % 2 == 1 { code(part) } else { text(part) };
    let is_paired = prose.matches('`').count().is_multiple_of(2) && !prose.contains("``");
    if is_paired { prose.split('`').enumerate().map(part).collect() } else { text(prose) }
}

fn code(text: &str) -> String {
    let (text, fence) = (one_line(text), backticks(text, 1));
    let pad = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// A fence that `text` cannot close.
fn backticks(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_rows_cannot_become_markup() {
        assert_eq!(text("<b>[x](y)\n# *z*"), r"&lt;b\>\[x\](y)\\n\# \*z\*");
        assert_eq!(code("a``b\n"), r"``` a``b\n ```");
        assert_eq!(prose("`a_b` and a_b"), r"`a_b` and a\_b");
        assert_eq!(prose("`a``<b>`"), r"\`a\`\`&lt;b\>\`");
        assert_eq!(table(vec![code("a|b")], "", [].into_iter()), "| `a\\|b` |\n| --- |");
    }
}
