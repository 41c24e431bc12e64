//! Data as a tree: maps by key, lists in order, and the file's comments beside them.

use std::fmt;
use std::rc::Rc;

use bstr::BString;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use toml_parser::lexer::TokenKind;

use crate::finding::Flaw;
use crate::syntax::node::{Content, Node, Role, Tree, digest};

const MAP: &str = "map";

pub fn json(text: &str) -> Result<Tree, Flaw> {
    let Value(value) = serde_json::from_str(text).map_err(|_| Flaw::SyntaxBroken)?;
    Ok(file(vec![value], []))
}

pub fn toml(text: &str) -> Result<Tree, Flaw> {
    let Value(value) = toml::from_str(text).map_err(|_| Flaw::SyntaxBroken)?;
    let comments =
        toml_parser::Source::new(text).lex().filter(|it| it.kind() == TokenKind::Comment);
    let comments = comments.map(|it| text[it.span().start()..it.span().end()].to_owned());
    Ok(file(vec![value], comments))
}

/// Keys may stand in any order, so a comment has no place to keep.
pub fn file(documents: Vec<Node>, comments: impl IntoIterator<Item = String>) -> Tree {
    let comment = |text: String| Node { role: Role::Unordered, ..Node::comment(text.as_bytes()) };
    let mut comments = Vec::from_iter(comments.into_iter().map(comment));
    comments.sort_by_key(|it| it.hash);
    Rc::new(group("file", [group("documents", documents), group("comments", comments)]))
}

pub fn group(kind: &str, children: impl IntoIterator<Item = Node>) -> Node {
    Node::new(kind, Content::Data(children.into_iter().map(Rc::new).collect()))
}

pub fn string(text: &str) -> Node {
    Node::new("string", Content::Text(text.into()))
}

/// A number, a boolean or null. `1.0` displays as `1` does.
pub fn scalar(value: impl fmt::Display) -> Node {
    Node::new("scalar", Content::Token(value.to_string().into()))
}

pub fn map(pairs: Vec<(Node, Node)>) -> Node {
    let entry = |(key, value): (Node, Node)| Node {
        role: Role::Unordered,
        name: Some(key.hash),
        ..group("entry", [key, value])
    };
    let mut entries = Vec::from_iter(pairs.into_iter().map(entry));
    entries.sort_by_key(|it| it.name);
    group(MAP, entries)
}

/// The first key that some map has twice.
pub fn doubled_key(tree: &Node) -> Option<BString> {
    let kind = digest(MAP);
    let mut neighbours =
        tree.descendants().filter(|it| it.kind == kind).flat_map(|it| it.children().windows(2));
    let pair = neighbours.find(|pair| pair[0].name == pair[1].name)?;
    Some(pair[0].children()[0].tokens().concat().into())
}

/// With each entry that a map repeats, value and all, there once.
pub fn without_repeats(tree: &Tree) -> Tree {
    if tree.is_leaf() {
        return tree.clone();
    }
    let mut children = Vec::from_iter(tree.children().iter().map(without_repeats));
    if tree.kind == digest(MAP) {
        children.dedup_by_key(|it| it.hash);
    }
    Rc::new(tree.with_children(children))
}

/// Maps with a `name`, such as the packages of a lock file, are declarations.
pub fn list(items: Vec<Node>) -> Node {
    let key = Some(string("name").hash);
    let named = |item: Node| {
        let entry = item.children().iter().find(|it| it.role == Role::Unordered && it.name == key);
        match entry.map(|entry| entry.hash) {
            None => item,
            name => Node { role: Role::Loose, name, ..item },
        }
    };
    group("list", items.into_iter().map(named))
}

/// The libraries' own values would keep one of two equal keys, and say nothing.
struct Value(Node);

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(AnyValue)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value(scalar("null")))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value(scalar(value)))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value(scalar(value)))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(Value(scalar(value)))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(Value(scalar(value)))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(Value(string(value)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Value(item)) = input.next_element()? {
            items.push(item);
        }
        Ok(Value(list(items)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut pairs = Vec::new();
        while let Some((key, Value(value))) = input.next_entry::<String, _>()? {
            pairs.push((string(&key), value));
        }
        Ok(Value(map(pairs)))
    }
}
