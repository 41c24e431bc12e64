//! `exec:COMMAND`: an engine in any language, behind JSON lines on a child's pipes.

mod pool;
pub mod protocol;
mod reply;
mod stages;

use std::path::Path;

use mergeproof_core::{ConflictView, Ending, Error, Failure, Identity, Outcome, Result, Trace};
use mergeproof_host::process::outside_repository;
use mergeproof_host::shell_word;
pub(crate) use pool::Pool;

use crate::integrity::{check_file, check_tree};
use crate::{Attempt, Capabilities, Engine, MergeInput, OperationInput, recipe};

/// Every row repeats the name and the version.
const LONGEST_NAME: usize = 1000;

/// An adapter's engine.
pub struct Exec {
    identity: Identity,
    capabilities: Capabilities,
    pool: Pool,
    recipe: String,
}

impl Exec {
    /// `command` is split into words as a shell would, and inherits our environment, but for
    /// the variables that would lead its Git to the user's repository.
    pub fn open(command: &str) -> Result<Self> {
        let refuse = |why: &str| Error::Refused(format!("`exec:{command}` {why}"));
        let words = shlex::split(command).ok_or_else(|| refuse("has an unclosed quote"))?;
        if words.is_empty() {
            return Err(refuse("names no command; try `exec:python3 adapter.py`"));
        }
        Self::start(words, command).map_err(|why| refuse(&why))
    }

    /// Rows give `bin` as what was run. The error goes on a sentence about the adapter.
    pub fn start(words: Vec<String>, bin: &str) -> Result<Self, String> {
        let absolute = |word: &String| match Path::new(word).is_file() && word.contains(['/', '.'])
        {
            true => {
                std::path::absolute(word).map_or(word.clone(), |it| it.to_string_lossy().into())
            }
            false => word.clone(),
        };
        let recipe = recipe::exec(
            &Vec::from_iter(words.iter().map(|it| shell_word(&absolute(it)))).join(" "),
        );
        let pool = Pool::new(move || {
            let mut command = outside_repository(&words[0]);
            command.args(&words[1..]);
            command
        });
        let welcome = pool.introduce()?;
        if welcome.name.is_empty() {
            return Err("gave an empty name in its handshake".into());
        }
        if welcome.name.len().max(welcome.version.len()) > LONGEST_NAME {
            return Err(format!("gave a name or version of more than {LONGEST_NAME} bytes"));
        }
        let identity =
            Identity { bin: Some(bin.into()), ..Identity::new(&welcome.name, &welcome.version) };
        Ok(Self { identity, capabilities: welcome.capabilities, pool, recipe })
    }
}

impl Engine for Exec {
    fn identity(&self) -> Identity {
        self.identity.clone()
    }

    fn capabilities(&self) -> Capabilities {
        self.capabilities
    }

    fn shell_recipe(&self) -> Option<String> {
        Some(self.recipe.clone())
    }

    fn merge(&self, input: &MergeInput, trace: &mut Trace) -> Result<Outcome, Failure> {
        self.pool.merge(input, trace).and_then(|outcome| complete(input, outcome))
    }

    fn operate(&self, input: &OperationInput, trace: &mut Trace) -> Result<Ending, Failure> {
        self.pool.operate(input, false, trace)
    }

    fn abort(&self, input: &OperationInput, trace: &mut Trace) -> Result<(), Failure> {
        self.pool.operate(input, true, trace).map(drop)
    }

    fn merge_all(&self, inputs: &[MergeInput]) -> Vec<Attempt> {
        let checked = |(attempt, input): (Attempt, _)| Attempt {
            result: attempt.result.and_then(|outcome| complete(input, outcome)),
            ..attempt
        };
        self.pool.merge_all(inputs).into_iter().zip(inputs).map(checked).collect()
    }
}

/// A result that names an object which the engine neither wrote nor sent is the engine's fault.
fn complete(input: &MergeInput, outcome: Outcome) -> Result<Outcome, Failure> {
    let store = input.repo.store();
    let ours = store.commit(input.ours)?.tree;
    if let ConflictView::Separate(tree) = outcome.view {
        check_tree(store, ours, tree)?;
    }
    check_tree(store, ours, outcome.tree)?;
    for (path, stages) in &outcome.stages {
        stages.versions().into_iter().flatten().try_for_each(|it| check_file(store, path, it))?;
    }
    Ok(outcome)
}
