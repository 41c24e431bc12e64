//! `replay`, on repositories that Git makes.

mod gaps;
mod pairs;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use mergeproof_core::{HashKind, Store};
use tempfile::TempDir;

use crate::support::{Finished, finish, git, mergeproof};

/// A temporary folder with a repository, whose name needs quoting.
struct Project {
    root: TempDir,
    repo: PathBuf,
}

impl Project {
    fn new(init: &[&str]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let repo = root.path().join("it's here");
        fs::create_dir(&repo).unwrap();
        let project = Self { root, repo };
        project.git(&[&["init", "-q", "-b", "main"], init].concat());
        project.commit("text", "1\n2\n3\n4\n5\n6\n7\n");
        project
    }

    fn git(&self, args: &[&str]) -> String {
        git(&self.repo, args)
    }

    fn commit(&self, path: &str, content: &str) {
        fs::write(self.repo.join(path), content).unwrap();
        self.git(&["add", path]);
        self.git(&["commit", "-qm", path]);
    }

    /// Branches `name` off `main`, then edits one end of `text` on each.
    fn diverge(&self, name: &str) {
        let text = fs::read_to_string(self.repo.join("text")).unwrap();
        self.git(&["checkout", "-qb", name]);
        self.commit("text", &format!("{name} above\n{text}"));
        self.git(&["checkout", "-q", "main"]);
        self.commit("text", &format!("{text}{name} below\n"));
    }

    /// Makes a merge commit on `main`, and returns its scenario id.
    fn merge(&self, name: &str) -> String {
        self.diverge(name);
        self.git(&["merge", "-qm", name, name]);
        self.head_scenario()
    }

    fn head_scenario(&self) -> String {
        format!("replay/{:.12}", self.git(&["rev-parse", "HEAD"]))
    }

    fn clone_as(&self, name: &str, options: &[&str]) -> PathBuf {
        let path = self.root.path().join(name);
        self.git(&[&["clone", "-q"], options, &[".", path.to_str().unwrap()]].concat());
        path
    }

    fn replay(&self, args: &[&str]) -> Finished {
        self.replay_in(&self.repo, args)
    }

    fn replay_in(&self, repo: &Path, args: &[&str]) -> Finished {
        finish(mergeproof(self.root.path()).arg("replay").arg(repo).args(args))
    }
}

/// Asserts that the rows are those of `scenarios`, in both directions, and all equal to Git's.
#[track_caller]
fn assert_equal_to_git(run: Finished, scenarios: &[&str]) {
    let rows = run.exits(0).rows();
    let found = rows.iter().map(|row| ["scenario", "direction", "class"].map(|f| row[f].as_str()));
    let expected = scenarios.iter().flat_map(|id| {
        ["A-B", "B-A"].map(|direction| [Some(*id), Some(direction), Some("equal-to-git")])
    });
    assert_eq!(found.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
}

/// Pastes the row's `repro` into a shell in another folder, and expects the same result.
fn assert_repro_runs(project: &Project, row: &serde_json::Value) {
    let elsewhere = tempfile::tempdir_in(project.root.path()).unwrap();
    let binary = Path::new(env!("CARGO_BIN_EXE_mergeproof")).parent().unwrap();
    let path = format!("{}:{}", binary.display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.current_dir(&elsewhere).env("TMPDIR", elsewhere.path()).env("PATH", path);
    let again = finish(shell.args(["-c", row["repro"].as_str().unwrap()])).exits(0).rows();
    let again = again.iter().find(|other| other["direction"] == row["direction"]).unwrap();
    for field in ["scenario", "class", "git_result"] {
        assert_eq!(again[field], row[field]);
    }
}

/// Each file's bytes and time. Git and libgit2 renew the time of an object that a merge makes
/// again.
fn snapshot(folder: &Path, files: &mut BTreeMap<PathBuf, (Option<SystemTime>, Vec<u8>)>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            snapshot(&path, files);
        }
        let is_object = folder.parent().unwrap().ends_with(".git/objects");
        let modified = (!is_object).then(|| path.metadata().unwrap().modified().unwrap());
        files.insert(path.clone(), (modified, fs::read(path).unwrap_or_default()));
    }
}

#[test]
fn a_range_and_a_limit_select_merges_newest_first() {
    let project = Project::new(&[]);
    let [old, middle, new] = ["old", "middle", "new"].map(|name| project.merge(name));
    project.git(&["tag", "-am", "tag", "v1", "main~2"]);
    assert_equal_to_git(project.replay(&[]), &[&new, &middle, &old]);
    assert_equal_to_git(project.replay(&["--max-count", "2"]), &[&new, &middle]);
    assert_equal_to_git(project.replay(&["v1"]), &[&middle, &old]);
    assert_equal_to_git(project.replay(&["v1..main"]), &[&new]);
}

#[test]
fn a_repro_runs_after_the_branch_has_moved() {
    let project = Project::new(&[]);
    project.merge("old");
    let rows = project.replay(&["-n", "1"]).exits(0).rows();
    project.merge("new");
    assert_repro_runs(&project, &rows[1]);
}

