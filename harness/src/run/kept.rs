//! A row's `case_dir`: a bare repository with the inputs as branches and the results as tags.

use std::fs;
use std::path::Path;

use mergeproof_core::{
    ConflictView, Error, IoContext, MergeOptions, ObjectId, Operation, Repo, Result, Unsaved,
};
use serde::{Deserialize, Serialize};

use super::{Judged, Trial};
use crate::case::{Case, History};

const CIRCUMSTANCES: &str = "mergeproof.json";

/// What a case has besides its two commits.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Circumstances {
    options: MergeOptions,
    operation: Option<Operation>,
    /// The trees of the index and of the files.
    unsaved: Option<[String; 2]>,
    excluded: Vec<Vec<u8>>,
}

pub(super) fn keep(
    repo: &Repo,
    trial: &Trial,
    judged: &Judged,
    folder: &Path,
) -> Result<Option<String>> {
    let Ok(fixture) = &trial.fixture else { return Ok(None) };
    let mut named = vec![("ours", fixture.commits[0]), ("theirs", fixture.commits[1])];
    named.extend(fixture.ancestry.bases.first().map(|base| ("base", *base)));
    named.extend(trial.git_outcome().map(|git| ("git", git.tree)));
    if let Ok(outcome) = &judged.attempt.result {
        named.push(("engine", outcome.tree));
        if let ConflictView::Separate(tree) = outcome.view {
            named.push(("engine-conflicted", tree));
        }
        named.extend(outcome.aftermath.as_ref().map(|it| ("engine-files", it.state.files)));
    }
    let unsaved = fixture.sides.unsaved.as_ref();
    named.extend(unsaved.iter().flat_map(|it| [("index", it.index), ("files", it.files)]));
    repo.export(folder, &named)?;
    let circumstances = Circumstances {
        options: trial.case.options,
        operation: trial.case.operation,
        unsaved: unsaved.map(|it| [it.index, it.files].map(|id| id.to_string())),
        excluded: fixture.task.excluded.iter().map(|path| path.to_vec()).collect(),
    };
    if circumstances != Circumstances::default() {
        let file = folder.join(CIRCUMSTANCES);
        fs::write(&file, serde_json::to_vec(&circumstances).expect("its keys are text"))
            .at(&file)?;
    }
    Ok(Some(folder.display().to_string()))
}

/// `case` has the two commits of the repository at `folder`.
pub fn with_circumstances(mut case: Case, folder: &Path) -> Result<Case> {
    let file = folder.join(CIRCUMSTANCES);
    if !file.is_file() {
        return Ok(case);
    }
    let refuse = |why: String| Error::Refused(format!("{}: {why}", file.display()));
    let Circumstances { options, operation, unsaved: trees, excluded } =
        serde_json::from_slice(&fs::read(&file).at(&file)?).map_err(|it| refuse(it.to_string()))?;
    if let (Some(trees), History::Stored { unsaved, .. }) = (trees, &mut case.history) {
        let [index, files] = trees
            .map(|hex| ObjectId::from_hex(hex.as_bytes()).map_err(|it| refuse(it.to_string())));
        *unsaved = Some(Unsaved {
            index: index?,
            files: files?,
            excluded: excluded.into_iter().map(Into::into).collect(),
        });
    }
    case.options = options;
    Ok(match operation {
        Some(operation) => case.under(operation),
        None => case,
    })
}
