//! `driver:COMMAND`: Git merges the trees, and a driver the files that both sides changed.

mod calls;
mod spec;

use std::collections::BTreeSet;

use bstr::ByteSlice;
use gix::attrs::StateRef;
use mergeproof_core::{Error, Failure, Identity, Outcome, Result, Trace};
use mergeproof_host::oracle::Git;
use mergeproof_host::shell_word;

use self::calls::Log;
use self::spec::Spec;
pub use self::spec::with_absolute_files;
use crate::{Capabilities, Engine, MergeInput, recipe};

/// Values of the attribute `merge` that ask for Git's own work.
const BUILT_IN: [&str; 3] = ["text", "binary", "union"];
const NAME: &str = "tested";

pub(crate) struct Driver {
    git: Git,
    spec: Spec,
    identity: Identity,
}

impl Driver {
    /// `text` is what `merge.NAME.driver` would hold, after any patterns for the files it takes.
    pub fn open(git: &Git, text: &str) -> Result<Self> {
        let spec = Spec::parse(text).map_err(|why| {
            let example = "driver:mergiraf merge --git %O %A %B -p %P";
            Error::Refused(format!("`driver:{text}` {why}; try `{example}`"))
        })?;
        // A driver has no way to tell its version, so a digest tells two commands apart.
        let digest = format!("{:08x}", crc32fast::hash(text.as_bytes()));
        let identity = Identity {
            bin: Some(text.to_owned()),
            path_exercised: Some(format!("merge driver of Git {}", git.version())),
            ..Identity::new(&format!("driver-{}", spec.program), &digest)
        };
        Ok(Self { git: git.clone(), spec, identity })
    }
}

impl Engine for Driver {
    fn identity(&self) -> Identity {
        self.identity.clone()
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            sha256: true,
            reformats: true,
            // A second merge would not reach the driver.
            checks_idempotence: true,
            renormalize: true,
            rename_settings: true,
            ..Capabilities::default()
        }
    }

    fn shell_recipe(&self) -> Option<String> {
        let git = shell_word(&self.git.bin().to_string_lossy());
        let driver = shell_word(&self.spec.command);
        let rules = self.spec.patterns.iter().map(|it| format!("'{it} merge={NAME}' "));
        let install = format!("printf '%s\\n' {}>.git/info/attributes", String::from_iter(rules));
        Some(recipe::git(&format!("{git} -c merge.{NAME}.driver={driver}"), &install))
    }

    fn merge(&self, input: &MergeInput, _: &mut Trace) -> Result<Outcome, Failure> {
        let log = Log::create(input.repo.path())?;
        let command = log.around(&self.spec);
        let names = installed_names(input)?.into_iter().chain([NAME.to_owned()]);
        let settings = names.map(|name| (format!("merge.{name}.driver"), command.clone()));
        let settings = Vec::from_iter(settings.chain([("merge.default".into(), NAME.into())]));
        let answer = self.git.merge_under(&settings, input.repo, input.request(), input.timeout);
        let file_merges = log.read(input.repo.store(), answer.as_ref().err());
        let file_merges = file_merges.map_err(|why| input.without_repo_path(why))?;
        match answer {
            Err(Failure::Engine(_)) => Err(Failure::Unsupported("git_gave_no_result".into())),
            Ok(_) if file_merges.is_empty() => {
                Err(Failure::Unsupported("driver_not_reached".into()))
            }
            answer => Ok(Outcome { file_merges, ..answer? }),
        }
    }
}

/// The drivers that the tree asks for by name. The one under test stands in for each.
fn installed_names(input: &MergeInput) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for file in input.attribute_files()?.into_values() {
        let rules = input.repo.store().content(file)?;
        let assignments = gix::attrs::parse(&rules).flatten().flat_map(|(_, all, _)| all.flatten());
        for assignment in assignments.filter(|it| it.name.as_str() == "merge") {
            if let StateRef::Value(name) = assignment.state {
                names.insert(name.as_bstr().to_str_lossy().into_owned());
            }
        }
    }
    names.retain(|name| !BUILT_IN.contains(&name.as_str()) && !name.contains('\0'));
    Ok(names)
}
