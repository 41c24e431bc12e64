//! Trees with some of their children in an order of our own, which hides the order that they had.

use std::rc::Rc;

use super::node::{Node, Role, Tree};

pub fn imports(tree: &Node) -> Tree {
    at_every_depth(tree, &|mut children| {
        let is_of_run = |it: &Tree| matches!(it.role, Role::Sortable | Role::Separator);
        for run in children.chunk_by_mut(|a, b| is_of_run(a) && is_of_run(b)) {
            run.sort_by_key(|it| (it.name, it.hash));
        }
        children
    })
}

/// Comments too. They all come last, and may stand anywhere.
pub fn declarations(tree: &Node) -> Tree {
    at_every_depth(tree, &|children| {
        let (mut loose, fixed): (Vec<_>, Vec<_>) =
            children.into_iter().partition(|it| it.role.is_loose());
        loose.sort_by_key(|it| it.hash);
        let free = |it: &Tree| Rc::new(Node { role: Role::Unordered, ..Node::clone(it) });
        fixed.into_iter().chain(loose.iter().map(free)).collect()
    })
}

/// Without comments. A declaration keeps its place when it is edited.
pub fn by_name(tree: &Node) -> Tree {
    at_every_depth(tree, &|mut children| {
        children.retain(|it| !(it.role.is_loose() && it.is_leaf() && it.name.is_none()));
        children.sort_by_key(|it| it.name);
        children
    })
}

fn at_every_depth(tree: &Node, arrange: &impl Fn(Vec<Tree>) -> Vec<Tree>) -> Tree {
    if tree.is_leaf() {
        return Rc::new(tree.clone());
    }
    let children = tree.children().iter().map(|it| at_every_depth(it, arrange));
    Rc::new(tree.with_children(arrange(children.collect())))
}
