//! JUnit XML: a suite for each engine and a test for each row, passed or failed as `cargo test`
//! would.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use mergeproof_judge::{Class, Reason};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::digest::{Counted, Digest};
use super::known_bugs::KnownBugs;
use super::row::Row;
use super::text::one_line;

#[derive(Default)]
pub struct Junit {
    /// By the engine's label.
    tests: BTreeMap<String, Vec<TestCase>>,
}

impl Junit {
    pub fn add(&mut self, Counted { id, row, .. }: &Counted, known: &KnownBugs) {
        let label = row.engine.label();
        let mut test = TestCase::new(one_line(id), status(row, known.pinned(&row.engine, id)));
        test.set_classname(one_line(&format!("{label}.{}", row.group)));
        test.set_time(Duration::try_from_secs_f64(row.elapsed_ms / 1000.0).unwrap_or_default());
        if let Some(bug) = &row.known_bug {
            test.set_system_out(one_line(&format!(
                "known bug {bug}: {}",
                Reason::join(&row.reasons, "; ")
            )));
        }
        self.tests.entry(label).or_default().push(test);
    }

    pub fn write(self, digest: &Digest, out: &mut dyn Write) -> io::Result<()> {
        let mut report = Report::new("mergeproof");
        for (label, mut tests) in self.tests {
            tests.sort_by(|a, b| a.name.as_str().cmp(b.name.as_str()));
            // A run with a hole in it must not look green.
            for sentence in digest.gaps(&label) {
                let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
                status.set_message(one_line(&sentence));
                tests.push(TestCase::new("the run is complete", status));
            }
            let mut suite = TestSuite::new(one_line(&label));
            suite.add_test_cases(tests);
            report.add_test_suite(suite);
        }
        report.serialize(out).map_err(|error| {
            // The library's own message does not say what went wrong.
            let cause = std::error::Error::source(&error).map(ToString::to_string);
            io::Error::other(cause.unwrap_or_else(|| error.to_string()))
        })
    }
}

fn status(row: &Row, pinned: Option<&str>) -> TestCaseStatus {
    let failure = || TestCaseStatus::non_success(NonSuccessKind::Failure);
    let reasons = || Reason::join(&row.reasons, "; ");
    let vanished = pinned.filter(|&bug| Some(bug) != row.known_bug.as_deref());
    let (mut status, message) = match (row.class, vanished) {
        (Class::HarnessError, _) => (TestCaseStatus::non_success(NonSuccessKind::Error), reasons()),
        (Class::EngineWrong, _) if row.known_bug.is_none() => (failure(), reasons()),
        (_, Some(bug)) => (failure(), format!("pinned to {bug}, which it no longer shows")),
        (Class::EngineUnsupported, None) => (TestCaseStatus::skipped(), reasons()),
        _ => return TestCaseStatus::success(),
    };
    status.set_message(one_line(&message));
    if row.class != Class::EngineUnsupported {
        let findings = row.evidence.iter().flat_map(|evidence| &evidence.findings);
        let lines: Vec<_> = findings.chain([&row.repro]).map(|line| one_line(line)).collect();
        status.set_type(row.class.to_string()).set_description(lines.join("\n"));
    }
    status
}
