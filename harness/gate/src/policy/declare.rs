//! Declarations: the ways in which a title, a description or a commit says "this revert is meant".

use std::sync::LazyLock;

use regex::Regex;

use super::markdown;
use crate::detection::work::Named;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the tests compile every pattern")
}

static KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)(?<denied>\b(?:not an?|no) )?\b(?:(?<reason>intentional[ -]revert\**:)",
        r"|this (?:\w+ ){0,2}?reverts\b|reverts\**:)|^[-*+ ]*(?:\[x\] )?(?:part(?:ial)?ly )?reverts "
    ))
});
static QUOTED_SUBJECT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?-u)\b([Rr]evert|Reapply) "(?u:(.+))""#));
static REVERT_TITLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)^revert(?:\((?u:[^)])*\))?!?:"));
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u)(?:[#!]|/pull/|/merge_requests/)([0-9]+)\b|\b([0-9a-fA-F]{7,64})\b")
});

/// What templates leave where the reason goes.
const PLACEHOLDERS: &str = "why reason reasons todo tbd n a na no none not applicable if any nn nnn \
    nnnn x xx xxx xxxx pr number sha commit explain describe here your the or replace me this fill in";

#[derive(Debug, Default, PartialEq)]
pub struct Declarations {
    /// Ids in lower case, perhaps abbreviated.
    commits: Vec<String>,
    pull_requests: Vec<u64>,
    /// In lower case, without a pull request's number.
    subjects: Vec<String>,
    /// The rest of each `revert:` title, in the same form. It may be a subject or a reason.
    titles: Vec<String>,
    /// An `intentional revert:` that gives a reason and names nothing.
    has_reason: bool,
}

impl Declarations {
    /// Reads a title, a blank line and a description in Markdown.
    pub fn in_pull_request(text: &str) -> Self {
        // Most texts have neither word, and building the patterns takes longer than a small review.
        let lower = text.to_ascii_lowercase();
        if !lower.contains("revert") && !lower.contains("reapply") {
            return Self::default();
        }
        let (title, body) = text.split_once('\n').unwrap_or((text, ""));
        let body = body.trim_start_matches(['\n', '\u{feff}']);
        let body =
            markdown::said(body, |code| KEYWORD.is_match(code) || QUOTED_SUBJECT.is_match(code));
        let mut declarations = Self::default();
        declarations.read(&format!("{}\n{body}", title.trim_start_matches('\u{feff}')));
        declarations
    }

    /// A squash may hold a description. It may also indent the messages that it quotes, which makes
    /// them no code.
    pub fn in_commit(message: &str) -> Self {
        Self::in_pull_request(&Vec::from_iter(message.lines().map(str::trim_start)).join("\n"))
    }

    fn read(&mut self, message: &str) {
        // An editor may have wrapped Git's own sentence.
        let message = message.replace("\r\n", "\n").replace("reverts commit\n", "reverts commit ");
        let title = without_number(subject(&message));
        if let Some(prefix) = REVERT_TITLE.find(title) {
            let rest = &title[prefix.end()..];
            if !self.read_names(rest) && is_reason(rest) {
                self.titles.push(comparable(rest.trim().trim_matches('"')));
            }
        }
        for line in message.lines().map(str::trim) {
            if let Some(quoted) = QUOTED_SUBJECT.captures(line) {
                self.subjects.push(match &quoted[1] {
                    "Revert" | "revert" => comparable(&quoted[2]),
                    _ => comparable(&format!("Revert \"{}\"", &quoted[2])),
                });
            } else if let Some(found) =
                KEYWORD.captures(line).filter(|c| c.name("denied").is_none())
            {
                let rest = &line[found.get_match().end()..];
                // Git goes on to name the merge's mainline, which is not reverted.
                let rest = rest.split_once(", reversing").map_or(rest, |(named, _)| named);
                let named = self.read_names(rest);
                self.has_reason |= !named && found.name("reason").is_some() && is_reason(rest);
            }
        }
    }

    /// Whether there were any.
    fn read_names(&mut self, text: &str) -> bool {
        let known = self.commits.len() + self.pull_requests.len();
        for name in NAME.captures_iter(text) {
            self.pull_requests.extend(name.get(1).and_then(|n| n.as_str().parse::<u64>().ok()));
            let id = name.get(2).map(|id| id.as_str().to_ascii_lowercase());
            // "defaced" is a word and 20240131 a date, unless nothing else is said.
            let mixed =
                |id: &str| id.contains(char::is_numeric) && id.contains(char::is_alphabetic);
            self.commits.extend(id.filter(|id| mixed(id) || id.len() == text.trim().len()));
        }
        self.commits.len() + self.pull_requests.len() > known
    }

    pub fn names(&self, commit: &Named) -> bool {
        let (id, subject) = (commit.id.to_string(), comparable(subject(commit.message)));
        self.commits.iter().any(|prefix| id.starts_with(prefix))
            || pull_request(commit.message).is_some_and(|n| self.pull_requests.contains(&n))
            || self.subjects.iter().chain(&self.titles).any(|named| *named == subject)
    }

    pub fn names_only_pull_requests(&self) -> bool {
        !self.pull_requests.is_empty() && self.commits.is_empty()
    }

    pub fn gives_reason(&self) -> bool {
        self.has_reason
    }

    pub fn has_revert_title(&self) -> bool {
        !self.titles.is_empty()
    }

    pub fn names_anything(&self) -> bool {
        !(self.commits.is_empty() && self.pull_requests.is_empty() && self.subjects.is_empty())
    }
}

