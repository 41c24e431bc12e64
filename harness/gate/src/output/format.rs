//! A report for a terminal, a script, GitHub's annotations or a SARIF viewer.
//!
//! Paths, subjects, authors and lines are other people's text, and stay text in each format.

use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::report::{Excerpt, Limits, LostWork, Report};
use super::restore::Restoring;
use crate::detection::detector::Detector;
use crate::history::target::DAY;
use crate::policy::decision::Decision;

const COMMITS_SHOWN: usize = 10;
/// GitHub drops a summary of more than 1 MiB.
const SUMMARY_BYTES: usize = 900 << 10;
const HOW_TO_DECLARE: &str =
    "If that is meant, say so in the description or a commit message: `reverts: <commit or #N>`.";
const URI_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// For a script.
pub fn json(report: &Report) -> String {
    serde_json::to_string_pretty(report).expect("a report has only text keys") + "\n"
}

/// For a terminal.
pub fn text(report: &Report) -> String {
    let mut out = String::new();
    for finding in &report.findings {
        let label = if finding.blocking { "blocked" } else { "note" };
        let line = finding.lines.first().map(|[first, _]| format!(":{first}")).unwrap_or_default();
        let _ = writeln!(out, "{label}: {}{line}: {}", inert(&finding.path), headline(finding));
        details(finding).iter().for_each(|detail| out += &format!("  {detail}\n"));
        out.push('\n');
    }
    out + &summary(report)
}

/// As the workflow commands of GitHub Actions.
pub fn github(report: &Report) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let mut out = String::new();
    for finding in &report.findings {
        let level = if finding.blocking { "error" } else { "notice" };
        let (file, title) = (property(&finding.path), property(&headline(finding)));
        // GitHub shows an annotation in the head commit's file, and nowhere if there is none.
        let place = match finding.head_lines.first() {
            Some([line, end]) => format!("file={file},line={line},endLine={end},title={title}"),
            None => format!("title={file}%3A {title}"),
        };
        let _ = writeln!(out, "::{level} {place}::{}", data(&details(finding).join("\n")));
    }
    for why in &report.unanswered {
        let _ = writeln!(out, "::error title=Not answered::{}", data(&inert(why)));
    }
    out + &summary(report)
}

/// For a step's summary, which has room for what GitHub's ten annotations leave out.
pub fn markdown(report: &Report) -> String {
    let open = report.unanswered.iter().map(|why| format!("not answered: {}\n", inert(why)));
    let text = text(report) + &open.collect::<String>();
    let text = &text[..text.floor_char_boundary(SUMMARY_BYTES)];
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3 + longest);
    format!("### mergeproof\n\n{fence}text\n{}\n{fence}\n", text.trim_end())
}

/// As SARIF 2.1.0, with the properties that GitHub's code scanning requires.
pub fn sarif(report: &Report) -> String {
    let rule = |detector: Detector| {
        json!({
            "id": detector.name(),
            "shortDescription": {"text": detector.meaning()},
            "fullDescription": {"text": format!("Work is undone: {}.", detector.meaning())},
            "help": {"text": format!("The finding has a command that restores the work. {HOW_TO_DECLARE}")},
        })
    };
    let gaps =
        report.unanswered.iter().map(|why| json!({"level": "error", "message": message(why)}));
    let log = json!({
        "version": "2.1.0",
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "runs": [{
            "tool": {"driver": {
                "name": "mergeproof",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Detector::ALL.map(rule),
            }},
            "invocations": [{
                "executionSuccessful": report.unanswered.is_empty(),
                "toolExecutionNotifications": gaps.collect::<Value>(),
            }],
            "results": report.findings.iter().map(sarif_result).collect::<Value>(),
        }],
    });
    format!("{log:#}\n")
}

fn sarif_result(finding: &LostWork) -> Value {
    let uri = percent_encode(&finding.loss.file.path, URI_PATH).to_string();
    let [line, end] = finding.head_lines.first().unwrap_or(&[1, 1]);
    json!({
        "ruleId": finding.detectors[0],
        "level": if finding.blocking { "error" } else { "note" },
        "message": message(&format!("{}\n{}", headline(finding), details(finding).join("\n"))),
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": uri},
            "region": {"startLine": line, "startColumn": 1, "endLine": end + 1, "endColumn": 1},
        }}],
        "partialFingerprints": {"primaryLocationLineHash": finding.undoes.last()},
        "properties": {"undoes": finding.undoes},
    })
}

/// In a SARIF message, brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn headline(finding: &LostWork) -> String {
    let names: Vec<_> = finding.detectors.iter().map(|detector| detector.name()).collect();
    format!("{} ({})", finding.detectors[0].meaning(), names.join(", "))
}

