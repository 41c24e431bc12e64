//! A history as whole trees, which is the easiest form to generate and to cut down.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use mergeproof_core::{
    DirectoryRenames, MergeOptions, Mode, ObjectId, Operation, Result, Store, Task, path,
};
use mergeproof_judge::Ancestry;

use crate::case::{Case, Direction};
use crate::scenario::{Action, Bytes, CommitSpec, Edit, Provenance, Scenario, WorktreeSpec};

/// Histories and trees up to these sizes are captured whole.
const WHOLE_HISTORY: usize = 32;
const WHOLE_TREE: usize = 200;

/// The last two commits are ours and theirs. Parents come before their children.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sketch {
    pub commits: Vec<Snapshot>,
    pub options: MergeOptions,
    /// `None` for a plain merge.
    pub operation: Option<Operation>,
    /// In a checkout, the index and then the files on disk.
    pub unsaved: Vec<Tree>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Snapshot {
    pub parents: Vec<usize>,
    /// `None` keeps the clock in step with the order of the commits.
    pub time: Option<i32>,
    pub files: Tree,
}

pub type Tree = BTreeMap<BString, File>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct File {
    pub mode: Mode,
    pub content: Arc<[u8]>,
}

impl Sketch {
    pub fn plain(commits: Vec<Snapshot>, options: MergeOptions) -> Self {
        Self { commits, options, operation: None, unsaved: Vec::new() }
    }

    /// Copies the history of ours and theirs. Of a large one it takes only the merge bases and the
    /// paths that differ.
    pub fn capture(store: &Store, task: &Task, case: &Case) -> Result<Self> {
        let sides = [task.start.head, task.start.theirs];
        let graph = graph_for(store, task)?;
        let mut order = Vec::new();
        sides.iter().for_each(|side| parents_first(&graph, *side, &mut order));
        // A side that is the other's ancestor stays in its place, and gets a copy at the end.
        order.retain(|id| {
            !sides.contains(id) || graph.values().flatten().any(|parent| parent == id)
        });
        let place = |id: &ObjectId| order.iter().position(|other| other == id);
        let commits = order.iter().chain(&sides).map(|id| store.commit(*id));
        let commits = commits.collect::<Result<Vec<_>>>()?;
        let unsaved =
            case.operation.map_or(Vec::new(), |_| vec![task.start.index, task.start.files]);
        let trees = commits.iter().map(|commit| commit.tree).chain(unsaved.clone());
        let paths = paths_to_keep(store, &Vec::from_iter(trees))?;
        let files_of = |tree| {
            let mut files = Tree::new();
            for path in &paths {
                if let Some(entry) = store.entry(tree, path)? {
                    let content = store.content(entry)?[..].into();
                    files.insert(path.clone(), File { mode: entry.mode, content });
                }
            }
            Result::Ok(files)
        };
        let start = commits.iter().map(|commit| commit.time).min().unwrap_or(0);

        let mut snapshots = Vec::new();
        for (at, (id, commit)) in order.iter().chain(&sides).zip(commits).enumerate() {
            let files = files_of(commit.tree)?;
            let copy_of = place(id).filter(|original| *original != at);
            let parents =
                copy_of.map_or_else(|| graph[id].iter().filter_map(place).collect(), |at| vec![at]);
            snapshots.push(Snapshot {
                parents,
                time: (commit.time - start).try_into().ok(),
                files,
            });
        }
        let unsaved = unsaved.into_iter().map(files_of).collect::<Result<_>>()?;
        Ok(Self { commits: snapshots, options: case.options, operation: case.operation, unsaved })
    }

    /// The same merge in the given direction.
    pub fn toward(mut self, direction: Direction) -> Self {
        let last = self.commits.len() - 1;
        if direction == Direction::BA {
            (last - 1..=last)
                .for_each(|at| _ = self.commits[at].time.get_or_insert(60 * at as i32));
            self.commits.swap(last - 1, last);
        }
        self
    }

