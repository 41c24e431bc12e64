//! `git` and `git:PATH`, and `driver:COMMAND`, where Git merges the trees and a driver the files.

use std::path::Path;
use std::time::{Duration, Instant};

use mergeproof_core::{Error, Failure, Identity, Outcome, Result, Trace};
use mergeproof_host::oracle::{Git, Request};
use mergeproof_host::{process, shell_word};

use crate::{Attempt, Capabilities, Engine, MergeInput, recipe};

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct MergeTree {
    git: Git,
    identity: Identity,
    driver: Option<String>,
}

impl MergeTree {
    pub fn of_git(git: Git) -> Self {
        let identity = Identity {
            bin: Some(git.bin().display().to_string()),
            sha256: git.sha256(),
            path_exercised: Some("git merge-tree --write-tree".into()),
            ..Identity::new("git", git.version())
        };
        Self { git, identity, driver: None }
    }

    /// `command` is what `merge.NAME.driver` would hold.
    pub fn with_driver(git: &Git, command: &str) -> Result<Self> {
        let driver = with_absolute_files(command);
        let program = program_of(&driver).map_err(|why| {
            Error::Refused(format!(
                "`driver:{command}` {why}; try `driver:mergiraf merge --git %O %A %B -p %P`"
            ))
        })?;
        let git = git.clone().with_driver(&driver);
        // A driver has no way to tell its version, so a digest tells two commands apart.
        let digest = format!("{:08x}", crc32fast::hash(command.as_bytes()));
        let identity = Identity {
            bin: Some(command.to_owned()),
            path_exercised: Some(format!("merge driver of Git {}", git.version())),
            ..Identity::new(&format!("driver-{program}"), &digest)
        };
        Ok(Self { git, identity, driver: Some(driver) })
    }
}

impl Engine for MergeTree {
    fn identity(&self) -> Identity {
        self.identity.clone()
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { sha256: true, reformats: self.driver.is_some(), ..Capabilities::default() }
    }

    fn shell_recipe(&self) -> Option<String> {
        let git = shell_word(&self.git.bin().to_string_lossy());
        Some(recipe::merge_tree(&match &self.driver {
            Some(driver) => {
                format!(
                    "{git} -c merge.default=tested -c merge.tested.driver={}",
                    shell_word(driver)
                )
            }
            None => git,
        }))
    }

    fn merge(&self, input: &MergeInput, _: &mut Trace) -> Result<Outcome, Failure> {
        self.merge_all(std::slice::from_ref(input)).remove(0).result
    }

    fn merge_all(&self, inputs: &[MergeInput]) -> Vec<Attempt> {
        let Some(first) = inputs.first() else {
            return Vec::new();
        };
        let request = |&MergeInput { ours, theirs, options, .. }| Request { ours, theirs, options };
        let requests: Vec<_> = inputs.iter().map(request).collect();
        let started = Instant::now();
        let answers = self.git.merge(first.repo, &requests, first.timeout);
        let elapsed = started.elapsed().div_f64(inputs.len() as f64);
        let results = answers.into_iter().map(|a| a.map_err(|why| first.without_repo_path(why)));
        results.map(|result| Attempt { result, trace: Trace::default(), elapsed }).collect()
    }
}

/// Git runs a driver in a directory of ours, where `./merge.sh` or `merge.py` would not be found.
fn with_absolute_files(command: &str) -> String {
    let words = command.split(' ').map(|word| {
        let file = Path::new(word);
        let is_users = word.contains(['/', '.']) && file.is_relative() && file.is_file();
        match std::path::absolute(file) {
            Ok(absolute) if is_users => shell_word(&absolute.to_string_lossy().replace('%', "%%")),
            _ => word.to_owned(),
        }
    });
    words.collect::<Vec<_>>().join(" ")
}

/// The name of the first program. Git would take a driver that cannot run for one that conflicts.
fn program_of(command: &str) -> Result<String, String> {
    let words = shlex::split(command).ok_or("has an unclosed quote")?;
    let program = words.iter().find(|word| !word.contains('=')).ok_or("names no command")?;
    let mut lookup = process::isolated("sh");
    lookup.args([
        "-c",
        r#"case $0 in */*) test -x "$0" ;; *) command -v -- "$0" ;; esac"#,
        program,
    ]);
    if !process::run(&mut lookup, b"", LOOKUP_TIMEOUT).is_ok_and(|found| found.status.success()) {
        return Err(format!("starts with `{program}`, which is not a program that can be run"));
    }
    if !command.contains("%A") {
        return Err("lacks %A, the file that takes the result".into());
    }
    Ok(program.rsplit('/').next().unwrap_or(program).to_owned())
}
