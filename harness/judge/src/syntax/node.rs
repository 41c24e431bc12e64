//! The one kind of tree that code, data and plain text are read into. It holds no layout.

use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use bstr::BString;

use super::tokens;

pub type Tree = Rc<Node>;

/// No tree is deeper, so that walking one cannot overflow the stack.
pub const DEEPEST: usize = 200;

/// How much a node's place among its siblings means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A statement, an argument, an operator: its order is its meaning.
    Fixed,
    /// A declaration or a comment: two sides' additions may be sorted, and one that both
    /// made may be kept once.
    Loose,
    /// An import: the same, and a run of them may be in any order.
    Sortable,
    /// An entry of a map in a data file, which may stand anywhere in it.
    Unordered,
    /// It only tells siblings apart, which the tree does too.
    Separator,
}

impl Role {
    pub fn is_loose(self) -> bool {
        matches!(self, Self::Loose | Self::Sortable)
    }
}

#[derive(Clone, Debug)]
pub enum Content {
    Token(BString),
    /// A string or a comment, whose words may be merged.
    Text(BString),
    Code(Vec<Tree>),
    Data(Vec<Tree>),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: u64,
    pub content: Content,
    pub role: Role,
    /// What it declares, or its key.
    pub name: Option<u64>,
    /// Equal for nodes that differ only in layout.
    pub hash: u64,
}

impl Node {
    pub fn new(kind: &str, content: Content) -> Self {
        let kind = digest(kind);
        Self { kind, content: Content::Code(Vec::new()), role: Role::Fixed, name: None, hash: 0 }
            .holding(content)
    }

    pub fn token(text: &[u8]) -> Self {
        Self::new("token", Content::Token(text.into()))
    }

    pub fn separator(text: &str) -> Tree {
        Rc::new(Self { role: Role::Separator, ..Self::token(text.as_bytes()) })
    }

    /// Its spacing is layout.
    pub fn comment(text: &[u8]) -> Self {
        Self { role: Role::Loose, ..Self::new("comment", Content::Text(tokens::respaced(text))) }
    }

    /// The same node with other content.
    pub fn holding(&self, content: Content) -> Self {
        let hash = match &content {
            Content::Token(text) | Content::Text(text) => digest((self.kind, text)),
            Content::Code(children) | Content::Data(children) => {
                let parts = children.iter().filter(|it| it.role != Role::Separator);
                parts.fold(self.kind, |hash, part| digest((hash, part.hash)))
            }
        };
        Self { content, hash, ..*self }
    }

    pub fn with_children(&self, children: Vec<Tree>) -> Self {
        self.holding(match self.content {
            Content::Data(_) => Content::Data(children),
            _ => Content::Code(children),
        })
    }

    pub fn children(&self) -> &[Tree] {
        match &self.content {
            Content::Code(children) | Content::Data(children) => children,
            Content::Token(_) | Content::Text(_) => &[],
        }
    }

    /// The children that are no separators.
    pub fn parts(&self) -> Vec<&Tree> {
        self.children().iter().filter(|it| it.role != Role::Separator).collect()
    }

    pub fn is_leaf(&self) -> bool {
        matches!(self.content, Content::Token(_) | Content::Text(_))
    }

    /// It and all below it, in the order of the text.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.children().iter().rev().map(Rc::as_ref));
            Some(node)
        })
    }

    pub fn tokens(&self) -> Vec<&[u8]> {
        let mut all: Vec<&[u8]> = Vec::new();
        for node in self.descendants() {
            match &node.content {
                Content::Token(text) => all.push(text),
                Content::Text(text) => all.extend(tokens::pieces(text)),
                Content::Code(_) | Content::Data(_) => {}
            }
        }
        all
    }
}

pub fn digest(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}
