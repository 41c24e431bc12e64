//! What two reasons have in common when they come from one fault.

use std::sync::LazyLock;

use mergeproof_judge::Reason;
use regex::{Captures, Regex};

/// An object id, or an absolute path with the character before it: these differ from run to run.
static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u:\b)[0-9a-f]{12,}(?-u:\b)|[ '"(]/[^ '"):]+"#).expect("a valid pattern")
});

/// What an error message says about one case in particular: anything quoted, a path, an id, a
/// number or a name of one letter. Group 1 is what only looks so, such as the number of a signal.
static PARTICULAR: LazyLock<Regex> = LazyLock::new(|| {
    let one = r#"(?:(?:\B|\bb)'[^']*'|"\S*"|"[^"]*"|`[^`]*`|[^\s'"`]*/[^\s:]*|\b(?:[0-9a-f]{7,}|\d+|[a-z])\b)"#;
    let parts = format!(
        r"((?:signal:|error) \d+|\b['.][a-z]\b|\b(?i:is|not|left) a\b)|{one}(?:[\s,]*{one})*"
    );
    Regex::new(&parts).expect("a valid pattern")
});

const GAP: &str = "…";
/// What follows is mostly a list of files, or advice.
const GIST_LENGTH: usize = 160;

/// What an error message says once its particulars are left out.
fn gist(message: &str) -> String {
    let general = |found: &Captures| found.get(1).map_or(GAP, |it| it.as_str()).to_owned();
    let mut gist = PARTICULAR.replace_all(message.trim(), general).into_owned();
    if gist.len() > GIST_LENGTH {
        gist.replace_range(gist.floor_char_boundary(GIST_LENGTH).., GAP);
    }
    gist
}

/// The reason without its path, or for an engine's error with the gist of its message.
pub fn kind(reason: &Reason) -> String {
    let code = reason.labelled_code();
    match (reason, reason.detail()) {
        (Reason::EngineError(message), _) => format!("{code}: {}", gist(message)),
        (_, Some(detail)) => format!("{code}:{detail}"),
        (_, None) => code.into_owned(),
    }
}

/// The kinds of a row's reasons.
pub fn of(reasons: &[Reason]) -> String {
    let mut kinds: Vec<_> = reasons.iter().map(kind).collect();
    kinds.sort_unstable();
    kinds.dedup();
    if kinds.is_empty() { "no reason given".into() } else { kinds.join(" + ") }
}

/// The reason without what differs between two runs of one case.
pub fn stable(reason: &Reason) -> String {
    VOLATILE.replace_all(&reason.to_string(), "…").into_owned()
}

/// A regular expression for the reasons of this one's kind.
pub fn pattern(reason: &Reason) -> String {
    match reason {
        Reason::EngineError(message) => {
            let parts = Vec::from_iter(gist(message).split(GAP).map(regex::escape));
            format!(r"(?s)^engine_error:\s*{}\s*$", parts.join(".*"))
        }
        _ => {
            let (text, start) = (reason.to_string(), kind(reason) + ":");
            match text.starts_with(&start) && reason.detail().or(reason.path()).is_some() {
                true => format!("^{}", regex::escape(&start)),
                false => format!("^{}$", regex::escape(&text)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn signature_of(reasons: &[&str]) -> String {
        of(&reasons.iter().copied().map(Reason::from).collect::<Vec<_>>())
    }

    #[test]
    fn a_signature_keeps_codes_labels_and_the_gist_of_errors() {
        assert_eq!(signature_of(&["lost_change:b", "lost_change:a[1]"]), "lost_change");
        assert_eq!(signature_of(&["lost_change:added_file:a:b"]), "lost_change:added_file");
        assert_eq!(signature_of(&["tree_differs(a, b)"]), "tree_differs");
        assert_eq!(signature_of(&["expectation_violated[a:b]:x"]), "expectation_violated[a:b]");
        assert_eq!(
            signature_of(&["lost_change:a", "engine_error:can't write 'x y' in a/b: os error 17"]),
            "engine_error: can't write … in …: os error 17 + lost_change"
        );
    }

    #[test]
    fn a_pattern_frees_only_the_particulars() {
        let matches =
            |seen: &str, other| Regex::new(&pattern(&seen.into())).unwrap().is_match(other);
        let seen = "engine_error:no 0123456789abcdef in /tmp/x1/a, b: 2 left (os error 17)";
        assert!(matches(seen, "engine_error:no fedcba9876543210 in c: 14 left (os error 17)"));
        assert!(!matches(seen, "engine_error:no fedcba9876543210 in c: 14 left (os error 20)"));
        assert!(matches("lost_change:edit:a", "lost_change:edit:b/c"));
        assert!(!matches("lost_change:edit:a", "lost_change:file:a"));
    }

    proptest! {
        #![proptest_config(mergeproof_core::seeded(128))]

        #[test]
        fn a_pattern_matches_its_reason_and_none_of_another_code(
            reason in r#"(engine_error:|lost_change:edit:|expectation_violated\[x\]:|own ?)([a-f0-9]{12}|[ /:'"(\[\]\\.*é…\n]|[a-z]|x{90}){0,12}"#
        ) {
            let pattern = Regex::new(&pattern(&reason.as_str().into())).unwrap();
            prop_assert!(pattern.is_match(&reason), "{pattern}");
            prop_assert!(!pattern.is_match(&("x".to_owned() + &reason)));
        }
    }
}
