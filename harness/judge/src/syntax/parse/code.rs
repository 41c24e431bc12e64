//! From tree-sitter's tree to ours, without what a formatter may change.

use std::rc::Rc;

use tree_sitter::{Node as Syntax, Parser};

use super::grammars::{Grammar, Separator};
use crate::finding::Flaw;
use crate::syntax::node::{Content, DEEPEST, Node, Role, Tree, digest};
use crate::syntax::tokens::respaced;

/// The fields that hold a declaration's name, and those that hold the declaration itself.
const NAMES: [&str; 6] = ["module_name", "source", "name", "key", "path", "trait"];
const WRAPPED: [&str; 4] = ["declarator", "declaration", "definition", "argument"];

/// TypeScript's `a | b | c`, which is a set, and parses as `(a | b) | c`.
const UNION: &str = "union_type";

pub fn parse(grammar: &Grammar, text: &[u8]) -> Result<Tree, Flaw> {
    let mut parser = Parser::new();
    parser.set_language(&(grammar.language)()).expect("a test parses each language");
    let tree = parser.parse(text, None).filter(|tree| !tree.root_node().has_error());
    Reader { grammar, text }.node(tree.ok_or(Flaw::SyntaxBroken)?.root_node(), 0).map(Rc::new)
}

struct Reader<'a> {
    grammar: &'a Grammar,
    text: &'a [u8],
}

impl Reader<'_> {
    fn text(&self, syntax: Syntax) -> &[u8] {
        &self.text[syntax.byte_range()]
    }

    fn node(&self, syntax: Syntax, depth: usize) -> Result<Node, Flaw> {
        let (kind, text) = (syntax.kind(), self.text(syntax));
        let is_block = self.grammar.separator == Separator::Indentation && kind == "block";
        if (is_block || kind == "module" && depth == 0) && !is_aligned(syntax) {
            return Err(Flaw::SyntaxBroken);
        }
        let content = match kind {
            _ if is_comment(syntax) => return Ok(Node::comment(text)),
            "concatenated_string" => Content::Code(self.children(syntax, depth)?),
            _ if kind.contains("string") || kind.contains("char") => Content::Text(text.into()),
            "jsx_text" | "preproc_arg" => Content::Text(respaced(text)),
            _ if depth == DEEPEST => Content::Text(respaced(text)),
            _ if syntax.child_count() == 0 && depth > 0 => Content::Token(text.into()),
            _ if is_block => {
                let [open, close] = ["{", "}"].map(|it| vec![Node::separator(it)]);
                Content::Code([open, self.children(syntax, depth)?, close].concat())
            }
            _ => Content::Code(self.children(syntax, depth)?),
        };
        let node = Node::new(kind, content);
        // A function stays the same node when it gets its first decorator.
        Ok(match node.parts()[..] {
            [only] if kind == "decorated_definition" => Node::clone(only),
            _ => node,
        })
    }

    fn children(&self, parent: Syntax, depth: usize) -> Result<Vec<Tree>, Flaw> {
        let all = flat_children(parent);
        let (mut children, mut decorations, mut end) =
            (Vec::new(), Vec::new(), parent.start_byte());
        for (at, &syntax) in all.iter().enumerate() {
            children.extend(
                self.hidden(std::mem::replace(&mut end, syntax.end_byte()), syntax.start_byte()),
            );
            let is_optional = self.grammar.separator != Separator::Semicolon
                && syntax.kind() == ";"
                && !parent.kind().starts_with("for");
            let is_optional = is_optional || syntax.kind() == "|" && parent.kind() == UNION;
            if is_optional || self.text(syntax).trim_ascii().is_empty() && syntax.kind() != "block"
            {
                continue;
            }
            if syntax.kind() == "," {
                children.extend(comma(parent, &all, at));
                continue;
            }
            let mut node = self.node(syntax, depth + 1)?;
            if self.decorates(&all[at..]) {
                decorations.push(Rc::new(node));
                continue;
            }
            // A plain comment reads the same above a declaration's decorations and among them.
            if is_comment(syntax) && !decorations.is_empty() {
                children.push(Rc::new(node));
                continue;
            }
            if node.is_leaf() {
                children.append(&mut decorations);
            } else if !decorations.is_empty() {
                decorations.extend_from_slice(node.children());
                node = node.with_children(std::mem::take(&mut decorations));
            }
            let role = self.role(syntax, parent);
            if syntax.is_named() && !is_comment(syntax) && role.is_loose() {
                (node.role, node.name) = (role, self.name(syntax).map(digest));
            }
            children.push(Rc::new(node));
            if self.grammar.separator != Separator::Semicolon
                && ["statement", "declaration"].iter().any(|it| syntax.kind().ends_with(it))
            {
                children.push(Node::separator(";"));
            }
        }
        children.append(&mut decorations);
        children.extend(self.hidden(end, parent.end_byte()));
        Ok(children)
    }

    /// Text between two children for which the grammar has no node.
    fn hidden(&self, start: usize, end: usize) -> Option<Tree> {
        let text = self.text.get(start..end)?.trim_ascii();
        (!text.is_empty() && text != b"\\").then(|| Rc::new(Node::token(text)))
    }

    fn role(&self, syntax: Syntax, parent: Syntax) -> Role {
        match parent.kind() {
            UNION => Role::Sortable,
            _ if is_derive_list(parent) => Role::Loose,
            kind => self.grammar.role(syntax.kind(), kind),
        }
    }

    /// Whether the first of these siblings belongs to the declaration that follows.
    fn decorates(&self, siblings: &[Syntax]) -> bool {
        let (own, text) = (siblings[0], self.text(siblings[0]));
        let documents_next = || {
            let next = siblings.get(1).filter(|it| !it.kind().contains("import"));
            next.is_some_and(|it| {
                it.start_position().row <= own.end_position().row + 1 && self.name(*it).is_some()
            })
        };
        match own.kind() {
            "attribute_item" | "decorator" => true,
            "line_comment" if own.child_by_field_name("outer").is_some() => true,
            _ => is_comment(own) && text.starts_with(b"/**") && documents_next(),
        }
    }

    fn name(&self, mut syntax: Syntax) -> Option<&[u8]> {
        let field = |of: Syntax<'_>, names: &[&str]| {
            names.iter().find_map(|name| of.child_by_field_name(name)).map(|it| it.byte_range())
        };
        while field(syntax, &NAMES).is_none()
            && let Some(inner) = WRAPPED.iter().find_map(|name| syntax.child_by_field_name(name))
        {
            syntax = inner;
        }
        let is_its_name = syntax.child_count() == 0
            || ["import", "literal_type"].iter().any(|it| syntax.kind().contains(it));
        let name = field(syntax, &NAMES).or(is_its_name.then(|| syntax.byte_range()));
        name.or_else(|| field(syntax, &["type"])).map(|range| &self.text[range])
    }
}

