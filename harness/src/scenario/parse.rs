//! Reading a scenario file, with the line of whatever is wrong in it.

use std::path::Path;

use mergeproof_core::{Error, HashKind, Result, Store};
use mergeproof_host::files::{line_at, read_text};
use mergeproof_host::output::write_readable;
use serde::Deserialize;
use toml::de::DeTable;

use super::format::Problem;
use super::{FORMAT, Scenario};

const FILE_LIMIT: u64 = 16 << 20;

impl Scenario {
    /// Reads the file, and checks that its history can be built.
    pub fn load(path: &Path) -> Result<Self> {
        let text = read_text(path, FILE_LIMIT)?;
        let scenario = Self::parse(&text, path)?;
        let built = scenario.try_out(&Store::in_memory(HashKind::Sha1));
        built.map_err(|problem| located(problem, &text, path))?;
        Ok(scenario)
    }

    /// Refuses to write what [`Scenario::load`] would not read.
    pub fn save(&self, path: &Path) -> Result<()> {
        write_readable(path, &self.to_string(), FILE_LIMIT, |text| Self::parse(text, path))
    }

    /// Builds nothing. `path` is only for messages.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        // The line ends of the file itself are not content, not even in a multi-line string.
        let text = text.replace("\r\n", "\n");
        let parsed = toml::from_str::<Self>(&text);
        // A later format's new keys are no misspellings, so its number is the better complaint.
        let format = parsed.as_ref().map_or_else(|_| format_of(&text), |it| Some(it.format));
        if let Some(format) = format.filter(|format| !(1..=FORMAT).contains(format)) {
            let cause = format!("this release reads `format = {FORMAT}`, not {format}");
            return Err(located(Problem::at("format", cause), &text, path));
        }
        let scenario = parsed.map_err(|error| malformed(&error, &text, path))?;
        scenario.check().map_err(|problem| located(problem, &text, path))?;
        Ok(scenario)
    }
}

fn format_of(text: &str) -> Option<u32> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }
    Some(toml::from_str::<Header>(text).ok()?.format)
}

fn malformed(error: &toml::de::Error, text: &str, path: &Path) -> Error {
    let span = error.span().unwrap_or_default();
    let value = text.get(span.clone()).unwrap_or_default();
    let bare = value.parse::<f64>().is_ok() || value.parse::<bool>().is_ok();
    let cause = match error.message() {
        // As in `mode = 755`, `since = 2.50` and `directory_renames = true`.
        message if bare && message.contains("string") => format!("write {value} in quotes"),
        message => message.to_owned(),
    };
    Error::Input { path: path.to_owned(), line: line_at(text.as_bytes(), span.start), cause }
}

fn located(problem: Problem, text: &str, path: &Path) -> Error {
    let line = line_at(text.as_bytes(), offset_of(&problem.place, text).unwrap_or(0));
    Error::Input { path: path.to_owned(), line, cause: problem.cause }
}

fn offset_of(place: &[(&str, usize)], text: &str) -> Option<usize> {
    let root = DeTable::parse(text).ok()?;
    let (mut table, mut offset) = (Some(root.get_ref()), 0);
    for (key, index) in place {
        let value = table?.get(*key)?;
        let item = value.get_ref().as_array().and_then(|items| items.get(*index)).unwrap_or(value);
        (table, offset) = (item.get_ref().as_table(), item.span().start);
    }
    Some(offset)
}