    pub fn name(&self, at: usize) -> String {
        match self.commits.len() - at {
            1 => "B".to_owned(),
            2 => "A".to_owned(),
            _ if at == 0 => "O".to_owned(),
            _ => format!("C{at}"),
        }
    }

    /// The tree that a commit starts from.
    pub fn start_of(&self, at: usize) -> &Tree {
        static EMPTY: Tree = Tree::new();
        self.commits[at].parents.first().map_or(&EMPTY, |parent| &self.commits[*parent].files)
    }

    pub fn paths(&self) -> BTreeSet<&BString> {
        self.trees().flat_map(Tree::keys).collect()
    }

    pub fn trees(&self) -> impl Iterator<Item = &Tree> {
        self.commits.iter().map(|commit| &commit.files).chain(&self.unsaved)
    }

    /// The tree that the index starts from, or with 1 the one that the files do.
    pub fn below_unsaved(&self, layer: usize) -> &Tree {
        if layer == 0 { &self.commits[self.commits.len() - 2].files } else { &self.unsaved[0] }
    }

    pub fn to_scenario(&self, about: String) -> Scenario {
        let commits = self.commits.iter().enumerate().map(|(at, commit)| CommitSpec {
            id: self.name(at),
            parents: commit.parents.iter().map(|parent| self.name(*parent)).collect(),
            time: commit.time,
            edits: edits(self.start_of(at), &commit.files),
        });
        let mut scenario = Scenario::new(about, commits.collect());
        let renames = self.options.directory_renames;
        scenario.merges[0].directory_renames =
            (renames != DirectoryRenames::default()).then_some(renames);
        scenario.merges[0].config = self.options.config();
        scenario.merges[0].operation = self.operation.filter(|it| *it != Operation::Merge);
        if let [index, files] = &self.unsaved[..] {
            let tracked = files.iter().filter(|(path, _)| index.contains_key(*path));
            let tracked = Tree::from_iter(tracked.map(|(path, file)| (path.clone(), file.clone())));
            let worktree = WorktreeSpec {
                staged: edits(self.below_unsaved(0), index),
                unstaged: edits(index, &tracked),
                untracked: edits(&tracked, files),
                ignored: Vec::new(),
            };
            let says_something =
                self.operation == Some(Operation::Merge) || worktree != WorktreeSpec::default();
            scenario.merges[0].worktree = says_something.then_some(worktree);
        }
        scenario
    }

    pub fn to_case(&self, directions: &[Direction]) -> Case {
        let provenance = Provenance { id: "fuzz", group: "fuzz", origin: "generated-law" };
        let case = self.to_scenario(String::new()).into_cases(provenance).remove(0);
        if case.operation.is_some() {
            case
        } else {
            Case { directions: directions.to_vec(), ..case }
        }
    }
}

/// The files that cannot stay if `tree` is to hold a file at `path`.
pub fn in_the_way(tree: &Tree, path: &[u8]) -> Vec<BString> {
    let above = path::ancestors(path).filter(|directory| tree.contains_key(*directory));
    above.map(BString::from).chain(path::below(tree, path).map(|(name, _)| name.clone())).collect()
}

