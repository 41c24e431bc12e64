//! The HTML page, in headless Chromium. A view is an address, so each test opens one and reads
//! the document that the script leaves.

#[path = "../it/reports/runs.rs"]
mod runs;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use libtest_mimic::Trial;
use mergeproof_host::process;
use runs::{Folder, bug, equal, row, with, wrong};
use serde_json::{Value, json};

use crate::needing;

const MARKUP: &str = "</script><!--<img src=x onerror=document.title='ran'>";

type Test = fn(browser: &Path);

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, Test); 3] = [
        ("filters_choose_cases", filters_choose_cases),
        ("a_case_shows_its_evidence_as_text", a_case_shows_its_evidence_as_text),
        (
            "a_long_run_draws_one_page_and_opens_any_row",
            a_long_run_draws_one_page_and_opens_any_row,
        ),
    ];
    let trial = |(name, test): (_, Test)| {
        needing(&format!("reports::{name}"), chromium(), move |browser| test(&browser))
    };
    tests.map(trial).into()
}

fn chromium() -> Result<PathBuf, String> {
    which::which("chromium").map_err(|_| "chromium is not on PATH".to_owned())
}

fn page_of(rows: &[Value]) -> Folder {
    let folder = Folder::new();
    folder.bugs(&[bug("filed-1", "^old$")]);
    folder.rows("run.jsonl", rows);
    folder.run("report run.jsonl --known-bugs known_bugs.json --html page.html").exits(0);
    folder
}

/// The document at `#view`, up to its data and scripts.
fn open(browser: &Path, folder: &Folder, view: &str) -> String {
    let mut command = Command::new(browser);
    command.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    command.args(["--disable-background-networking", "--disable-component-update"]);
    command.args(["--disable-sync", "--dump-dom", "--virtual-time-budget=10000"]);
    // Chromium refuses to start as root with its sandbox.
    command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    command.env("HOME", folder.path("home"));
    command.arg(format!("--user-data-dir={}", folder.path("profile").display()));
    command.arg(format!("file://{}#{view}", folder.path("page.html").display()));
    let output = process::run(&mut command, b"", Duration::from_secs(120)).unwrap();
    let document = String::from_utf8(output.stdout).unwrap();
    let end =
        document.find("<script").unwrap_or_else(|| panic!("{}", process::tail(&output.stderr)));
    document[..end].to_owned()
}

fn listed(document: &str) -> Vec<&str> {
    let (_, matrix) = document.split_once(r#"<tbody id="lines">"#).unwrap();
    let lines = matrix.split(r#"<th scope="row">"#).skip(1);
    lines.map(|line| line.split_once("/A-B</th>").unwrap().0).collect()
}

fn filters_choose_cases(browser: &Path) {
    let folder = page_of(&[
        equal("e@1", "agreed"),
        row("f@1", "agreed", "engine-unsupported", &["gitlinks"]),
        wrong("e@1", "filed", &["old"]),
        equal("f@1", "filed"),
        with(wrong("e@1", "unheard-of", &["lost_change:Makefile"]), "group", "text"),
    ]);
    for (view, expected) in [
        ("", &["unheard-of", "filed", "agreed"][..]),
        ("show=wrong&group=matrix", &["filed"]),
        ("show=unmapped", &["unheard-of"]),
        ("show=disagree", &["filed"]),
        ("search=makefile+UNHEARD", &["unheard-of"]),
    ] {
        assert_eq!(listed(&open(browser, &folder, view)), expected, "{view}");
    }
}

fn a_case_shows_its_evidence_as_text(browser: &Path) {
    let file =
        |text: &str| json!({ "mode": "100644", "id": text, "size": text.len(), "text": text });
    let commit = |id, parents: &[&str]| json!({ "id": id, "subject": MARKUP, "parents": parents, "roles": [] });
    let (base, edited) = (file("one\n"), file(&format!("one\n{MARKUP}\r\n")));
    let evidence = json!({
        "findings": [MARKUP],
        "commits": [commit("a", &["o"]), commit("b", &["o"]), commit("o", &[])],
        "files": [{ "path": MARKUP, "base": base, "ours": base, "theirs": edited, "git": edited, "engine": base }],
    });
    let mut lost = with(wrong("e@1", "lost", &[MARKUP]), "evidence", evidence);
    for result in ["git_result", "engine_result"] {
        lost[result] = json!({ "clean": true });
    }
    let folder = page_of(&[lost, equal(&format!("{MARKUP}@1"), MARKUP)]);
    let document = open(browser, &folder, "case=lost%2FA-B");
    let text = MARKUP.replace('<', "&lt;").replace('>', "&gt;");
    let (page, dialog) = document.split_once("<dialog").unwrap();
    for part in [
        format!(r#"<span class="added">{text}␍</span>"#),
        format!(r#"<span class="removed">{text}␍</span>"#),
        format!("<code>{text}</code>"),
        "<pre>mergeproof run --only it</pre>".to_owned(),
    ] {
        assert!(dialog.contains(&part), "no {part} in {dialog}");
    }
    assert_eq!((dialog.matches("<circle").count(), dialog.matches("<path").count()), (3, 2));
    assert_eq!(listed(page), ["lost", &text]);
    assert!(page.contains("<title>mergeproof: 1 distinct bug, new</title>"));
}

fn a_long_run_draws_one_page_and_opens_any_row(browser: &Path) {
    let numbered = |n| with(equal("e@1", &format!("n{n}")), "repro", format!("again {n}"));
    let folder = page_of(&(0..5000).map(numbered).collect::<Vec<_>>());
    let document = open(browser, &folder, "case=n4321%2FA-B");
    assert_eq!(listed(&document).len(), 100);
    assert!(
        document.contains("5,000 of 5,000 cases") && document.contains("<pre>again 4321</pre>")
    );
}
