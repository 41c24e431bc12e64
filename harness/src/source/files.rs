//! Scenario files: those embedded in the binary, a folder for each group, and users' own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use include_dir::{Dir, include_dir};
use mergeproof_core::{Error, IoContext, Result};

use crate::case::Case;
use crate::scenario::{Provenance, Scenario};

pub const USER_GROUP: &str = "user";

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");

pub fn embedded_cases(group: &str) -> Result<Vec<Case>> {
    let origin = match group {
        "t64xx" => "git-t64xx-reimplemented",
        "native" => "native-incident",
        "hosted" => "native-hosted",
        "text" => "native-text",
        "syntax" => "native-syntax",
        "attributes" => "native-attributes",
        "operations" => "native-operations",
        "worktree" => "native-worktree",
        "generated" => "generated-law",
        _ => "field-report",
    };
    let mut cases = Vec::new();
    let files = EMBEDDED.get_dir(group).into_iter().flat_map(Dir::files);
    for file in files.filter(|file| is_scenario(file.path())) {
        let text = String::from_utf8_lossy(file.contents());
        let id = file.path().with_extension("");
        let provenance = Provenance { id: &id.to_string_lossy(), group, origin };
        cases.extend(Scenario::parse(&text, file.path())?.into_cases(provenance));
    }
    Ok(cases)
}

/// The cases of a scenario file, or of every one below a folder.
pub fn user_cases(path: &Path) -> Result<Vec<Case>> {
    let absolute = std::path::absolute(path).at(path)?;
    let found_by: Arc<[String]> =
        ["run", "--scenarios", &absolute.to_string_lossy()].map(String::from).into();
    let root = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    let mut cases = Vec::new();
    for file in scenario_files(path)? {
        let id =
            Path::new(USER_GROUP).join(file.strip_prefix(root).unwrap_or(&file)).with_extension("");
        let provenance =
            Provenance { id: &id.to_string_lossy(), group: USER_GROUP, origin: USER_GROUP };
        let found = Scenario::load(&file)?.into_cases(provenance).into_iter();
        cases.extend(found.map(|case| Case { found_by: found_by.clone(), ..case }));
    }
    Ok(cases)
}

/// The file at `path`, or every scenario file below it.
pub fn scenario_files(path: &Path) -> Result<Vec<PathBuf>> {
    let files = if path.is_dir() { scenarios_below(path)? } else { vec![path.to_owned()] };
    if files.is_empty() {
        return Err(Error::Refused(format!("{}: no .toml file in this folder", path.display())));
    }
    Ok(files)
}

fn scenarios_below(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in std::fs::read_dir(folder).at(folder)? {
        let entry = entry.at(folder)?;
        // Editors and macOS leave hidden companions beside the real files.
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        } else if entry.file_type().at(entry.path())?.is_dir() {
            found.extend(scenarios_below(&entry.path())?);
        } else if is_scenario(&entry.path()) {
            found.push(entry.path());
        }
    }
    found.sort();
    Ok(found)
}

fn is_scenario(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}
