//! Records what Git gives a driver, and what it gets back.

use std::fs;
use std::path::Path;

use bstr::ByteSlice;
use mergeproof_core::{Entry, Failure, FileMerge, IoContext, Mode, Result, Store};
use mergeproof_host::process::tail;
use mergeproof_host::shell_word;
use tempfile::TempDir;

use super::spec::Spec;

/// The highest exit code that means a conflict. Git before 2.42 takes any for one.
const CONFLICT: u8 = 128;

/// A folder with a copy of each file, and a list of five fields for each call: the path, the names
/// of the three inputs, and the exit code.
pub struct Log(TempDir);

impl Log {
    pub fn create(folder: &Path) -> Result<Self> {
        let log = Self(tempfile::tempdir_in(folder).at(folder)?);
        let list = log.0.path().join("calls");
        fs::write(&list, "").at(&list).map(|()| log)
    }

    /// The driver for Git to call. Git's own line merge takes the files that `spec` does not.
    pub fn around(&self, spec: &Spec) -> String {
        let log = shell_word(&self.0.path().to_string_lossy().replace('%', "%%"));
        let (patterns, command) = (spec.patterns.join("|"), &spec.command);
        format!(
            "case %P in {patterns}) ;; *) git merge-file -q --marker-size=%L %A %O %B; exit $(($? > 0)) ;; esac
            cp %O %A %B {log} && printf '%%s\\0' %P %O %A %B >>{log}/calls || exit 255
            ( {command}
            ) </dev/null >{log}/%A.output 2>&1; status=$?
            cp %A {log}/%A.result && printf '%%s\\0' $status >>{log}/calls; exit $status"
        )
    }

    /// Fails if the driver crashed or hung. `of_git` is how Git failed, if it did.
    pub fn read(&self, store: &Store, of_git: Option<&Failure>) -> Result<Vec<FileMerge>, Failure> {
        let read = |name: &[u8]| {
            let file = self.0.path().join(&*name.to_str_lossy());
            fs::read(&file).at(&file)
        };
        let entry = |name: &[u8]| store.write_entry(Mode::File, &read(name)?);
        let list = read(b"calls")?;
        let fields =
            Vec::from_iter(list.split_inclusive(|it| *it == 0).map(|it| &it[..it.len() - 1]));
        let mut calls = Vec::new();
        for call in fields.chunks(5) {
            let &[path, base, ours, theirs, ref status @ ..] = call else {
                return Err(of_git
                    .cloned()
                    .unwrap_or(Failure::Harness("a call is half logged".into())));
            };
            let status = status.first().and_then(|it| it.to_str_lossy().parse::<u8>().ok());
            if let (None, Some(hang)) = (status, of_git) {
                return Err(hang.clone());
            }
            if status.is_none_or(|status| status > CONFLICT) {
                // The names of Git's temporary files differ on every run.
                let names = [(base, "BASE"), (ours, "OURS"), (theirs, "THEIRS")].into_iter();
                let output = names
                    .fold(read(&[ours, b".output"].concat())?, |text, (name, role)| {
                        text.replace(name, role)
                    });
                return Err(Failure::Engine(format!(
                    "the driver crashed: {}",
                    tail(&output).trim_end()
                )));
            }
            let is_empty = |it: &Entry| store.content(*it).is_ok_and(|text| text.is_empty());
            calls.push(FileMerge {
                path: path.into(),
                base: Some(entry(base)?).filter(|base| !is_empty(base)),
                sides: [entry(ours)?, entry(theirs)?],
                result: entry(&[ours, b".result"].concat())?,
                is_clean: status == Some(0),
            });
        }
        Ok(calls)
    }
}
