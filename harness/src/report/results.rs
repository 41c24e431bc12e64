//! A folder of current findings: an overview, and a page for each engine and version.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use mergeproof_core::{Error, IoContext, Result};
use mergeproof_host::output::write_atomically;

use super::digest::Digest;
use super::markdown::{body, figures, page, table, text};

const OVERVIEW: &str = "README.md";

/// The content of each page, by its path.
pub struct Results<'a> {
    folder: &'a Path,
    pages: BTreeMap<PathBuf, String>,
}

impl<'a> Results<'a> {
    /// Refuses a folder in which somebody else's file has the name of a page.
    pub fn new(digest: &Digest, folder: &'a Path) -> Result<Self> {
        let pages = pages(digest).into_iter().map(|(name, page)| (folder.join(name), page));
        let results = Self { folder, pages: pages.collect() };
        if let Some(path) = results.paths().find(|path| path.exists() && !is_ours(path)) {
            let path = path.display();
            return Err(Error::Refused(format!(
                "{path} is not a results page; name another folder"
            )));
        }
        Ok(results)
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.pages.keys()
    }

    /// Replaces the pages, and removes ours of engines that these runs do not have.
    pub fn write(&self) -> Result<()> {
        for (path, page) in &self.pages {
            write_atomically(path, |out| out.write_all(page.as_bytes()))?;
        }
        for entry in fs::read_dir(self.folder).at(self.folder)? {
            let path = entry.at(self.folder)?.path();
            if !self.pages.contains_key(&path) && is_ours(&path) {
                fs::remove_file(&path).at(&path)?;
            }
        }
        Ok(())
    }
}

/// A copy that somebody made of a page has another name, and is theirs.
fn is_ours(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let read = || fs::read(path).is_ok_and(|bytes| bytes.starts_with(mark(&name).as_bytes()));
    name.ends_with(".md") && path.is_file() && read()
}

/// Starts each page, which tells ours from files that we must leave alone.
fn mark(name: &str) -> String {
    format!("<!-- {name} is written by `mergeproof report --results`. Edits will be lost. -->")
}

/// The content of each file, by its name.
fn pages(digest: &Digest) -> BTreeMap<String, String> {
    let labels: Vec<_> = digest.summary.engines.keys().map(String::as_str).collect();
    let mut pages = BTreeMap::new();
    let mut index = Vec::new();
    for &label in &labels {
        let stem = file_stem(label);
        let names =
            (1..).map(|n| if n == 1 { format!("{stem}.md") } else { format!("{stem}-{n}.md") });
        let name = names.take(labels.len()).find(|name| !pages.contains_key(name));
        let name = name.expect("there are more names than pages");
        let head = vec![mark(&name), format!("# {}", text(label))];
        index.push(index_line(digest, label, &name));
        pages.insert(name, page([head, body(digest, &[label])].concat()));
    }
    let headings =
        ["Engine", "Known bugs seen", "New bugs", "Known upstream, deliberate or a difference"]
            .map(String::from)
            .into();
    let head = vec![mark(OVERVIEW), "# Results".into(), table(headings, "--:", index.into_iter())];
    pages.insert(OVERVIEW.into(), page([head, figures(digest, &labels)].concat()));
    pages
}

fn index_line(digest: &Digest, label: &str, file: &str) -> Vec<String> {
    let seen = digest.findings.iter().filter(|finding| finding.sightings.contains_key(label));
    let (known, new): (Vec<_>, Vec<_>) = seen.partition(|finding| finding.known.is_some());
    let bugs = known.iter().filter(|it| it.standing().is_bug()).count();
    let counts = [bugs, new.len(), known.len() - bugs].map(|it| it.to_string());
    [format!("[{}]({file})", text(label))].into_iter().chain(counts).collect()
}

fn file_stem(label: &str) -> String {
    let words = label.split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
    let words = words.map(|word| word.trim_matches('.')).filter(|word| !word.is_empty());
    format!("{:.100}", words.collect::<Vec<_>>().join("-").to_lowercase())
}
