//! `vendor sync`, on small archives of our own in gitoxide's layout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mergeproof::internals::case::Direction;
use mergeproof::internals::source::gitoxide::{GROUPS, cases_in};
use mergeproof_core::{HashKind, Store};
use tempfile::TempDir;

use crate::support::{Finished, finish, git, mergeproof};

/// A temporary folder whose `archives` holds the three archives, each with one merge.
struct Fixtures(TempDir);

impl Fixtures {
    fn new() -> Self {
        let fixtures = Self(tempfile::tempdir().unwrap());
        let content = fixtures.path("content");
        for folder in ["matrix", "matrix-submodule", "words"] {
            fs::create_dir_all(content.join(folder)).unwrap();
        }
        let repo = content.join("matrix");
        git(&repo, &["init", "-q"]);
        let [a, b] = ["A", "B"].map(|message| {
            git(&repo, &["commit", "-q", "--allow-empty", "-m", message]);
            git(&repo, &["rev-parse", "HEAD"])
        });
        std::os::unix::fs::symlink("..", repo.join("link")).unwrap();
        fs::write(repo.join("cases.tsv"), format!("keep\tedit\t{a}\t{b}\n")).unwrap();
        fs::write(content.join("matrix-submodule/cases.tsv"), "").unwrap();
        for side in ["ours", "base", "theirs"] {
            fs::write(content.join("words").join(side), side).unwrap();
        }
        fixtures.pack("tree-cartesian-baseline.tar", "");
        let tree = format!("one merge {b} B {a} A A-B-reversed.merge-info\nx diff3 - - - - -\n");
        fixtures.pack("tree-baseline.tar", &tree);
        let text = "words/ours words/base words/theirs out\nx x x out --diff3\n";
        fixtures.pack("text-baseline.tar", text);
        fixtures
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn pack(&self, name: &str, index: &str) {
        fs::write(self.path("content/baseline.cases"), index).unwrap();
        let mut tar = tar::Builder::new(Vec::new());
        tar.follow_symlinks(false);
        tar.append_dir_all(".", self.path("content")).unwrap();
        fs::create_dir_all(self.path("archives")).unwrap();
        fs::write(self.path("archives").join(name), tar.into_inner().unwrap()).unwrap();
    }

    fn command(&self) -> Command {
        let mut command = mergeproof(self.0.path());
        command.env("MERGEPROOF_GITOXIDE", "synced").env("NO_PROXY", "*");
        command
    }

    fn sync(&self, args: &[&str]) -> Finished {
        finish(self.command().args(["vendor", "sync"]).args(args))
    }

    fn sync_unpinned(&self) -> Finished {
        self.sync(&["--from", "archives", "--allow-unpinned"])
    }

    fn ids(&self) -> Vec<String> {
        let cases = GROUPS.iter().flat_map(|group| cases_in(&self.path("synced"), group).unwrap());
        cases.map(|case| case.id).collect()
    }

    /// Serves the archives on loopback until the tests end.
    fn serve(&self) -> String {
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let (url, root) = (format!("http://{}", server.server_addr()), self.path(""));
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let _ = match fs::read(root.join(&request.url()[1..])) {
                    Ok(bytes) => request.respond(tiny_http::Response::from_data(bytes)),
                    Err(_) => request.respond(tiny_http::Response::empty(404)),
                };
            }
        });
        url
    }
}

const IDS: [&str; 3] = ["gix-tree/one", "gix-cartesian/matrix/keep--edit", "gix-text/words"];

fn names_in(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    names.map(|name| name.into_string().unwrap()).collect()
}

#[test]
fn other_archives_than_the_pinned_are_refused() {
    let fixtures = Fixtures::new();
    let mirror = fixtures.serve() + "/archives";
    for source in [["--from", "archives"], ["--mirror", &mirror]] {
        fixtures.sync(&source).exits(2).says("has SHA-256").says("--allow-unpinned");
    }
    assert!(!fixtures.path("synced").exists());
    let error = cases_in(&fixtures.path("synced"), "gix-tree").err().unwrap();
    assert!(error.to_string().contains("mergeproof vendor sync"), "{error}");
}

#[test]
fn a_checkouts_fixtures_are_taken_on_request_and_marked() {
    let fixtures = Fixtures::new();
    let in_checkout = fixtures.path("gitoxide/gix-merge/tests/fixtures/generated-archives");
    fs::create_dir_all(&in_checkout).unwrap();
    fs::rename(fixtures.path("archives"), in_checkout).unwrap();
    fixtures.sync(&["--from", "gitoxide", "--allow-unpinned"]).exits(0).says("UNPINNED");
    assert_eq!(fixtures.ids(), IDS);

    let case = cases_in(&fixtures.path("synced"), "gix-tree").unwrap().remove(0);
    let upstream = case.upstream.unwrap();
    assert!(upstream.unpinned && upstream.commit.is_none());
    assert_eq!(case.directions, [Direction::BA]);
    let store = Store::reading(case.history.borrowed().unwrap(), HashKind::Sha1);
    assert_eq!(store.commit(case.history.build(&store).unwrap().a).unwrap().message, "A\n");
}

#[test]
fn only_one_pack_and_the_listings_are_installed() {
    let fixtures = Fixtures::new();
    fixtures.sync_unpinned().exits(0);
    fixtures.sync_unpinned().exits(0);
    let mut names = names_in(&fixtures.path("synced"));
    names.retain(|name| !name.ends_with(".json"));
    assert_eq!(names, ["objects"]);
    assert_eq!(names_in(&fixtures.path("synced/objects")), ["pack"]);
    assert_eq!(names_in(&fixtures.path("synced/objects/pack")).len(), 2);
}

#[test]
fn a_failed_sync_leaves_the_last_one_in_place() {
    let fixtures = Fixtures::new();
    fixtures.sync_unpinned().exits(0);
    fixtures.pack("tree-baseline.tar", "");
    fixtures.pack("text-baseline.tar", "\nwords/ours gone words/theirs out");
    fixtures.sync_unpinned().exits(2).says("baseline.cases:2: text-baseline.tar/gone");
    fs::write(fixtures.path("archives/text-baseline.tar"), [b'x'; 600]).unwrap();
    fixtures.sync_unpinned().exits(2).says("text-baseline.tar: ");
    fs::remove_file(fixtures.path("archives/text-baseline.tar")).unwrap();
    fixtures.sync_unpinned().exits(2).says("text-baseline.tar is neither in");
    assert_eq!(fixtures.ids(), IDS);
    assert_eq!(names_in(&fixtures.path("synced")).len(), 4);
}

#[test]
fn archives_are_downloaded() {
    let fixtures = Fixtures::new();
    let server = fixtures.serve();
    fixtures.sync(&["--mirror", &server]).exits(2).says("404").says("--from DIR");
    fixtures.sync(&["--mirror", &format!("{server}/archives/"), "--allow-unpinned"]).exits(0);
    assert_eq!(fixtures.ids(), IDS);
}
