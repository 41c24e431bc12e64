//! Reading a scenario file, with the line of whatever is wrong in it.

use std::collections::BTreeSet;
use std::path::Path;

use toml::de::DeTable;

use super::format::Problem;
use super::{FORMAT, MergeSpec, Scenario};
use crate::model::{GitVersion, HashKind, Script, Store};
use crate::sys::files::{line_at, read_text};
use crate::{Error, Result};

const FILE_LIMIT: u64 = 16 << 20;

impl Scenario {
    /// Reads the file, and checks that its history can be built.
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse_and_build(&read_text(path, FILE_LIMIT)?, path)
    }

    pub(crate) fn parse_and_build(text: &str, path: &Path) -> Result<Self> {
        // The line ends of the file itself are not content, not even in a multi-line string.
        let text = text.replace("\r\n", "\n");
        let scenario = Self::parse(&text, path)?;
        let built = scenario.compile_or_locate(&Store::in_memory(HashKind::Sha1));
        built.map_err(|problem| located(problem, &text, path))?;
        Ok(scenario)
    }

    /// Builds nothing. `path` is only for messages.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let scenario: Self = toml::from_str(text).map_err(|error| Error::Input {
            path: path.to_owned(),
            line: line_at(text.as_bytes(), error.span().map_or(0, |span| span.start)),
            cause: error.message().to_owned(),
        })?;
        scenario.check().map_err(|problem| located(problem, text, path))?;
        Ok(scenario)
    }

    fn check(&self) -> Result<(), Problem> {
        let at_top = |cause| Err(Problem { place: Vec::new(), cause });
        if !(1..=FORMAT).contains(&self.format) {
            return at_top(format!("this release reads `format = {FORMAT}`, not {}", self.format));
        }
        if self.merges.is_empty() {
            return at_top("a scenario needs a [[merge]]".into());
        }
        let commits: BTreeSet<&str> = self.commits.iter().map(|commit| &*commit.id).collect();
        let mut names = BTreeSet::new();
        for (index, merge) in self.merges.iter().enumerate() {
            let repeated =
                (!names.insert(&merge.name)).then(|| "give each merge its own `name`".into());
            if let Some(cause) = repeated.or_else(|| merge_problem(merge, &commits)) {
                return Err(Problem { place: vec![("merge", index)], cause });
            }
        }
        Ok(())
    }
}

fn merge_problem(merge: &MergeSpec, commits: &BTreeSet<&str>) -> Option<String> {
    let scripted = merge.script.iter().flat_map(Script::commits);
    let mut mentioned = merge.sides.iter().map(String::as_str).chain(scripted);
    if let Some(unknown) = mentioned.find(|name| !commits.contains(name)) {
        return Some(format!("no commit has the id `{unknown}`"));
    }
    let mut versions = merge.git.iter().flat_map(|git| [&git.since, &git.before]).flatten();
    if let Some(version) = versions.find(|version| GitVersion::parse(version).is_none()) {
        return Some(format!("`{version}` is not a Git version such as 2.47"));
    }
    let expect = merge.expect.as_ref()?;
    (expect.since.is_some() || expect.before.is_some() || expect.may_abort.is_some())
        .then(|| "`since`, `before` and `may_abort` belong in [[merge.git]]".into())
}

fn located(problem: Problem, text: &str, path: &Path) -> Error {
    let line = line_at(text.as_bytes(), offset_of(&problem.place, text).unwrap_or(0));
    Error::Input { path: path.to_owned(), line, cause: problem.cause }
}

fn offset_of(place: &[(&str, usize)], text: &str) -> Option<usize> {
    let root = DeTable::parse(text).ok()?;
    let (mut table, mut offset) = (root.get_ref(), 0);
    for (key, index) in place {
        let item = table.get(*key)?.get_ref().as_array()?.get(*index)?;
        (table, offset) = (item.get_ref().as_table()?, item.span().start);
    }
    Some(offset)
}
