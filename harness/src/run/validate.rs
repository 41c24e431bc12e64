//! A check of the user's own, such as a compiler, on each file that an engine merged cleanly.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use mergeproof_core::{Entry, Error, FileMerge, IoContext, Result, Store, path};
use mergeproof_engines::with_absolute_files;
use mergeproof_host::process;
use mergeproof_judge::Reason;

use super::{Fixture, Judged};

#[derive(Clone)]
pub struct Validator {
    /// Shell, with the file as `$1`.
    script: String,
    timeout: Duration,
}

impl Validator {
    /// In `command`, `%A` stands for the file. Without one, the file is the last argument.
    pub fn new(command: &str, timeout: Duration) -> Result<Self> {
        let with_file = if command.contains("%A") { command } else { &format!("{command} %A") };
        let with_file = with_absolute_files(with_file);
        let parts = Vec::from_iter(with_file.split("%%").map(|it| it.replace("%A", r#""$1""#)));
        let refuse = |why| Error::Refused(format!("`--validate {command}` {why}"));
        process::program_of(&with_absolute_files(command)).map_err(refuse)?;
        Ok(Self { script: parts.join("%"), timeout })
    }

    /// A file counts only if its inputs pass.
    pub(super) fn check(
        &self,
        (store, scratch): (&Store, &Path),
        fixture: &Fixture,
        Judged { attempt, verdict, .. }: &mut Judged,
    ) -> Result<()> {
        let Some(outcome) = attempt.result.as_ref().ok().filter(|_| verdict.class.is_verdict())
        else {
            return Ok(());
        };
        'files: for file in fixture.merge(store).file_merges(outcome, verdict)? {
            let FileMerge { path, base, sides, result, is_clean: true } = file else { continue };
            let passes = |entry| self.passes(store, scratch, &path, entry);
            let holds = passes(result)?;
            for input in base.into_iter().chain(sides).filter(|_| !holds) {
                if !passes(input)? {
                    continue 'files;
                }
            }
            verdict.laws.validated = Some(holds && verdict.laws.validated != Some(false));
            if !holds {
                verdict.convict(Reason::ValidationFailed(path::display(&path)));
            }
        }
        Ok(())
    }

    /// The file is alone in a folder, under its own name.
    fn passes(&self, store: &Store, scratch: &Path, path: &[u8], entry: Entry) -> Result<bool> {
        let folder = tempfile::tempdir_in(scratch).at(scratch)?;
        let name = Path::new(".").join(OsStr::from_bytes(path::file_name(path)));
        // A name that this file system refuses fails for the inputs too.
        if fs::write(folder.path().join(&name), store.content(entry)?).is_err() {
            return Ok(false);
        }
        let mut shell = process::outside_repository("sh");
        shell.current_dir(folder.path()).args(["-c", &self.script, "sh"]).arg(name);
        let finished = process::run(&mut shell, &store.content(entry)?, self.timeout);
        Ok(finished.is_ok_and(|it| it.status.success()))
    }
}
