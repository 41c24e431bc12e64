//! Jujutsu through its command line: `jj new OURS THEIRS` in a workspace with no files.

mod operations;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use bstr::ByteSlice;
use mergeproof_core::{
    BString, Changes, ConflictView, Difference, Error, Failure, Identity, IoContext, Mode,
    ObjectId, ObjectKind, Outcome, Repo, Result, Stages, Store, Task, Trace, path,
};
use mergeproof_host::files::sha256_of_file;
use mergeproof_host::process::{Output, tail};
use mergeproof_host::{process, shell_word};

use crate::{Attempt, Capabilities, Engine, MergeInput, recipe};

/// jj indexes the whole history before its first merge.
const IMPORT_TIMEOUT: Duration = Duration::from_secs(1800);
const VERSION_TIMEOUT: Duration = Duration::from_secs(30);
const CREATED: &str = "Created new commit ";
/// jj's paths are text by design, and it refuses a tree with any other.
const NOT_UTF8: &str = "Invalid UTF-8 for object";
/// Keeps a command line within the system's limit.
const PATHS_AT_ONCE: usize = 100;
/// None of these bears on how jj merges. Without the aliases, each command would search the
/// bookmarks for a trunk and walk its ancestors.
const SETTINGS: &str = r#"
user = { name = "mergeproof", email = "mergeproof@example.invalid" }
templates.commit_summary = "commit_id"
revset-aliases = { "trunk()" = "root()", "immutable_heads()" = "none()" }
"#;

pub(crate) struct Jj {
    bin: PathBuf,
    identity: Identity,
}

impl Jj {
    pub fn open(name: &str) -> Result<Self> {
        let refuse = |why: &str| {
            let advice = "install Jujutsu, or name its binary with `--engine jj:PATH`";
            Error::Refused(format!("`{name}` {why}: {advice}"))
        };
        let bin = which::which(name).map_err(|_| refuse("was not found"))?;
        let banner = process::run(process::isolated(&bin).arg("--version"), b"", VERSION_TIMEOUT);
        let banner = banner.map_err(|stopped| refuse(&format!("does not run ({stopped})")))?.stdout;
        let banner = banner.to_str_lossy();
        let version = banner.strip_prefix("jj ").and_then(|rest| rest.split(['-', '\n']).next());
        let identity = Identity {
            bin: Some(bin.display().to_string()),
            sha256: Some(sha256_of_file(&bin)?),
            path_exercised: Some("jj new".into()),
            ..Identity::new("jj", version.ok_or_else(|| refuse("is not Jujutsu"))?)
        };
        Ok(Self { bin, identity })
    }

    /// `home` holds its settings.
    fn command(&self, home: &Path) -> Command {
        let mut command = process::isolated(&self.bin);
        command.current_dir(home).env("HOME", home).env("JJ_CONFIG", home.join("settings.toml"));
        command.env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }
}

impl Engine for Jj {
    fn identity(&self) -> Identity {
        self.identity.clone()
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            attributes: false,
            worktree: true,
            cherry_pick: true,
            revert: true,
            rebase: true,
            index: false,
            ..Capabilities::default()
        }
    }

    fn shell_recipe(&self) -> Option<String> {
        Some(recipe::jj(&shell_word(&self.bin.to_string_lossy())))
    }

    fn merge(&self, input: &MergeInput, _: &mut Trace) -> Result<Outcome, Failure> {
        Workspace::import(self, std::slice::from_ref(input))?.merge(input)
    }

    fn perform(&self, input: &MergeInput, task: &Task, _: &mut Trace) -> Result<Outcome, Failure> {
        operations::perform(self, input, task)
    }

    fn merge_all(&self, inputs: &[MergeInput]) -> Vec<Attempt> {
        if inputs.is_empty() {
            return Vec::new();
        }
        let workspace = Workspace::import(self, inputs);
        let attempt = |input| {
            Attempt::timed(|trace| match &workspace {
                Ok(workspace) => workspace.merge(input),
                // One history that jj cannot import must not take the others with it.
                Err(_) => self.merge(input, trace),
            })
        };
        inputs.iter().map(attempt).collect()
    }
}

/// A jj repository that knows the commits of one batch.
struct Workspace<'a> {
    jj: &'a Jj,
    home: tempfile::TempDir,
}

impl<'a> Workspace<'a> {
    fn import(jj: &'a Jj, inputs: &[MergeInput]) -> Result<Self, Failure> {
        let shared = inputs[0].repo;
        let home = tempfile::tempdir_in(shared.path()).at(shared.path())?;
        let (git, settings) = (home.path().join("git"), home.path().join("settings.toml"));
        // jj imports every branch and adds refs of its own, so it gets a repository to itself.
        Repo::create(&git, shared.store().hash(), &[shared.path().join("objects")])?;
        let heads: BTreeSet<_> =
            inputs.iter().flat_map(|input| [input.ours, input.theirs]).collect();
        let branches = heads.iter().map(|id| format!("{id} refs/heads/at-{id}\n"));
        fs::write(git.join("packed-refs"), branches.collect::<String>()).at(&git)?;
        fs::write(&settings, SETTINGS).at(&settings)?;

        let workspace = Self { jj, home };
        let mut init = jj.command(workspace.home.path());
        init.args(["git", "init", "--git-repo", "git", "work"]);
        let imported = process::run(&mut init, b"", IMPORT_TIMEOUT);
        let imported = imported.map_err(|stopped| Failure::Setup(stopped.to_string()))?;
        match imported.status.success() {
            true => Ok(workspace),
            false => Err(Failure::Setup(complaint(workspace.home.path(), &imported))),
        }
    }

