//! One change to a tree, and how a file spells it.

use std::borrow::Cow;
use std::fmt;

use mergeproof_core::Mode;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::Bytes;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(into = "Keys")]
pub struct Edit {
    pub path: Bytes,
    pub action: Action,
}

/// Lines count from 1.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Write {
        text: Bytes,
        repeat: Option<usize>,
        mode: Option<Mode>,
    },
    /// Lines that read `TAG line N`, so that files with different tags share nothing.
    WriteLines {
        lines: usize,
        tag: Option<Bytes>,
        mode: Option<Mode>,
    },
    Append {
        text: Bytes,
        repeat: Option<usize>,
    },
    Change {
        line: usize,
        text: Bytes,
    },
    Insert {
        after: usize,
        text: Bytes,
    },
    Remove {
        line: usize,
        count: Option<usize>,
    },
    Move {
        to: Bytes,
    },
    Copy {
        to: Bytes,
    },
    Delete,
    Chmod {
        mode: Mode,
    },
    Symlink {
        target: Bytes,
    },
    Gitlink {
        commit: String,
    },
    /// Makes the file or directory what it is in another commit.
    Take {
        from: String,
    },
}

/// Exactly one of the first twelve keys names the path and the action.
#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Keys {
    write: Option<Bytes>,
    append: Option<Bytes>,
    change: Option<Bytes>,
    insert: Option<Bytes>,
    remove: Option<Bytes>,
    r#move: Option<Bytes>,
    copy: Option<Bytes>,
    delete: Option<Bytes>,
    chmod: Option<Bytes>,
    symlink: Option<Bytes>,
    gitlink: Option<Bytes>,
    take: Option<Bytes>,
    line: Option<usize>,
    after: Option<usize>,
    count: Option<usize>,
    lines: Option<usize>,
    tag: Option<Bytes>,
    text: Option<Bytes>,
    repeat: Option<usize>,
    mode: Option<Permissions>,
    to: Option<Bytes>,
    target: Option<Bytes>,
    commit: Option<String>,
    from: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Permissions {
    #[serde(rename = "644")]
    Plain,
    #[serde(rename = "755")]
    Executable,
}

impl Permissions {
    fn of(mode: Mode) -> Self {
        if mode == Mode::Executable { Self::Executable } else { Self::Plain }
    }

    fn mode(self) -> Mode {
        if self == Self::Executable { Mode::Executable } else { Mode::File }
    }
}

fn needed<T>(value: &mut Option<T>, key: &str) -> Result<T, String> {
    value.take().ok_or_else(|| format!("this edit needs `{key}`"))
}

impl Keys {
    /// Removes the keys that make up one edit.
    fn take_edit(&mut self) -> Result<Edit, String> {
        let (path, action) = if let Some(path) = self.write.take() {
            let mode = self.mode.take().map(Permissions::mode);
            if let Some(lines) = self.lines.take() {
                (path, Action::WriteLines { lines, tag: self.tag.take(), mode })
            } else {
                let text = needed(&mut self.text, "text` or `lines")?;
                (path, Action::Write { text, repeat: self.repeat.take(), mode })
            }
        } else if let Some(path) = self.append.take() {
            let text = needed(&mut self.text, "text")?;
            (path, Action::Append { text, repeat: self.repeat.take() })
        } else if let Some(path) = self.change.take() {
            let line = needed(&mut self.line, "line")?;
            (path, Action::Change { line, text: needed(&mut self.text, "text")? })
        } else if let Some(path) = self.insert.take() {
            let after = needed(&mut self.after, "after")?;
            (path, Action::Insert { after, text: needed(&mut self.text, "text")? })
        } else if let Some(path) = self.remove.take() {
            let line = needed(&mut self.line, "line")?;
            (path, Action::Remove { line, count: self.count.take() })
        } else if let Some(path) = self.r#move.take() {
            (path, Action::Move { to: needed(&mut self.to, "to")? })
        } else if let Some(path) = self.copy.take() {
            (path, Action::Copy { to: needed(&mut self.to, "to")? })
        } else if let Some(path) = self.delete.take() {
            (path, Action::Delete)
        } else if let Some(path) = self.chmod.take() {
            (path, Action::Chmod { mode: needed(&mut self.mode, "mode")?.mode() })
        } else if let Some(path) = self.symlink.take() {
            (path, Action::Symlink { target: needed(&mut self.target, "target")? })
        } else if let Some(path) = self.gitlink.take() {
            (path, Action::Gitlink { commit: needed(&mut self.commit, "commit")? })
        } else if let Some(path) = self.take.take() {
            (path, Action::Take { from: needed(&mut self.from, "from")? })
        } else {
            return Err("an edit needs one of write, append, change, insert, remove, move, copy, \
                        delete, chmod, symlink, gitlink and take"
                .into());
        };
        Ok(Edit { path, action })
    }
}

impl TryFrom<Keys> for Edit {
    type Error = String;

    fn try_from(mut keys: Keys) -> Result<Self, String> {
        let edit = keys.take_edit()?;
        if keys != Keys::default() {
            let rest = toml::Value::try_from(keys).map_err(|error| error.to_string())?;
            return Err(format!("{rest} does not belong in this edit"));
        }
        Ok(edit)
    }
}

// With `serde(try_from)` an error would get the line of the whole list, not that of the edit.
impl<'de> Deserialize<'de> for Edit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(EditVisitor)
    }
}

struct EditVisitor;

impl<'de> Visitor<'de> for EditVisitor {
    type Value = Edit;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an edit such as { delete = \"path\" }")
    }

    fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<Edit, M::Error> {
        Keys::deserialize(MapAccessDeserializer::new(map))?.try_into().map_err(de::Error::custom)
    }
}

impl From<Edit> for Keys {
    fn from(Edit { path, action }: Edit) -> Self {
        let (path, none) = (Some(path), Self::default());
        match action {
            Action::Write { text, repeat, mode } => {
                let mode = mode.map(Permissions::of);
                Self { write: path, text: Some(text), repeat, mode, ..none }
            }
            Action::WriteLines { lines, tag, mode } => {
                let mode = mode.map(Permissions::of);
                Self { write: path, lines: Some(lines), tag, mode, ..none }
            }
            Action::Append { text, repeat } => {
                Self { append: path, text: Some(text), repeat, ..none }
            }
            Action::Change { line, text } => {
                Self { change: path, line: Some(line), text: Some(text), ..none }
            }
            Action::Insert { after, text } => {
                Self { insert: path, after: Some(after), text: Some(text), ..none }
            }
            Action::Remove { line, count } => {
                Self { remove: path, line: Some(line), count, ..none }
            }
            Action::Move { to } => Self { r#move: path, to: Some(to), ..none },
            Action::Copy { to } => Self { copy: path, to: Some(to), ..none },
            Action::Delete => Self { delete: path, ..none },
            Action::Chmod { mode } => {
                Self { chmod: path, mode: Some(Permissions::of(mode)), ..none }
            }
            Action::Symlink { target } => Self { symlink: path, target: Some(target), ..none },
            Action::Gitlink { commit } => Self { gitlink: path, commit: Some(commit), ..none },
            Action::Take { from } => Self { take: path, from: Some(from), ..none },
        }
    }
}

impl JsonSchema for Edit {
    fn schema_name() -> Cow<'static, str> {
        "Edit".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Keys::json_schema(generator)
    }
}
