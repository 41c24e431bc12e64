//! What two reasons have in common when they come from one fault.

use std::borrow::Cow;
use std::sync::LazyLock;

use mergeproof_judge::Reason;
use regex::Regex;

/// An object id, or an absolute path with the character before it: these differ from run to run.
static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u:\b)[0-9a-f]{12,}(?-u:\b)|[ '"(]/[^ '"):]+"#).expect("a valid pattern")
});

/// What an error message says about one case in particular: anything quoted, a path or an id.
static PARTICULAR: LazyLock<Regex> = LazyLock::new(|| {
    let parts = r#"\B'[^']*'|"[^"]*"|`[^`]*`|[^\s'"`]*/[^\s:]*|\b[0-9a-f]{7,}\b"#;
    Regex::new(parts).expect("a valid pattern")
});

/// What an error message says once its paths, ids and quotations are left out.
pub fn gist(message: &str) -> Cow<'_, str> {
    PARTICULAR.replace_all(message.trim(), "…")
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

/// The kinds of a row's reasons. Wrong rows that share it are shown as one bug.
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

/// A regular expression for this reason and no other, but for what differs between runs.
pub fn exact_pattern(reason: &str) -> String {
    let (mut pattern, mut done) = (String::from("^"), 0);
    for found in VOLATILE.find_iter(reason) {
        let is_id = found.as_str().starts_with(|first: char| first.is_ascii_hexdigit());
        let (kept, any) = if is_id { (0, "[0-9a-f]+") } else { (2, r#"[^ '"):]+"#) };
        pattern += &regex::escape(&reason[done..found.start() + kept]);
        pattern += any;
        done = found.end();
    }
    pattern + &regex::escape(&reason[done..]) + "$"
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
    fn an_exact_pattern_frees_only_ids_and_absolute_paths() {
        let pattern = exact_pattern("engine_error:no 0123456789abcdef in /tmp/x1/a: a.b");
        let pattern = Regex::new(&pattern).unwrap();
        assert!(pattern.is_match("engine_error:no fedcba9876543210 in /tmp/y2/a: a.b"));
        assert!(!pattern.is_match("engine_error:no fedcba9876543210 in /tmp/y2/a: axb"));
    }

    proptest! {
        #![proptest_config(mergeproof_core::seeded(128))]

        #[test]
        fn an_exact_pattern_matches_its_reason_and_no_longer_one(
            reason in r#"([a-f0-9]{12}|[ /:'"(\[\]\\.*é\n]|[a-z]){0,12}"#
        ) {
            let pattern = Regex::new(&exact_pattern(&reason)).unwrap();
            prop_assert!(pattern.is_match(&reason));
            prop_assert!(!pattern.is_match(&(reason.clone() + " x")));

        }
    }
}