    fn merge(&self, input: &MergeInput) -> Result<Outcome, Failure> {
        let mut new = self.in_repository(&["new", "--no-edit"]);
        new.args([input.ours, input.theirs].map(|id| id.to_string()));
        let merged = process::run(&mut new, b"", input.timeout)?;
        if merged.stderr.contains_str(NOT_UTF8) {
            return Err(Failure::Unsupported("path_not_utf8".into()));
        }
        if !merged.status.success() {
            return Err(Failure::Engine(complaint(self.home.path(), &merged)));
        }
        let id = merged.stderr.lines().find_map(|line| line.strip_prefix(CREATED.as_bytes()));
        let id = id.and_then(|hex| ObjectId::from_hex(hex).ok());
        let id = id.ok_or_else(|| Failure::Harness("`jj new` named no commit".into()))?;
        let made = Store::reading(&self.home.path().join("git/objects"), id.kind());
        let (mut changes, stages) = read_merge(&made, id, input)?;
        let conflicts =
            stages.keys().map(|path| (path.clone(), vec!["conflict".to_owned()])).collect();
        let store = input.repo.store();
        let tree_with =
            |changes: &Changes| store.edit_tree(store.commit(input.ours)?.tree, changes);
        // Between several bases jj cancels equal versions, and what is left is not the two sides.
        if input.bases.len() > 1 {
            let outcome = Outcome::new(tree_with(&changes)?, conflicts);
            return Ok(Outcome { view: ConflictView::Unavailable, ..outcome });
        }
        changes.extend(stages.keys().map(|path| (path.clone(), None)));
        let paths = Vec::from_iter(stages.keys().filter(|path| has_markup(&stages, path)));
        for paths in paths.chunks(PATHS_AT_ONCE) {
            changes.extend(self.shown(id, paths, input)?);
        }
        Ok(Outcome { stages, ..Outcome::new(tree_with(&changes)?, conflicts) })
    }

    /// The marked-up files that a working copy has at these conflicted paths.
    fn shown(
        &self,
        commit: ObjectId,
        paths: &[&BString],
        input: &MergeInput,
    ) -> Result<Changes, Failure> {
        // No file holds the id of its own commit, so that can stand between them.
        let id = commit.to_string();
        let template = format!(r#""{id}" ++ separate("\0", conflict, executable, path) ++ "\0""#);
        let mut show =
            self.in_repository(&["file", "show", "--revision", &id, "--template", &template]);
        show.args(paths.iter().map(|path| {
            format!(
                r#"root-file:"{}""#,
                path.to_str_lossy().replace('\\', r"\\").replace('"', r#"\""#)
            )
        }));
        let shown = process::run(&mut show, b"", input.timeout)?;
        if !shown.status.success() {
            return Err(Failure::Engine(complaint(self.home.path(), &shown)));
        }
        let mut files = Changes::new();
        for file in shown.stdout.split_str(&id) {
            if let [b"true", executable, path, content] =
                Vec::from_iter(file.splitn_str(4, "\0"))[..]
            {
                let mode = if executable == b"true" { Mode::Executable } else { Mode::File };
                files.insert(path.into(), Some(input.repo.store().write_entry(mode, content)?));
            }
        }
        Ok(files)
    }

    fn in_repository(&self, args: &[&str]) -> Command {
        let mut command = self.jj.command(self.home.path());
        command.args(["--repository", "work", "--ignore-working-copy"]).args(args);
        command
    }
}

fn complaint(home: &Path, output: &Output) -> String {
    let said = output.stderr.replace(home.as_os_str().as_encoded_bytes(), ".");
    format!("jj ended with {}: {}", output.status, tail(&said))
}

/// jj writes markers only for a conflict among regular files.
fn has_markup(stages: &BTreeMap<BString, Stages>, path: &BString) -> bool {
    stages[path].versions().iter().flatten().all(|it| it.mode.is_regular())
        && path::below(stages, path).next().is_none()
        && !path::ancestors(path).any(|it| stages.contains_key(it))
}

/// A commit's tree, and its conflicts. jj records those as several trees, which agree at every path
/// that it resolved: sides at the even places, and bases between them.
fn stages_of(made: &Store, commit: ObjectId) -> Result<(ObjectId, BTreeMap<BString, Stages>)> {
    let malformed = || Error::BadObject { id: commit, expected: ObjectKind::Commit };
    let terms: Vec<_> = match made.extra_header(commit, "jj:trees")? {
        None => vec![made.commit(commit)?.tree],
        Some(ids) => {
            let terms = ids.fields().map(ObjectId::from_hex);
            terms.collect::<Result<_, _>>().map_err(|_| malformed())?
        }
    };
    let mut stages = BTreeMap::new();
    for Difference { path, entries } in made.differences(&terms)? {
        let (ours, base, theirs) = (entries[0], entries[1], entries[entries.len() - 1]);
        stages.insert(path, Stages { base, ours, theirs });
    }
    Ok((*terms.first().ok_or_else(malformed)?, stages))
}

/// What jj's merge changes in ours, and its conflicts.
fn read_merge(
    made: &Store,
    commit: ObjectId,
    input: &MergeInput,
) -> Result<(Changes, BTreeMap<BString, Stages>)> {
    let (store, (tree, stages)) = (input.repo.store(), stages_of(made, commit)?);
    let changes = made.changes(store.commit(input.ours)?.tree, tree)?;
    for entry in
        changes.values().copied().chain(stages.values().flat_map(Stages::versions)).flatten()
    {
        store.write_entry(entry.mode, &made.content(entry)?)?;
    }
    Ok((changes, stages))
}
