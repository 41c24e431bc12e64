//! However a command ends, what it found is kept and nothing else is.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;

use super::{Desk, reply};
use crate::support::finish;

pub struct Running(Child);

impl Desk {
    /// Returns once the command has made the file `sign`.
    pub(super) fn start(&self, mut command: Command, sign: &str) -> Running {
        let _ = fs::remove_file(self.path(sign));
        let mut running = Running(command.stderr(Stdio::null()).spawn().unwrap());
        running.wait_until(|| self.path(sign).exists());
        running
    }
}

impl Running {
    fn wait_until(&mut self, holds: impl Fn() -> bool) {
        while !holds() {
            assert_eq!(self.0.try_wait().unwrap(), None, "it ended too early");
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn send(&self, signal: &str) {
        finish(Command::new("sh").args(["-c", &format!("kill -{signal} {}", self.0.id())]))
            .exits(0);
    }

    pub fn end_by(mut self, signal: &str) -> Option<i32> {
        self.send(signal);
        self.0.wait().unwrap().code()
    }
}

#[test]
fn fuzzing_keeps_its_findings_however_it_ends() {
    for (signal, code) in [("INT", Some(1)), ("TERM", Some(143)), ("KILL", None)] {
        let desk = Desk::new();
        let mut fuzz = desk.command("fuzz --engine 'driver:true %A' --seed 1 --jobs 1 --out found");
        fuzz.stdout(fs::File::create(desk.path("rows")).unwrap());
        let mut running = desk.start(fuzz, "found/findings.json");
        running.wait_until(|| desk.read("found/findings.json").contains(r#""category": "wrong""#));
        assert_eq!(running.end_by(signal), code);
        let findings: Value = serde_json::from_str(&desk.read("found/findings.json")).unwrap();
        assert_eq!(findings["finished"], code.is_some());
        assert_eq!(desk.read("rows").is_empty(), code.is_none());
        let scenario = findings["groups"][0]["specimens"][0]["scenario"].as_str().unwrap();
        desk.run(&format!("run --engine 'driver:true %A' --scenarios {scenario}")).exits(1);
        assert!(!desk.names_in("tmp").iter().any(|name| name.contains("scratch")), "{signal}");
    }
}

#[test]
fn under_nohup_a_hangup_ends_nothing() {
    let desk = Desk::new();
    let wait = "echo >started; until [ -e go ]; do sleep 0.01; done";
    let engine = desk.adapter("1", &format!("{wait}; {}", reply(r#""error":"no""#)));
    let run = desk.command(&format!("run --only text/bom-kept {engine}"));
    let mut nohup = Command::new("nohup");
    nohup.arg(run.get_program()).args(run.get_args()).current_dir(desk.path(""));
    nohup.env("TMPDIR", desk.path("tmp")).stdout(Stdio::null());
    let mut running = desk.start(nohup, "started");
    running.send("HUP");
    desk.write("go", "");
    assert_eq!(running.0.wait().unwrap().code(), Some(1));
}

/// Each would otherwise take a day.
#[test]
fn fuzzing_ends_on_time_while_the_engine_hangs() {
    let desk = Desk::new();
    for engine in [desk.adapter("1", "sleep 86400"), "--engine 'driver:sleep 86400 # %A'"] {
        let args = format!("fuzz {engine} --timeout 86400 --seconds 0.5 --seed 1 --out found");
        assert_ne!(desk.run(&args).code, Some(1), "a merge that we stopped is no finding");
    }
}

#[test]
fn an_adapter_sees_the_end_of_its_input() {
    let desk = Desk::new();
    let engine = desk.adapter("1", &reply(r#""error":"no""#));
    desk.run(&format!("run --only text/bom-kept {engine}")).exits(1);
    fs::remove_file(desk.path("ended")).unwrap();

    let engine = desk.adapter("1", "echo >started");
    let running =
        desk.start(desk.command(&format!("run --only text/bom-kept {engine}")), "started");
    assert_eq!(running.end_by("INT"), Some(130));
    assert!(desk.path("ended").exists());
}

#[test]
fn ctrl_c_leaves_nothing_beside_a_report() {
    let desk = Desk::new();
    let run = desk.run("run --only 'matrix/rename-e*'").stdout;
    let copy = |n| run.replace(r#""scenario":""#, &format!(r#""scenario":"{n}/"#));
    desk.write("big", &(0..100).map(copy).collect::<String>());
    fs::create_dir(desk.path("out")).unwrap();
    let mut running = desk.start(desk.command("report big --html out/page.html"), "tmp");
    running.wait_until(|| !desk.names_in("out").is_empty());
    running.end_by("INT");
    assert!(desk.names_in("out").iter().all(|name| name == "page.html"));
}
