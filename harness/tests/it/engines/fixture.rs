//! Small merges to put to an engine directly, and what every engine must make of them.

// Three test binaries share this file, and each uses a part of it.
#![allow(dead_code)]

use std::sync::Arc;
use std::time::Duration;

use mergeproof_core::{Commit, Failure, Files, HashKind, Mode, ObjectId, Outcome, Repo, Trace};
use mergeproof_engines::{Context, Engine, EngineTable, MergeInput};
use mergeproof_host::oracle::Git;
use tempfile::TempDir;

pub const PATIENT: Duration = Duration::from_secs(120);
pub const BASE: &str = "1\n2\n3\n4\n5\n";
pub const TOP: &str = "top\n2\n3\n4\n5\n";
pub const BOTTOM: &str = "1\n2\n3\n4\nbottom\n";
pub const RIVAL: &str = "rival\n2\n3\n4\n5\n";

pub fn try_open(spec: &str) -> mergeproof_core::Result<Arc<dyn Engine>> {
    let context = Context { scratch: std::env::temp_dir(), git: Git::locate(None)? };
    let mut table = EngineTable::built_in();
    mergeproof::internals::shipped::add_to(&mut table, Default::default());
    table.open(spec, &context)
}

pub fn open(spec: &str) -> Arc<dyn Engine> {
    try_open(spec).unwrap()
}

pub struct Fixture {
    pub repo: Repo,
    pub folder: TempDir,
}

/// The commits base, ours and theirs.
pub struct Fork([ObjectId; 3]);

impl Fixture {
    pub fn new(hash: HashKind) -> Self {
        let folder = TempDir::new().unwrap();
        Self { repo: Repo::create(&folder.path().join("repo.git"), hash, &[]).unwrap(), folder }
    }

    /// Takes the files of base, ours and theirs.
    pub fn fork(&self, trees: [&[(&str, &str)]; 3]) -> Fork {
        let store = self.repo.store();
        let commit = |files: &[(&str, &str)], parents: Vec<ObjectId>| {
            let entry = |text: &str| store.write_entry(Mode::File, text.as_bytes()).unwrap();
            let files: Files =
                files.iter().map(|&(path, text)| (path.into(), entry(text))).collect();
            let (tree, time) = (store.write_tree(&files).unwrap(), 60 + parents.len() as i64);
            store.write_commit(&Commit { tree, parents, time, message: "m\n".into() }).unwrap()
        };
        let base = commit(trees[0], vec![]);
        let fork = Fork([base, commit(trees[1], vec![base]), commit(trees[2], vec![base])]);
        self.repo.flush().unwrap();
        fork
    }

    /// Both sides change `dir/file`, which holds `BASE`.
    pub fn edits(&self, ours: &str, theirs: &str) -> Fork {
        self.fork([&[("dir/file", BASE)], &[("dir/file", ours)], &[("dir/file", theirs)]])
    }

    pub fn input<'a>(&'a self, Fork(commits): &'a Fork) -> MergeInput<'a> {
        MergeInput {
            repo: &self.repo,
            ours: commits[1],
            theirs: commits[2],
            bases: &commits[..1],
            options: Default::default(),
            script: None,
            timeout: PATIENT,
        }
    }

    pub fn merge(&self, engine: &dyn Engine, fork: &Fork) -> Result<Outcome, Failure> {
        engine.merge(&self.input(fork), &mut Trace::default())
    }

    pub fn text(&self, outcome: &Outcome, path: &str) -> String {
        let store = self.repo.store();
        let entry = store.entry(outcome.tree, path.as_bytes()).unwrap().unwrap();
        String::from_utf8(store.content(entry).unwrap().to_vec()).unwrap()
    }
}

/// Under each hash that it claims, also after the repository has gained a pack.
pub fn assert_merges_and_conflicts(engine: &dyn Engine) {
    let sha256 = engine.capabilities().sha256.then_some(HashKind::Sha256);
    for hash in [HashKind::Sha1].into_iter().chain(sha256) {
        let fixture = Fixture::new(hash);
        let forks = [fixture.edits(TOP, BOTTOM), fixture.edits(TOP, RIVAL)];
        let attempts = engine.merge_all(&forks.each_ref().map(|fork| fixture.input(fork)));
        let [clean, conflicted] = [0, 1].map(|at| attempts[at].result.clone().unwrap());
        assert!(clean.is_clean());
        assert_eq!(fixture.text(&clean, "dir/file"), "top\n2\n3\n4\nbottom\n");
        assert_eq!(conflicted.conflicts.keys().collect::<Vec<_>>(), ["dir/file"]);

        let later = fixture.merge(engine, &fixture.edits("late\n2\n3\n4\n5\n", BOTTOM)).unwrap();
        assert_eq!(fixture.text(&later, "dir/file"), "late\n2\n3\n4\nbottom\n");
    }
}
