//! An engine that takes its process down. This is a test binary of its own, because isolation
//! starts the running program again and needs its `main`.

mod fixture;

use std::sync::Arc;
use std::time::Duration;

use fixture::{BOTTOM, Fixture, TOP, assert_merges_and_conflicts, open};
use libtest_mimic::{Arguments, Trial};
use mergeproof_core::{Failure, HashKind, Identity, Outcome, Trace};
use mergeproof_engines::isolation::{isolate, serve_if_asked};
use mergeproof_engines::{Engine, MergeInput};

/// Does what their side's file says, and otherwise keeps our tree.
struct Obedient;

impl Engine for Obedient {
    fn identity(&self) -> Identity {
        Identity::new("obedient", "1")
    }

    fn merge(&self, input: &MergeInput, _: &mut Trace) -> Result<Outcome, Failure> {
        let store = input.repo.store();
        let order = store.entry(store.commit(input.theirs)?.tree, b"dir/file")?.unwrap();
        print!("an engine may print,\nalso half a line");
        match &*store.content(order)? {
            b"abort" => std::process::abort(),
            b"exit" => std::process::exit(0),
            b"panic" => panic!("as told"),
            b"overflow" => drop(recurse(0)),
            b"hang" => std::thread::sleep(Duration::MAX),
            _ => {}
        }
        Ok(Outcome::clean(store.commit(input.ours)?.tree))
    }
}

fn recurse(depth: u64) -> Vec<u64> {
    let frame = std::hint::black_box([depth; 512]);
    if depth == u64::MAX { Vec::new() } else { [&recurse(depth + 1), &frame[..1]].concat() }
}

fn assert_is_one_failure(engine: &dyn Engine, order: &str, reason: &str) {
    let fixture = Fixture::new(HashKind::Sha1);
    let [sound, fatal] = [BOTTOM, order].map(|theirs| fixture.edits(TOP, theirs));
    let [sound, mut fatal] = [&sound, &fatal].map(|fork| fixture.input(fork));
    if order == "hang" {
        fatal.timeout = Duration::from_millis(50);
    }
    let attempts = engine.merge_all(&[sound, fatal, sound]);
    assert_eq!(attempts[1].result, Err(Failure::Engine(reason.into())));
    for at in [0, 2] {
        assert_eq!(fixture.text(attempts[at].result.as_ref().unwrap(), "dir/file"), TOP);
    }
}

fn main() -> std::process::ExitCode {
    let obedient: Arc<dyn Engine> = Arc::new(Obedient);
    serve_if_asked(std::slice::from_ref(&obedient));
    let orders = [
        ("abort", "crashed: signal: 6 (SIGABRT)"),
        ("overflow", "crashed: signal: 6 (SIGABRT)"),
        ("exit", "crashed: exit status: 0"),
        ("panic", "panicked: as told"),
        ("hang", "no answer within 0.05 s"),
    ];
    let fatal = orders.map(|(order, reason)| {
        let engine = isolate(obedient.clone());
        Trial::test(format!("{order}_is_one_failure"), move || {
            assert_is_one_failure(&*engine, order, reason);
            Ok(())
        })
    });
    let embedded = Trial::test("results_of_gix_come_back_whole", || {
        assert_merges_and_conflicts(&*open("gix"));
        Ok(())
    });
    let trials = fatal.into_iter().chain([embedded]).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
