//! The `*.merge-info` files hold what `git merge-tree -z` 2.50.1 printed upstream. They are read
//! here without the oracle's parser, so that a fault in it cannot cancel out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use bstr::{BString, ByteSlice};
use mergeproof::internals::case::{Case, Direction};
use mergeproof::internals::source::gitoxide::cases_in;
use mergeproof_core::{Entry, HashKind, Mode, ObjectId, Outcome, Repo, Store};
use mergeproof_host::oracle::{Git, Request};

/// Every row that differs from its recording, and in what.
///
/// Upstream had the submodule checked out, so its Git saw that B's commit descends from A's and
/// took it. No engine is given a submodule's history, so neither is the oracle: it conflicts and
/// keeps ours, which in `B-A` is the commit that upstream took.
const EXPLAINED: [(&str, &[&str]); 2] = [
    ("gix-tree/submodule-both-modify/A-B", &["conflicted paths", "conflict types", "files"]),
    ("gix-tree/submodule-both-modify/B-A", &["conflicted paths", "conflict types"]),
];

pub fn check(git: &Git, archives: &Path, synced: &Path) {
    let scratch = tempfile::tempdir().unwrap();
    for name in ["tree-baseline.tar", "tree-cartesian-baseline.tar"] {
        let archive = std::fs::File::open(archives.join(name)).unwrap();
        tar::Archive::new(archive).unpack(scratch.path()).unwrap();
    }
    let borrowed = [synced.join("objects")];
    let repo = Repo::create(&scratch.path().join("ours.git"), HashKind::Sha1, &borrowed).unwrap();
    let cases = ["gix-tree", "gix-cartesian"].map(|group| cases_in(synced, group).unwrap());
    let rows = cases.iter().flatten().flat_map(|c| c.directions.iter().map(move |way| (c, *way)));
    let rows: Vec<_> = rows.collect();
    assert_eq!(rows.len(), 521);

    let request = |(case, direction): &(&Case, Direction)| {
        let [ours, theirs] = case.history.build(repo.store()).unwrap().toward(*direction);
        Request { ours, theirs, options: case.options }
    };
    let requests: Vec<_> = rows.iter().map(request).collect();
    let answers = git.merge(&repo, &requests, Duration::from_secs(120));

    let mut differing = BTreeMap::new();
    for (((case, direction), request), answer) in rows.iter().zip(requests).zip(answers) {
        let row = format!("{}/{direction}", case.id);
        let (output, branches) = recording(scratch.path(), case, *direction);
        let labels = [request.ours, request.theirs].map(|id| id.to_string()).into_iter();
        let labels: Vec<_> = labels.zip(branches).collect();
        let answer = answer.unwrap_or_else(|failure| panic!("{row}: {failure}"));
        let ours = Merged::answered(repo.store(), &answer, &labels);
        let recorded = Merged::recorded(repo.store(), &output);
        if ours != recorded {
            differing.insert(row, ours.differs_in(&recorded));
        }
    }
    let explained = EXPLAINED.map(|(row, aspects)| (row.to_owned(), aspects.to_vec()));
    assert_eq!(differing, BTreeMap::from(explained), "Git {}", git.version());
}

/// What Git printed, and the names of our and their branch, which it used as labels.
fn recording(root: &Path, case: &Case, direction: Direction) -> (Vec<u8>, [String; 2]) {
    let id = case.upstream.as_ref().unwrap().id.as_ref().unwrap();
    let (folder, title) = id.split_once('/').unwrap();
    let (file, mut branches);
    if let Some((left, right)) = title.split_once("--") {
        file = format!(".git/{title}-{direction}.merge-info");
        branches = [format!("A-{left}"), format!("B-{right}")];
        if direction == Direction::BA {
            branches.reverse();
        }
    } else {
        let suffix = if direction == Direction::BA { "-reversed" } else { "" };
        file = format!("{title}{suffix}.merge-info");
        let index = std::fs::read_to_string(root.join("baseline.cases")).unwrap();
        let mut rows = index.lines().map(|row| row.split(' ').collect::<Vec<_>>());
        let row = rows.find(|row| row[0] == folder && row[6] == file).unwrap();
        branches = [row[3], row[5]].map(String::from);
    }
    (std::fs::read(root.join(folder).join(file)).unwrap(), branches)
}

#[derive(Debug, PartialEq)]
struct Merged {
    conflicted_paths: BTreeSet<BString>,
    conflict_types: BTreeSet<BString>,
    /// Conflicted files too, with their markers.
    files: BTreeMap<BString, (Mode, BString)>,
}

impl Merged {
    fn recorded(store: &Store, output: &[u8]) -> Self {
        let mut fields = output.split_str("\0");
        let tree = ObjectId::from_hex(fields.next().unwrap()).unwrap();
        let stages = fields.by_ref().take_while(|field| !field.is_empty());
        let paths = stages.map(|stage| stage.split_once_str("\t").unwrap().1.into()).collect();
        // Each type is followed by a sentence, which unlike the type ends in a newline.
        let types =
            fields.filter(|field| field.starts_with(b"CONFLICT") && !field.ends_with(b"\n"));
        Self {
            conflicted_paths: paths,
            conflict_types: types.map(BString::from).collect(),
            files: files(store, tree, |text| text.into()),
        }
    }

    fn answered(store: &Store, outcome: &Outcome, labels: &[(String, String)]) -> Self {
        let relabel = |text: &[u8]| {
            let replace = |text: Vec<u8>, (id, branch): &(String, String)| text.replace(id, branch);
            labels.iter().fold(text.to_vec(), replace).into()
        };
        Self {
            conflicted_paths: outcome.conflicts.keys().map(|path| relabel(path)).collect(),
            conflict_types: outcome
                .conflicts
                .values()
                .flatten()
                .map(|kind| kind[..].into())
                .collect(),
            files: files(store, outcome.tree, relabel),
        }
    }

    fn differs_in(&self, other: &Self) -> Vec<&'static str> {
        let aspects = [
            (self.conflicted_paths != other.conflicted_paths).then_some("conflicted paths"),
            (self.conflict_types != other.conflict_types).then_some("conflict types"),
            (self.files != other.files).then_some("files"),
        ];
        aspects.into_iter().flatten().collect()
    }
}

fn files(
    store: &Store,
    tree: ObjectId,
    relabel: impl Fn(&[u8]) -> BString,
) -> BTreeMap<BString, (Mode, BString)> {
    let files = store.files(tree).unwrap().into_iter();
    let file = |(path, entry): (BString, Entry)| {
        let content = store.content(entry).unwrap();
        // A gitlink's content is a commit id, which may well be that of a side.
        let content = if entry.mode.is_regular() { relabel(&content) } else { content[..].into() };
        (relabel(&path), (entry.mode, content))
    };
    files.map(file).collect()
}
