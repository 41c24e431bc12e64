//! The manual: each page's `mergeproof` commands run in order, and its links lead somewhere.

mod home;
mod page;

use std::fs;

use libtest_mimic::Trial;
use regex::Regex;

use self::home::{Home, Needs};
use self::page::Page;
use crate::needing;
use crate::support::{checkout, finish, mergeproof};

pub fn trials() -> Vec<Trial> {
    let links = needing("docs::links_resolve", Ok(()), |()| links_resolve());
    let help = needing("docs::every_help_has_examples", Ok(()), |()| help_has_examples(&[]));
    let pages = Page::all_in("").into_iter().filter(|page| page.name == "README.md");
    pages.chain(Page::all_in("docs")).filter_map(commands_run).chain([links, help]).collect()
}

fn commands_run(page: Page) -> Option<Trial> {
    let commands = page.commands();
    if commands.is_empty() {
        return None;
    }
    let name = format!("docs::commands_run::{}", page.name);
    Some(needing(&name, Needs::of(&commands.join("\n")), move |needs| {
        let home = Home::prepare(&needs);
        for command in commands {
            let run = home.run(&shortened(&command));
            assert!(matches!(run.code, Some(0 | 1)), "{command}\n{}", run.stderr);
            assert!(!run.stderr.contains("Harness errors"), "{command}\n{}", run.stderr);
        }
    }))
}

/// The command with less to merge, and with nothing to download.
fn shortened(command: &str) -> String {
    let has = |flags: &[&str]| flags.iter().any(|flag| command.contains(flag));
    let fewer = match () {
        () if has(&["--only", "--resummarize", "--list"]) => "",
        () if !has(&["--groups", "--scenarios"]) => "--only 'text/bom-*'",
        () if has(&["--groups"]) && !has(&["--shard"]) => "--shard 1/16",
        () => "",
    };
    let offline = if has(&["--from"]) { "" } else { "--from ~/Downloads" };
    let edits = [
        (r"mergeproof run\b", format!("$0 {fewer}")),
        (r"mergeproof vendor sync\b", format!("$0 {offline}")),
        (r"--cases \d+", "--cases 20".into()),
        (r"--seconds \d+", "--seconds 1".into()),
    ];
    edits.iter().fold(command.to_owned(), |command, (pattern, replacement)| {
        Regex::new(pattern).unwrap().replace_all(&command, replacement).into_owned()
    })
}

fn links_resolve() {
    let mut broken = Vec::new();
    let mut checked = 0;
    for page in ["", "docs", "RESULTS"].into_iter().flat_map(Page::all_in) {
        for link in page.relative_links() {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let here = checkout().join(&page.name);
            let target = if file.is_empty() { here } else { here.with_file_name(file) };
            let has_anchor = |text: String| page::anchors(&text).iter().any(|name| name == anchor);
            let resolves = match anchor {
                "" => target.exists(),
                _ => fs::read_to_string(&target).is_ok_and(has_anchor),
            };
            checked += 1;
            if !resolves {
                broken.push(format!("{}: {link}", page.name));
            }
        }
    }
    assert!(checked > 0 && broken.is_empty(), "of {checked} links, broken: {broken:#?}");
}

/// Also checks each subcommand that the help lists.
fn help_has_examples(command: &[&str]) {
    let help = finish(mergeproof(checkout()).args(command).arg("--help")).exits(0).stdout;
    assert!(help.contains("Examples:"), "{command:?} has none");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.strip_prefix("  ")?.split(' ').next());
    for name in names.filter(|name| !["", "help"].contains(name)) {
        help_has_examples(&[command, &[name]].concat());
    }
}
