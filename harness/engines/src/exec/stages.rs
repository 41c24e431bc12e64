//! Conflicts that an engine keeps as data, as a reply spells them.

use std::collections::BTreeMap;

use mergeproof_core::{BString, Entry, Mode, Result, Stages, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::protocol::{Id, TreePath};

/// What the stages 1, 2 and 3 of Git's index would hold at one path.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StagedPath {
    path: TreePath,
    base: Option<Version>,
    ours: Option<Version>,
    theirs: Option<Version>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Version {
    mode: VersionMode,
    id: Id,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
enum VersionMode {
    /// A tree, which stands for every file in it.
    #[serde(rename = "040000", alias = "40000")]
    Directory,
    #[serde(untagged)]
    File(Mode),
}

impl From<(BString, Stages)> for StagedPath {
    fn from((path, stages): (BString, Stages)) -> Self {
        let version = |Entry { mode, id }| Version { mode: VersionMode::File(mode), id: Id(id) };
        let [base, ours, theirs] = stages.versions().map(|it| it.map(version));
        Self { path: TreePath::Bytes(path.into()), base, ours, theirs }
    }
}

impl StagedPath {
    pub fn add_to(self, all: &mut BTreeMap<BString, Stages>, store: &Store) -> Result<()> {
        type Slot = fn(&mut Stages) -> &mut Option<Entry>;
        let slots: [(_, Slot); 3] = [
            (self.base, |it| &mut it.base),
            (self.ours, |it| &mut it.ours),
            (self.theirs, |it| &mut it.theirs),
        ];
        let path = BString::from(self.path);
        for (version, slot) in slots {
            let mut put = |path, entry| *slot(all.entry(path).or_default()) = Some(entry);
            match version {
                None => {}
                Some(Version { mode: VersionMode::File(mode), id }) => {
                    put(path.clone(), Entry { mode, id: id.0 })
                }
                Some(Version { mode: VersionMode::Directory, id }) => {
                    for (below, entry) in store.files(id.0)? {
                        put([&path[..], b"/", &below].concat().into(), entry);
                    }
                }
            }
        }
        Ok(())
    }
}