pub fn subject(message: &str) -> &str {
    message.lines().next().unwrap_or_default().trim()
}

/// The pull request that a commit landed, as GitHub, GitLab, Bitbucket and Azure record it.
pub fn pull_request(message: &str) -> Option<u64> {
    let subject = subject(message);
    let leads = ["Merge pull request #", "Merged PR ", "(pull request #"];
    let rest = subject
        .get(without_number(subject).len()..)
        .and_then(|suffix| suffix.strip_prefix(" (#"))
        .or_else(|| leads.iter().find_map(|lead| Some(subject.split_once(lead)?.1)))
        .or_else(|| Some(message.split_once("\nSee merge request ")?.1.split_once('!')?.1))?;
    rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

pub fn without_number(subject: &str) -> &str {
    let split = subject.strip_suffix(')').and_then(|subject| subject.rsplit_once(" (#"));
    split.filter(|(_, number)| number.parse::<u64>().is_ok()).map_or(subject, |(text, _)| text)
}

fn comparable(subject: &str) -> String {
    without_number(subject.trim()).to_lowercase()
}

/// Whether somebody wrote it, as opposed to leaving a template as it was.
fn is_reason(text: &str) -> bool {
    let mut depth = 0u32;
    let outside_brackets = text.chars().filter(|letter| {
        depth += u32::from("<[{(".contains(*letter));
        let outside = depth == 0;
        depth = depth.saturating_sub(">]})".contains(*letter).into());
        outside
    });
    let text = outside_brackets.collect::<String>().to_lowercase();
    let mut words = text.split(|letter: char| !letter.is_alphanumeric());
    words.any(|word| !word.is_empty() && !PLACEHOLDERS.split(' ').any(|known| known == word))
}

#[cfg(test)]
mod tests {
    use mergeproof_core::HashKind;
    use proptest::prelude::*;

    use super::*;

    const ID: &str = "4580d01fb2298dce98c600ade784f4854c5630de";

    fn read(message: &str) -> Declarations {
        Declarations::in_pull_request(message)
    }

    fn names(declaration: &str, message: &str) -> bool {
        read(declaration).names(&Named { id: ID.parse().unwrap(), message })
    }

    #[test]
    fn each_way_of_naming_a_commit_names_only_that_one() {
        for (declaration, message) in [
            ("x\n\nThis reverts commit 4580d01 (Fix it, 2024-01-01).", "Fix it"),
            ("x\r\n\r\n- [x] **Reverts:** #7, #12\r\n", "Fix it (#12)"),
            ("x\n\nReverts owner/repo#12", "Merge pull request #12 from a/b"),
            ("x\n\nreverts: !12", "Merge branch 'a'\n\nSee merge request group/project!12"),
            ("x\n\nintentional revert: https://example.invalid/a/b/pull/12 broke it", "Fix (#12)"),
            ("Revert \"Fix it (#12)\" (#13)", "Fix it (#12)"),
            ("x\n\nThis reverts #12.", "Fix it (#12)"),
            ("x\n\nPartially reverts #12", "Fix it (#12)"),
            ("x\n\nThis partly reverts `4580d01fb`.", "Fix it"),
            ("x\n\nReverts !12", "Merge branch 'a'\n\nSee merge request group/project!12"),
            ("Reapply \"Fix it\"", "Revert \"Fix it\""),
            ("revert(core)!: fix it (#13)", "Fix it"),
        ] {
            assert!(names(declaration, message), "{declaration}");
            let other = Named { id: HashKind::Sha1.null(), message: "Other (#120)" };
            assert!(!read(declaration).names(&other), "{declaration}");
            assert!(!read(declaration).gives_reason(), "{declaration}");
        }
    }

    #[test]
    fn a_reverted_merges_mainline_is_not_named() {
        let message = format!("x\n\nThis reverts commit abc1234, reversing changes made to {ID}.");
        assert!(!names(&message, "Fix it"));
    }

    #[test]
    fn templates_declare_nothing() {
        for message in [
            "revert: <what and why>",
            "x\n\nintentional revert: <reason>",
            "x\n\nintentional revert: [explain why it must go]",
            "x\n\n`intentional revert: why`",
            "x\n\nIntentional revert: N/A",
            "x\n\nintentional revert:\nUnrelated text",
            "x\n\nreverts: #N",
            "x\n\n<!-- say\nintentional revert: it broke the build\nreverts: #1 -->",
            "x\n\n- [ ] intentional revert: it broke the build",
            "x\n\n> intentional revert: it broke the build",
            "x\n\n```\nreverts: #1\n```",
            "x\n\nThis is not an intentional revert: it only adds metrics",
            "Add a revert: button",
            "x\n\n1. [ ] reverts: #1",
            "x\n\n~~~\nreverts: #1\n~~~",
            "x\n\nExample:\n\n    reverts: #1",
            "x\n\nWrite `reverts: #1` to declare it.",
            "x\n\n<details>\n<!--\n\nreverts: #1\n-->",
        ] {
            assert_eq!(read(message), Declarations::default(), "{message}");
        }
        assert!(read("x\n\nintentional revert: it defaced the page").gives_reason());
    }

    proptest! {
        #![proptest_config(mergeproof_core::seeded(256))]

        #[test]
        fn any_text_is_read_and_a_comment_hides_it(
            text in r#"(reverts: |revert: |Revert "|intentional revert: |[#"()<é\n]| \(#|12|ab3){0,12}"#,
        ) {
            read(&text);
            pull_request(&text);
            prop_assert_eq!(read(&format!("x\n<!--{text}-->")), Declarations::default());
        }
    }
}