fn flat_children(parent: Syntax) -> Vec<Syntax> {
    let (mut all, mut pending) = (Vec::new(), vec![parent]);
    while let Some(next) = pending.pop() {
        match next == parent || next.kind() == UNION && parent.kind() == UNION {
            true => {
                pending.extend(Vec::from_iter(next.children(&mut next.walk())).into_iter().rev())
            }
            false => all.push(next),
        }
    }
    all
}

fn is_comment(syntax: Syntax) -> bool {
    syntax.kind().ends_with("comment")
}

fn is_derive_list(syntax: Syntax) -> bool {
    syntax.kind() == "token_tree" && syntax.parent().is_some_and(|it| it.kind() == "attribute")
}

/// What the comma at `at` is. One at the end of a list is layout.
fn comma(parent: Syntax, siblings: &[Syntax], at: usize) -> Option<Tree> {
    let before = siblings[..at].iter().rfind(|it| !is_comment(**it)).map(Syntax::kind);
    let after = siblings[at + 1..].iter().find(|it| !is_comment(**it)).map(Syntax::kind);
    let makes_a_tuple = parent.kind().starts_with("tuple") && parent.named_child_count() == 1;
    match (before, after) {
        (Some("," | "(" | "[" | "{"), _) => Some(Rc::new(Node::token(b","))),
        (_, None | Some(")" | "]" | "}" | ">")) if !makes_a_tuple => None,
        // A macro's arguments have no tree.
        _ if parent.kind() == "token_tree" && !is_derive_list(parent) => {
            Some(Rc::new(Node::token(b",")))
        }
        _ => Some(Node::separator(",")),
    }
}

/// Python's grammar takes an empty block, and a line that is indented for no reason.
fn is_aligned(block: Syntax) -> bool {
    let statements =
        Vec::from_iter(block.named_children(&mut block.walk()).filter(|it| !it.is_extra()));
    let column = match statements.first() {
        _ if block.kind() == "module" => 0,
        Some(first) => first.start_position().column,
        None => return false,
    };
    statements.iter().enumerate().all(|(at, it)| {
        let start = it.start_position();
        start.column == column || at > 0 && statements[at - 1].end_position().row == start.row
    })
}
