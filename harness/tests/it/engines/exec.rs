//! `exec:` with a child that misbehaves.

use std::sync::Arc;
use std::time::Duration;

use mergeproof_core::{Failure, HashKind, Outcome, Trace};
use mergeproof_engines::{Engine, MergeInput};

use super::fixture::{BOTTOM, Fixture, TOP, open};
use crate::support::{checkout, finish, mergeproof};

const EMPTY_TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

/// Runs the shell in `second` at its second request, and answers the others with the empty tree.
fn spec(second: &str) -> String {
    let script = format!(
        r#"read hello
        echo '{{"protocol":1,"name":"fake","version":"7","capabilities":{{"gitlinks":false}}}}'
        id=0
        while read -r request; do
            id=$((id + 1))
            if [ $id = 2 ]; then {second}; else echo '{{"id":'$id',"tree":"{EMPTY_TREE}"}}'; fi
        done"#
    );
    format!("exec:sh -c {}", shlex::try_quote(&script).unwrap())
}

fn adapter(second: &str) -> Arc<dyn Engine> {
    open(&spec(second))
}

/// The second of three results. The other two must be unharmed.
fn second_result(second: &str, timeout: Option<Duration>) -> Result<Outcome, Failure> {
    let fixture = Fixture::new(HashKind::Sha1);
    let fork = fixture.edits(TOP, BOTTOM);
    let input = fixture.input(&fork);
    let hurried = MergeInput { timeout: timeout.unwrap_or(input.timeout), ..input };
    let mut attempts = adapter(second).merge_all(&[input, hurried, input]);
    for sound in [0, 2] {
        assert_eq!(attempts[sound].result.as_ref().unwrap().tree.to_string(), EMPTY_TREE);
    }
    attempts.remove(1).result
}

#[test]
fn the_handshake_names_the_engine_and_its_limits() {
    let engine = adapter(":");
    assert_eq!(engine.identity().label(), "fake@7");
    assert!(!engine.capabilities().gitlinks && engine.capabilities().several_merge_bases);
}

#[test]
fn an_engine_without_gitlinks_is_not_given_one_that_neither_side_touched() {
    let folder = tempfile::tempdir().unwrap();
    let args = ["run", "--only", "field/bystander-submodule", "--engine", &spec(":")];
    let rows = finish(mergeproof(folder.path()).args(args)).rows();
    let reasons = Vec::from_iter(rows.iter().map(|row| row["reasons"].to_string()));
    assert_eq!(reasons, [r#"["gitlinks"]"#; 2]);
}

#[test]
fn a_broken_answer_is_one_failure() {
    let absent = "1".repeat(40);
    for (second, reason) in [
        ("echo pid $$ >&2; kill -KILL $$", "crashed: signal: 9 (SIGKILL)"),
        ("exit 0", "crashed: exit status: 0"),
        ("cat /dev/zero", "wrote more than 256 MiB"),
        (&format!(r#"echo '{{"id":2,"tree":"{absent}"}}'"#), "incomplete result: object 1111"),
        (&format!(r#"echo '{{"id":2,"tree":"{absent:.32}{absent:.32}"}}'"#), "incomplete result"),
    ] {
        let result = second_result(second, None);
        let matches = matches!(&result, Err(Failure::Engine(why)) if why.starts_with(reason));
        assert!(matches, "{second}: {result:?}");
    }
}

#[test]
fn a_malformed_reply_is_the_adapters_error() {
    let stages = format!(r#"echo '{{"id":2,"tree":"{EMPTY_TREE}","stages":[{{"path":"f"}}]}}'"#);
    for (second, cause) in [
        ("echo oops", "expected value"),
        (r#"echo '{"id":9,"error":"x"}'"#, "its id is not the request's"),
        (r#"echo '{"id":2}'"#, "needs a tree or conflicts"),
        (r#"echo '{"id":2,"tree":"xyz"}'"#, "not an object id"),
        (r#"echo '{"id":2,"conflict":[]}'"#, "unknown field `conflict`"),
        (&stages, "has stages and no conflicts"),
    ] {
        let (result, reason) = (second_result(second, None), format!("malformed reply: {cause}"));
        assert!(
            matches!(&result, Err(Failure::Setup(why)) if why.starts_with(&reason)),
            "{result:?}"
        );
    }
}

#[test]
fn stages_need_objects_that_exist_and_are_files() {
    for (id, reason) in [
        (&*"1".repeat(40), "incomplete result: object 1111"),
        (EMPTY_TREE, "corrupt tree: the file 'f' names an object that is no blob"),
    ] {
        let stages = format!(r#""stages":[{{"path":"f","ours":{{"mode":"100644","id":"{id}"}}}}]"#);
        let reply = format!(r#"echo '{{"id":2,"conflicts":[{{"path":"f"}}],{stages}}}'"#);
        let result = second_result(&reply, None);
        assert!(
            matches!(&result, Err(Failure::Engine(why)) if why.starts_with(reason)),
            "{result:?}"
        );
    }
}

#[test]
fn a_hang_is_one_failure() {
    for hang in ["sleep 600", "yes ''"] {
        let result = second_result(hang, Some(Duration::from_millis(50)));
        assert_eq!(result, Err(Failure::Engine("no answer within 0.05 s".into())));
    }
}

#[test]
fn a_reply_may_decline_amid_blank_lines_with_a_bom_and_crlf() {
    let result =
        second_result(r#"printf '\n\357\273\277{"id":2,"unsupported":"no"}\r\n\r\n'"#, None);
    assert_eq!(result, Err(Failure::Unsupported("no".into())));
}

#[test]
fn an_error_does_not_name_the_temporary_repository() {
    let fixture = Fixture::new(HashKind::Sha1);
    let fork = fixture.edits(TOP, BOTTOM);
    let reply = format!(r#"{{"id":2,"error":"no {}/HEAD"}}"#, fixture.repo.path().display());
    let engine = adapter(&format!("echo '{reply}'"));
    let results = [(); 2].map(|()| engine.merge(&fixture.input(&fork), &mut Trace::default()));
    assert_eq!(results[1], Err(Failure::Engine("no REPO/HEAD".into())));
}

#[test]
fn the_published_schema_is_current_and_takes_the_manuals_examples() {
    let schema = mergeproof_engines::protocol_schema();
    let file = checkout().join("schemas/exec.schema.json");
    let current = serde_json::to_string_pretty(&schema).unwrap() + "\n";
    if std::env::var_os("UPDATE_SCHEMAS").is_some() {
        std::fs::write(&file, &current).unwrap();
    }
    assert!(std::fs::read_to_string(file).unwrap() == current, "rerun with UPDATE_SCHEMAS=1");

    let manual = std::fs::read_to_string(checkout().join("docs/exec-protocol.md")).unwrap();
    let examples =
        manual.lines().filter_map(|line| line.strip_prefix("> ").or(line.strip_prefix("< ")));
    let examples: Vec<_> = examples.map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(examples.len() >= 4);
    for example in examples {
        jsonschema::validate(&schema, &example).unwrap();
    }
    assert!(!jsonschema::is_valid(&schema, &serde_json::json!({"id": 1, "conflicts": "f"})));
}
