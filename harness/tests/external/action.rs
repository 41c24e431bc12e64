//! The Action's scripts, with events as GitHub shapes them and a stand-in for its servers.

use std::fs;
use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;
use serde_json::{Value, json};
use tiny_http::{Response, Server};

use crate::support::{checkout, finish, git};
use crate::{needing, program};

const TOKEN: &str = "letmein";

pub fn trials() -> Vec<Trial> {
    let tools = || program("jq").and(program("curl")).and(program("shasum"));
    vec![
        needing("action::a_declaration_counts_in_review_and_in_the_queue", tools(), |_| {
            declarations()
        }),
        needing("action::a_forced_push_is_held_against_the_old_head", tools(), |_| forced_push()),
        needing("action::a_release_is_used_only_with_its_checksum", tools(), |_| release()),
    ]
}

/// Answers each of these paths until the test ends. The API wants the token.
fn serve(pages: Vec<(String, String)>) -> String {
    let server = Server::http("127.0.0.1:0").unwrap();
    let address = format!("http://{}", server.server_addr());
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let has_token =
                request.headers().iter().any(|it| it.value == format!("Bearer {TOKEN}"));
            let page = pages.iter().find(|(path, _)| path == request.url());
            let page = page.filter(|(path, _)| has_token || !path.starts_with("/repos/"));
            let body = Response::from_string(page.map_or("", |(_, body)| body));
            request.respond(body.with_status_code(if page.is_some() { 200 } else { 404 })).unwrap();
        }
    });
    address
}

fn commit(folder: &Path, subject: &str, files: &[(&str, &str)]) -> String {
    files.iter().for_each(|(path, text)| fs::write(folder.join(path), text).unwrap());
    git(folder, &["add", "."]);
    git(folder, &["commit", "-m", subject]);
    git(folder, &["rev-parse", "HEAD"])
}

/// A repository whose `main` has raised a limit, with `topic` checked out.
fn origin(folder: &Path) -> String {
    git(folder, &["init", "-b", "main"]);
    commit(folder, "Start", &[("pool.c", "limit = 30\n")]);
    let main = commit(folder, "Raise the limit (#3)", &[("pool.c", "limit = 90\n")]);
    git(folder, &["switch", "-c", "topic"]);
    main
}

/// The exit code and the step's summary, in a fresh clone.
fn run_action(origin: &Path, event: &Value, api: &str) -> (Option<i32>, String) {
    let runner = tempfile::tempdir().unwrap();
    let at = |name| runner.path().join(name);
    git(runner.path(), &["clone", &format!("file://{}", origin.display()), "work"]);
    fs::write(at("event"), event.to_string()).unwrap();
    let mut step = mergeproof_host::process::isolated(checkout().join("contrib/action.sh"));
    step.current_dir(at("work")).env("MERGEPROOF", env!("CARGO_BIN_EXE_mergeproof"));
    step.envs([
        ("GITHUB_EVENT_PATH", at("event")),
        ("GITHUB_STEP_SUMMARY", at("summary")),
        ("REPORT", at("report")),
    ]);
    step.envs([
        ("GITHUB_API_URL", api),
        ("GITHUB_REPOSITORY", "team/pool"),
        ("TOKEN", TOKEN),
        ("BASE_SHA", ""),
        ("HEAD_SHA", ""),
        ("no_proxy", "127.0.0.1"),
    ]);
    (finish(&mut step).code, fs::read_to_string(at("summary")).unwrap_or_default())
}

fn pull_request(head: &str, body: Value) -> Value {
    json!({"title": "$(exit 7) `exit 7`", "body": body, "base": {"ref": "main"}, "head": {"sha": head}})
}

fn declarations() {
    let folder = tempfile::tempdir().unwrap();
    let main = origin(folder.path());
    let head = commit(
        folder.path(),
        "Count requests",
        &[("pool.c", "limit = 30\n"), ("a.c", "count();\n")],
    );
    let requests = [(7, Value::Null, 1), (8, json!("Too high.\r\n\r\nThis reverts #3."), 0)];
    let page = |(number, body, _): &(u32, Value, i32)| {
        (format!("/repos/team/pool/pulls/{number}"), pull_request(&head, body.clone()).to_string())
    };
    let api = serve(requests.iter().map(page).collect());
    let queued = |number: u32| {
        let branch = format!("refs/heads/gh-readonly-queue/main/pr-{number}-{main}");
        json!({"action": "checks_requested", "merge_group": {"base_sha": main, "head_sha": head, "head_ref": branch}})
    };
    for (number, body, code) in requests {
        let opened = json!({"action": "opened", "pull_request": pull_request(&head, body)});
        for event in [opened, queued(number)] {
            let (exit, summary) = run_action(folder.path(), &event, &api);
            assert_eq!(
                (exit, summary.contains("blocked: pool.c")),
                (Some(code), code == 1),
                "{event}"
            );
        }
    }
    assert_eq!(run_action(folder.path(), &queued(9), &api).0, Some(2));
    assert_eq!(run_action(folder.path(), &json!({"schedule": "0 0 * * *"}), &api).0, Some(2));
}

fn forced_push() {
    let folder = tempfile::tempdir().unwrap();
    origin(folder.path());
    let head = commit(folder.path(), "Count requests", &[("a.c", "count();\n")]);
    let before = commit(folder.path(), "Check logins", &[("auth.c", "check();\n")]);
    git(folder.path(), &["reset", "--hard", &head]);
    let event = json!({"action": "synchronize", "before": before, "pull_request": pull_request(&head, Value::Null)});
    let (exit, summary) = run_action(folder.path(), &event, "");
    assert_eq!((exit, summary.contains("blocked: auth.c")), (Some(1), true), "{summary}");
}

fn release() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    for name in ["harness/core", "harness/host", "harness/gate", ".github"] {
        fs::create_dir_all(at(name)).unwrap();
    }
    for name in ["Cargo.toml", "Cargo.lock", "binary"] {
        fs::write(at(name), name).unwrap();
    }
    finish(Command::new("cp").arg("-R").arg(checkout().join("contrib")).arg(folder.path()))
        .exits(0);
    let source = finish(&mut Command::new(at("contrib/source-id.sh"))).exits(0).stdout;
    let name = format!("mergeproof-gate-{}-Linux-X64", source.trim());
    let sum = mergeproof_host::files::sha256_of_file(&at("binary")).unwrap();
    let download = |served: Option<&str>| {
        let path = format!("/gate-{}/{name}", source.trim());
        let releases = serve(Vec::from_iter(served.map(|body| (path, body.to_owned()))));
        let mut step = Command::new(at("contrib/action-download.sh"));
        step.envs([
            ("RUNNER_OS", "Linux"),
            ("RUNNER_ARCH", "X64"),
            ("RELEASES", &releases),
            ("no_proxy", "127.0.0.1"),
        ]);
        let code =
            finish(step.env("GITHUB_OUTPUT", at("output")).env("MERGEPROOF", at("bin/gate"))).code;
        (
            code,
            fs::read_to_string(at("output")).unwrap().contains("found=true"),
            at("bin/gate").exists(),
        )
    };
    assert_eq!(download(Some("binary")), (Some(0), false, false));
    fs::write(at(".github/gate.sha256"), format!("{sum}  {name}\n")).unwrap();
    assert_eq!(download(None), (Some(0), false, false));
    assert_eq!(download(Some("another")), (Some(2), false, false));
    assert_eq!(download(Some("binary")), (Some(0), true, true));
}
