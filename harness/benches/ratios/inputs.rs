//! Inputs that nothing was tuned to.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use mergeproof::internals::search::generate::{draw, recipes};
use mergeproof_core::{HashKind, MergeOptions, ObjectId, Repo};
use mergeproof_engines::Capabilities;
use mergeproof_host::oracle::{Git, Request};

use crate::measure::{Cost, Work};

/// Generated histories, packed in one repository.
pub struct Histories<'a> {
    work: &'a Work<'a>,
    pub repo: PathBuf,
    pub pairs: Vec<[ObjectId; 2]>,
}

impl<'a> Histories<'a> {
    /// Leaves out the few on which Git dies, since no baseline would get past them.
    pub fn generate(work: &'a Work, count: usize, can: Capabilities) -> Self {
        let repo = Repo::create(&work.folder.join("histories.git"), HashKind::Sha1, &[]).unwrap();
        let strategy = recipes(can);
        let build = |number| {
            draw(&strategy, work.seed, number).sketch().to_case(&[]).history.build(repo.store())
        };
        let sides = (0..(count + count / 10) as u64).map(|number| build(number).unwrap());
        let pairs: Vec<_> = sides.map(|sides| [sides.a, sides.b]).collect();
        repo.flush().unwrap();

        let mut histories = Self { work, repo: repo.path().to_owned(), pairs: Vec::new() };
        let both_ways = pairs.iter().flat_map(|[a, b]| [(*a, *b), (*b, *a)]);
        let requests = both_ways.map(|(ours, theirs)| Request {
            ours,
            theirs,
            options: MergeOptions::default(),
        });
        let answers = Git::locate(None).unwrap().merge(
            &histories.borrower(),
            &requests.collect::<Vec<_>>(),
            Duration::from_secs(600),
        );
        let survived =
            pairs.iter().zip(answers.chunks(2)).filter(|(_, both)| both.iter().all(Result::is_ok));
        histories.pairs = survived.map(|(pair, _)| *pair).take(count).collect();
        assert_eq!(histories.pairs.len(), count);
        histories
    }

    pub fn write(
        &self,
        name: &str,
        lines: impl Fn(usize, ObjectId, ObjectId) -> String,
    ) -> PathBuf {
        let text: String =
            self.pairs.iter().enumerate().map(|(n, [a, b])| lines(n, *a, *b)).collect();
        fs::write(self.work.folder.join(name), text).unwrap();
        self.work.folder.join(name)
    }

    pub fn replay(&self, engine: &str) -> Cost {
        self.write("pairs", |n, a, b| format!("{a} {b} {n}\n"));
        self.work.mergeproof(&format!("replay -j2 histories.git --pairs pairs --engine {engine}"))
    }

    /// In a new repository, so that Git finds no result that it wrote before.
    pub fn git_merge_tree(&self) -> Command {
        let mut command = mergeproof_host::process::isolated("git");
        command.env("GIT_DIR", self.borrower().path());
        command.args(["merge-tree", "--write-tree", "--allow-unrelated-histories"]);
        command
    }

    fn borrower(&self) -> Repo {
        let folder = tempfile::tempdir_in(self.work.folder).unwrap().keep();
        Repo::create(&folder, HashKind::Sha1, &[self.repo.join("objects")]).unwrap()
    }
}

/// The rows of a real run, repeated under new ids.
pub fn write_rows(work: &Work, name: &str, count: usize) {
    work.mergeproof("run --engine libgit2");
    let run = fs::read_to_string(work.keep_output("run.jsonl")).unwrap();
    let rounds = (0..).flat_map(|round| run.lines().map(move |row| (round, row)));
    let mut out = BufWriter::new(File::create(work.folder.join(name)).unwrap());
    for (round, row) in rounds.take(count) {
        let renamed = row.replacen(r#""scenario":""#, &format!(r#""scenario":"{round}/"#), 1);
        writeln!(out, "{renamed}").unwrap();
    }
}
