//! A history as whole trees, which is the easiest form to generate and to cut down.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use mergeproof_core::{DirectoryRenames, MergeOptions, Mode, ObjectId, Result, Store, path};
use mergeproof_judge::Ancestry;

use crate::case::{Case, Direction};
use crate::scenario::{Action, Bytes, CommitSpec, Edit, Provenance, Scenario};

/// Histories and trees up to these sizes are captured whole.
const WHOLE_HISTORY: usize = 32;
const WHOLE_TREE: usize = 200;

/// The last two commits are ours and theirs. Parents come before their children.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sketch {
    pub commits: Vec<Snapshot>,
    pub options: MergeOptions,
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
    /// Copies the history of ours and theirs. Of a large one it takes only the merge bases and the
    /// paths that differ.
    pub fn capture(store: &Store, sides: [ObjectId; 2], options: MergeOptions) -> Result<Self> {
        let graph = match whole_graph(store, sides)? {
            Some(graph) => graph,
            None => skeleton(store, sides)?,
        };
        let mut order = Vec::new();
        sides.iter().for_each(|side| parents_first(&graph, *side, &mut order));
        // A side that is the other's ancestor stays in its place, and gets a copy at the end.
        order.retain(|id| {
            !sides.contains(id) || graph.values().flatten().any(|parent| parent == id)
        });
        let place = |id: &ObjectId| order.iter().position(|other| other == id);
        let commits = order.iter().chain(&sides).map(|id| store.commit(*id));
        let commits = commits.collect::<Result<Vec<_>>>()?;
        let paths =
            paths_to_keep(store, &commits.iter().map(|commit| commit.tree).collect::<Vec<_>>())?;
        let start = commits.iter().map(|commit| commit.time).min().unwrap_or(0);

        let mut snapshots = Vec::new();
        for (at, (id, commit)) in order.iter().chain(&sides).zip(commits).enumerate() {
            let mut files = Tree::new();
            for path in &paths {
                if let Some(entry) = store.entry(commit.tree, path)? {
                    let content = store.content(entry)?[..].into();
                    files.insert(path.clone(), File { mode: entry.mode, content });
                }
            }
            let copy_of = place(id).filter(|original| *original != at);
            let parents =
                copy_of.map_or_else(|| graph[id].iter().filter_map(place).collect(), |at| vec![at]);
            snapshots.push(Snapshot {
                parents,
                time: (commit.time - start).try_into().ok(),
                files,
            });
        }
        Ok(Self { commits: snapshots, options })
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
        self.commits.iter().flat_map(|commit| commit.files.keys()).collect()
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
        scenario
    }

    pub fn to_case(&self, directions: &[Direction]) -> Case {
        let provenance = Provenance { id: "fuzz", group: "fuzz", origin: "generated-law" };
        let case = self.to_scenario(String::new()).into_cases(provenance).remove(0);
        Case { directions: directions.to_vec(), ..case }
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
