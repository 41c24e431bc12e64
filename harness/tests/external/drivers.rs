//! Real merge drivers, which `.ci/install-engines` installs.

mod damage;
mod mutation;
mod sameness;

use libtest_mimic::Trial;

use crate::support::{finish, mergeproof};
use crate::{needing, program};

const MERGIRAF: &str = "driver:mergiraf merge --git %O %A %B -l %L -p %P";

fn is_wrong_only_by_known_bugs(spec: &str) {
    let folder = tempfile::tempdir().unwrap();
    let args = ["run", "--engine", spec, "--groups", "syntax", "--allow-known-bugs"];
    let rows = finish(mergeproof(folder.path()).args(args)).exits(0).rows();
    let by_syntax = |row: &&serde_json::Value| row["allowances"].to_string().contains("by_syntax");
    assert!(rows.iter().filter(by_syntax).count() > 100);
}

pub fn trials() -> Vec<Trial> {
    vec![
        needing("drivers::mergiraf_is_wrong_only_by_known_bugs", program("mergiraf"), |_| {
            is_wrong_only_by_known_bugs(MERGIRAF);
        }),
        needing("drivers::a_damaged_merge_by_syntax_is_wrong", program("mergiraf"), |_| {
            mutation::prove(MERGIRAF);
        }),
    ]
}
