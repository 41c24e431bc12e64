//! Other people's text stays text in every format.

use serde_json::Value;

use super::history::*;

fn report(format: &str) -> String {
    let h = History::new();
    let path = "a,b: 100%.c";
    let root = h.commit(&[], "Start", &[(path, &around(BUG))]);
    let subject = "\u{1b}[2J\r::error::x ##[error] [a](b) {0}";
    let fix = h.commit(&[root], subject, &[(path, &around(&format!("::stop-commands::x\n{FIX}")))]);
    h.guard_with(fix, h.stale(fix, &[(path, &around(BUG))]), &["--format", format]).exits(1).stdout
}

#[test]
fn text_names_the_place_the_commit_and_the_way_back() {
    let text = report("text");
    assert!(text.starts_with("blocked: a,b: 100%.c:9: "), "{text}");
    assert!(text.contains("(mergeproof, 47 seconds earlier)") && text.contains("restore: git "));
    assert!(!text.contains(['\u{1b}', '\r']) && !text.contains("##["));
    assert!(!text.lines().any(|line| line.trim_start().starts_with("::")));
}

#[test]
fn a_finding_is_one_annotation() {
    let text = report("github");
    assert!(text.starts_with("::error file=a%2Cb%3A 100%25.c,line=9,endLine=10,"), "{text}");
    assert_eq!(text.lines().filter(|line| line.contains("::")).count(), 1);
    assert!(!text.contains(['\u{1b}', '\r']));
}

#[test]
fn sarif_has_a_uri_and_no_links_or_placeholders() {
    let log: Value = serde_json::from_str(&report("sarif")).unwrap();
    let result = &log["runs"][0]["results"][0];
    let location = &result["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "a%2Cb%3A%20100%25.c");
    assert_eq!((&result["ruleId"], &result["level"]), (&"rewind".into(), &"error".into()));
    assert!(result["message"]["text"].as_str().unwrap().contains(r"\[a\](b) {{0}}"));
    let rule = &log["runs"][0]["tool"]["driver"]["rules"][0];
    assert!(
        ["shortDescription", "fullDescription", "help"]
            .iter()
            .all(|it| rule[it]["text"].is_string())
    );
    assert!(result["partialFingerprints"]["primaryLocationLineHash"].is_string());
    assert!(
        ["startLine", "startColumn", "endLine", "endColumn"]
            .iter()
            .all(|it| location["region"][it].is_u64())
    );
}

#[test]
fn annotations_have_the_heads_lines_and_the_summary_has_everything_as_text() {
    let h = History::new();
    let root = h.commit(&[], "Start", &[(POOL, &around(BUG))]);
    let fix = h.commit(&[root], "```` <img>", &[(POOL, &around(FIX))]);
    let added = h.commit(&[fix], "Begin", &[("auth.c", "login();\n")]);
    let main = h.commit(&[added], "Explain", &[(POOL, &("// A pool.\n".repeat(5) + &around(FIX)))]);
    let head = h.stale(added, &[(POOL, &around(BUG)), ("auth.c", GONE)]);
    let done = h.guard_with(main, head, &["--format=github", "--markdown=../summary.md"]).exits(1);
    assert!(done.stdout.contains("file=pool.c,line=9,endLine=10,"), "{}", done.stdout);
    assert!(!done.stdout.contains("file=auth.c") && done.stdout.contains("title=auth.c"));
    let summary = std::fs::read_to_string(h.folder().join("summary.md")).unwrap();
    assert!(summary.contains("pool.c:14") && summary.contains("auth.c"));
    assert!(summary.contains("\n```````text\n") && summary.ends_with("\n```````\n"));
}