fn edits(from: &Tree, to: &Tree) -> Vec<Edit> {
    let edit = |path: &BString, action| Edit { path: Bytes(path.clone()), action };
    let (mut edits, mut tree) = (Vec::new(), from.clone());
    for (path, file) in from.iter().filter(|(path, _)| !to.contains_key(*path)) {
        tree.remove(path);
        let is_free =
            |path: &BString| !tree.contains_key(path) && in_the_way(&tree, path).is_empty();
        match to.iter().find(|(target, moved)| *moved == file && is_free(target)) {
            Some((target, _)) => {
                edits.push(edit(path, Action::Move { to: Bytes(target.clone()) }));
                tree.insert(target.clone(), file.clone());
            }
            None => edits.push(edit(path, Action::Delete)),
        }
    }
    for (path, File { mode, content }) in
        to.iter().filter(|(path, file)| tree.get(*path) != Some(file))
    {
        let old = tree.get(path).filter(|old| old.mode.is_regular());
        let action = match mode {
            Mode::Symlink => Action::Symlink { target: content.into() },
            Mode::Gitlink => {
                Action::Gitlink { commit: content.to_str_lossy().trim_start_matches('0').into() }
            }
            _ if old.is_some_and(|old| old.content == *content) => Action::Chmod { mode: *mode },
            _ => {
                let mode = (old.map_or(Mode::File, |old| old.mode) != *mode).then_some(*mode);
                Action::Write { text: content.into(), repeat: None, mode }
            }
        };
        edits.push(edit(path, action));
    }
    edits
}

type Graph = BTreeMap<ObjectId, Vec<ObjectId>>;

/// As much of the history as the operation reads.
fn graph_for(store: &Store, task: &Task) -> Result<Graph> {
    let sides = [task.start.head, task.start.theirs];
    if !matches!(task.operation, Operation::Merge | Operation::Rebase) {
        let parent = store.commit(sides[1])?.parents[0];
        return Ok(Graph::from_iter(
            sides.map(|side| (side, vec![parent])).into_iter().chain([(parent, Vec::new())]),
        ));
    }
    if let Some(graph) = whole_graph(store, sides)? {
        return Ok(graph);
    }
    let mut graph = skeleton(store, sides)?;
    let mut parents = graph[&sides[1]].clone();
    for pick in &task.picks {
        graph.insert(*pick, std::mem::replace(&mut parents, vec![*pick]));
    }
    Ok(graph)
}

fn whole_graph(store: &Store, sides: [ObjectId; 2]) -> Result<Option<Graph>> {
    let (mut graph, mut pending) = (Graph::new(), sides.to_vec());
    while let Some(id) = pending.pop() {
        let parents = store.commit(id)?.parents;
        if graph.insert(id, parents.clone()).is_none() {
            pending.extend(parents);
        }
        if graph.len() > WHOLE_HISTORY {
            return Ok(None);
        }
    }
    Ok(Some(graph))
}

/// The sides, as children of their merge bases, as children of theirs, and so on.
fn skeleton(store: &Store, sides: [ObjectId; 2]) -> Result<Graph> {
    let (mut graph, mut level) = (Graph::new(), sides.to_vec());
    while let Some(first) = level.first() {
        let bases = match level.get(1) {
            Some(second) => Ancestry::of(store, *first, *second)?.bases,
            None => Vec::new(),
        };
        graph.extend(level.iter().map(|id| (*id, bases.clone())));
        level = bases;
    }
    Ok(graph)
}

fn parents_first(graph: &Graph, id: ObjectId, order: &mut Vec<ObjectId>) {
    if !order.contains(&id) {
        graph[&id].iter().for_each(|parent| parents_first(graph, *parent, order));
        order.push(id);
    }
}

fn paths_to_keep(store: &Store, trees: &[ObjectId]) -> Result<BTreeSet<BString>> {
    let mut paths: BTreeSet<BString> =
        store.differences(trees)?.into_iter().map(|at| at.path).collect();
    let all = store.files(trees[0])?;
    // Attributes steer a merge, and a file that stays keeps its directory from counting as renamed.
    let mut directories: BTreeSet<BString> =
        paths.iter().flat_map(|p| path::ancestors(p)).map(BString::from).collect();
    let keep_all = all.len() <= WHOLE_TREE;
    for name in all.into_keys() {
        let stays_in = |directory: &bstr::BStr| directories.remove(directory);
        if !paths.contains(&name)
            && (path::ancestors(&name).map(stays_in).fold(keep_all, |a, b| a | b)
                || path::file_name(&name) == ".gitattributes")
        {
            paths.insert(name);
        }
    }
    Ok(paths)
}