#[test]
fn bare_linked_and_borrowing_repositories_replay() {
    let project = Project::new(&[]);
    let merge = project.merge("topic");
    project.git(&["worktree", "add", "-q", "../linked"]);
    for repo in [
        project.repo.join(".git"),
        project.root.path().join("linked"),
        project.clone_as("bare.git", &["--bare"]),
        project.clone_as("borrowing", &["--shared"]),
    ] {
        assert_equal_to_git(project.replay_in(&repo, &[]), &[&merge]);
    }
}

#[test]
fn sha256_replays_where_the_engine_has_it() {
    let project = Project::new(&["--object-format=sha256"]);
    let merge = project.merge("topic");
    for engine in ["gix", "git"] {
        assert_equal_to_git(project.replay(&["--engine", engine]), &[&merge]);
    }
}

#[test]
fn the_repository_is_only_read_and_none_of_its_programs_run() {
    let project = Project::new(&[]);
    project.commit(".gitattributes", "* merge=own filter=own diff=own\ntext -filter\n");
    let merge = project.merge("topic");
    let program = project.repo.join(".git/hooks/reference-transaction");
    fs::create_dir_all(program.parent().unwrap()).unwrap();
    fs::write(&program, "#!/bin/sh\ntouch \"$0.ran\"\n").unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    let command = shlex::try_quote(program.to_str().unwrap()).unwrap();
    for key in ["merge.own.driver", "filter.own.clean", "diff.own.textconv", "core.fsmonitor"] {
        project.git(&["config", key, &command]);
    }
    project.git(&["config", "merge.renormalize", "true"]);

    let (mut before, mut after) = Default::default();
    snapshot(&project.repo, &mut before);
    for engine in ["gix", "git", "libgit2"] {
        assert_equal_to_git(project.replay(&["--engine", engine, "--keep-equal"]), &[&merge]);
    }
    snapshot(&project.repo, &mut after);
    let touched: Vec<_> =
        after.keys().filter(|path| before.get(*path) != after.get(*path)).collect();
    assert!(touched.is_empty() && before.len() == after.len(), "{touched:?}");
}

#[test]
fn a_reftable_repository_replays_by_commit_id_on_any_git() {
    let project = Project::new(&[]);
    let merge = project.merge("topic");
    let head = project.git(&["rev-parse", "HEAD"]);
    // As Git 2.45 and later write it; an older Git can make no such repository.
    let config = "[core]\nrepositoryformatversion = 1\n[extensions]\nrefstorage = reftable\n";
    fs::write(project.repo.join(".git/config"), config).unwrap();
    fs::write(project.repo.join(".git/HEAD"), "ref: refs/heads/.invalid\n").unwrap();
    assert_equal_to_git(project.replay(&[&head]), &[&merge]);
}

#[test]
fn a_request_that_selects_nothing_says_why() {
    let project = Project::new(&[]);
    project.replay(&[]).exits(2).says("no merge");
    project.replay(&["nowhere"]).exits(2).says("\"nowhere\" names no commit");
    project.replay(&["main:text"]).exits(2).says("names no commit");
    project.replay(&["main...main"]).exits(2).says("FROM..TO");
    project.replay_in(project.root.path(), &[]).exits(2).says("as a Git repository");
    project.replay_in(Path::new("absent"), &[]).exits(2).says("absent: ");
}

#[test]
fn merge_bases_are_gits_with_and_without_a_commit_graph() {
    let project = Project::new(&[]);
    let mut commits = vec![project.git(&["rev-parse", "HEAD"])];
    for n in 1..40 {
        let [first, second] =
            [(n * 7) % 4, (n * 5) % 7].map(|back| &commits[(n - 1usize).saturating_sub(back)]);
        commits.push(project.git(&[
            "commit-tree",
            "-m",
            &n.to_string(),
            "-p",
            first,
            "-p",
            second,
            "main^{tree}",
        ]));
        project.git(&["branch", &format!("b{n}"), &commits[n]]);
    }
    for _ in 0..2 {
        let store = Store::reading(&project.repo.join(".git/objects"), HashKind::Sha1);
        for pair in commits.windows(2) {
            let of_git = project.git(&["merge-base", "--all", &pair[0], &pair[1]]);
            let ours =
                store.merge_bases(pair[0].parse().unwrap(), &[pair[1].parse().unwrap()]).unwrap();
            assert_eq!(
                BTreeSet::from_iter(ours),
                of_git.lines().map(|id| id.parse().unwrap()).collect()
            );
        }
        project.git(&["commit-graph", "write", "--reachable"]);
    }
}

#[test]
fn a_merged_branch_can_be_rebased_or_picked_instead() {
    let project = Project::new(&[]);
    project.merge("topic");
    for operation in ["rebase", "cherry-pick"] {
        let rows = project.replay(&["--engine", "git", "--operation", operation]).exits(0).rows();
        let [row] = &rows[..] else { panic!("{rows:?}") };
        assert_eq!([&row["operation"], &row["class"]], [operation, "equal-to-git"]);
        assert!(row["repro"].as_str().unwrap().contains(operation), "{row}");
    }
}
