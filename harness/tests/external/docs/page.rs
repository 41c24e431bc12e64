//! As much of Markdown as the manual uses.

use std::fs;
use std::path::Path;

use regex::Regex;

use crate::support::checkout;

pub struct Page {
    /// Its path in the checkout.
    pub name: String,
    text: String,
}

impl Page {
    pub fn read(name: &str) -> Self {
        Self { name: name.into(), text: fs::read_to_string(checkout().join(name)).unwrap() }
    }

    pub fn all_in(folder: &str) -> Vec<Self> {
        let files = fs::read_dir(checkout().join(folder)).into_iter().flatten();
        let names = files.map(|file| Path::new(folder).join(file.unwrap().file_name()));
        let mut names: Vec<String> = names.map(|name| name.display().to_string()).collect();
        names.sort();
        names.iter().filter(|name| name.ends_with(".md")).map(|name| Self::read(name)).collect()
    }

    /// The lines of the code blocks that are in one of `languages`.
    pub fn code(&self, languages: &[&str]) -> Vec<&str> {
        let wanted = |language: Option<&str>| language.is_some_and(|it| languages.contains(&it));
        lines(&self.text).filter(|(language, _)| wanted(*language)).map(|(_, line)| line).collect()
    }

    /// The shell lines that start with `mergeproof`, with their continuations.
    pub fn commands(&self) -> Vec<String> {
        let script = self.code(&["sh", "console"]).join("\n").replace("\\\n", " ");
        let lines = script.lines().map(|line| line.trim().trim_start_matches("$ "));
        lines.filter(|line| line.starts_with("mergeproof ")).map(str::to_owned).collect()
    }

    pub fn relative_links(&self) -> Vec<String> {
        let link_or_code = Regex::new(r"`[^`]*`|\]\(([^)\s]+)\)").unwrap();
        let found = prose(&self.text).flat_map(|line| link_or_code.captures_iter(line));
        let links = found.filter_map(|found| Some(found.get(1)?.as_str().to_owned()));
        links.filter(|link| !link.contains("://")).collect()
    }
}

/// The anchors that GitHub gives the headings.
pub fn anchors(text: &str) -> Vec<String> {
    let headings = prose(text).filter_map(|line| line.strip_prefix('#'));
    let anchor = |heading: &str| {
        let mut words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
        words
    };
    headings.map(anchor).collect()
}

fn prose(text: &str) -> impl Iterator<Item = &str> {
    lines(text).filter(|(language, _)| language.is_none()).map(|(_, line)| line)
}

/// Each line but the fences, with the language of the code block that it is in.
fn lines(text: &str) -> impl Iterator<Item = (Option<&str>, &str)> {
    let mut language = None;
    text.lines().filter_map(move |line| match line.trim_start().strip_prefix("```") {
        Some(name) => {
            language = language.xor(Some(name));
            None
        }
        None => Some((language, line)),
    })
}