fn details(finding: &LostWork) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(audit) = &finding.audit {
        let state = audit.repaired_by.as_ref().map(|id| format!("repaired by {id:.12}"));
        let state = state.unwrap_or("still unrepaired".into());
        lines.push(format!("in {:.12} \"{}\", {state}", audit.commit, audit.subject));
    }
    lines.extend(finding.merge.as_ref().map(|id| format!("lost by the merge {id:.12}")));
    for commit in finding.commits.iter().take(COMMITS_SHOWN) {
        let (subject, author, age) = (&commit.subject, &commit.author, age(commit.age_seconds));
        lines.push(format!("undoes {:.12} \"{subject}\" ({author}, {age} earlier)", commit.id));
    }
    if finding.commits.len() > COMMITS_SHOWN {
        lines.push(format!(
            "and {}",
            counted(finding.commits.len() - COMMITS_SHOWN, "older commit")
        ));
    }
    lines.extend(quote('-', &finding.lost).chain(quote('+', &finding.returned)));
    lines.extend(why(finding));
    let label = match finding.restoring {
        Restoring::Clean => "restore",
        Restoring::Conflicts => "restore (it will conflict)",
        Restoring::ByHand => "restore (by hand, since no patch fits)",
    };
    lines.push(format!("{label}: {}", finding.restore));
    lines.iter().map(|line| inert(line)).collect()
}

fn why(finding: &LostWork) -> impl Iterator<Item = String> {
    let Decision { blocks, points, bar, reasons } = &finding.decision;
    let verdict = match (finding.blocking, blocks) {
        (true, true) => format!("it blocks, with {points} points where {bar} do"),
        (true, false) => {
            format!("it blocks under --strict; it has {points} points where {bar} block")
        }
        (false, true) => "it is a note, since it was repaired".to_owned(),
        (false, false) => format!("it is a note, with {points} points where {bar} block"),
    };
    [verdict + ":"]
        .into_iter()
        .chain(reasons.iter().map(|it| format!("  {:+} {}", it.points, it.meaning)))
}

fn quote(sign: char, excerpt: &Excerpt) -> impl Iterator<Item = String> {
    let more = Some(excerpt.count - excerpt.first.len()).filter(|more| *more > 0);
    let more = more.map(|more| format!("({})", counted(more, "more line")));
    excerpt.first.iter().cloned().chain(more).map(move |line| format!("  {sign} {line}"))
}

fn summary(report: &Report) -> String {
    let blocking = report.findings.iter().filter(|finding| finding.blocking).count();
    let mut parts =
        Vec::from_iter(report.audited.map(|count| counted(count, "commit") + " audited"));
    parts.push(counted(blocking, "blocking finding"));
    parts.push(counted(report.findings.len() - blocking, "note"));
    parts.push(format!("{} excused", report.excused.len()));
    if !report.unanswered.is_empty() {
        parts.push(counted(report.unanswered.len(), "question") + " unanswered");
    }
    let mut lines = vec![parts.join(", ") + "."];
    lines.extend(limits(report.limits));
    lines.extend(match (blocking, report.audited) {
        (0, _) => None,
        (_, None) => Some(HOW_TO_DECLARE.to_owned()),
        (_, Some(_)) => Some(
            "To accept a loss, list the undone commit under `may-undo` in .mergeproof.toml."
                .to_owned(),
        ),
    });
    lines.join("\n") + "\n"
}

fn limits(Limits { commits, changes, objects }: Limits) -> impl Iterator<Item = String> {
    let limits = [
        (commits, "the limit of commits; --history-window lifts it"),
        (changes, "the limit of changes to one file; --history-window sets it"),
        (objects, "what this partial clone holds; --fetch goes further"),
    ];
    let reached = limits.into_iter().filter(|(files, _)| *files > 0);
    reached.map(|(files, limit)| {
        format!("For {}, the search of old history stopped at {limit}.", counted(files, "file"))
    })
}

fn age(seconds: i64) -> String {
    let units = [(365 * DAY, "year"), (DAY, "day"), (3600, "hour"), (60, "minute")];
    let (length, name) =
        units.into_iter().find(|(length, _)| seconds >= *length).unwrap_or((1, "second"));
    counted((seconds / length) as usize, name)
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Escapes what a terminal or a CI log would act on: control characters, overrides of the writing
/// direction, and the `##[command]` form that runners obey anywhere in a line.
fn inert(text: &str) -> String {
    let acts = |c: char| {
        c.is_control() && c != '\t'
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let escaped =
        text.chars().map(|c| if acts(c) { c.escape_default().to_string() } else { c.into() });
    escaped.collect::<String>().replace("##[", "##\\[").replace("##vso[", "##vso\\[")
}
