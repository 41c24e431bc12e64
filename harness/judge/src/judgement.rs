//! Runs the laws on one result.

use std::collections::BTreeSet;
use std::fmt;

use mergeproof_core::{BString, ConflictView, Outcome, Result, path};

use crate::allowance::Allowance;
use crate::finding::{Finding, Flaw};
use crate::merge::{Merge, Subject};
use crate::reading::{Moves, Search, Step, Unexplained, blame, foreign_stages, hidden_base};
use crate::remarks::remarks;
use crate::ruling::Ruling;
use crate::table::{Row, Table};
use crate::{Laws, Pick, Reason};

/// What the laws say of a result.
#[derive(Clone, Debug)]
pub enum Judgement {
    /// It is valid, and this is why.
    Explained {
        /// The files that changed their paths. Every other path is the merge of its own versions.
        reading: Vec<Move>,
        /// The leniencies that this reading takes.
        allowances: Vec<Allowance>,
    },
    /// It breaks these laws.
    Violated(Vec<Finding>),
    /// It is not shown to be valid, for these reasons.
    Undecided(Vec<Reason>),
}

impl Judgement {
    pub(crate) fn of(
        findings: BTreeSet<Finding>,
        doubts: Vec<Reason>,
        reading: Vec<Move>,
        allowances: BTreeSet<Allowance>,
    ) -> Self {
        match (findings.is_empty(), doubts.is_empty()) {
            (false, _) => Self::Violated(Vec::from_iter(findings)),
            (true, false) => Self::Undecided(doubts),
            (true, true) => Self::Explained { reading, allowances: Vec::from_iter(allowances) },
        }
    }

    /// The laws that are broken.
    pub fn findings(&self) -> &[Finding] {
        if let Self::Violated(findings) = self { findings } else { &[] }
    }
}

/// Where the inputs and the result have one file. It displays in words.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Move {
    result: Option<BString>,
    /// Base, ours and theirs.
    inputs: [Option<BString>; 3],
}

impl Move {
    /// The file's names in base, ours and theirs, if the result has it at `path`.
    pub(crate) fn inputs_of(&self, path: &BString) -> Option<[Option<&BString>; 3]> {
        (self.result.as_ref() == Some(path)).then(|| self.inputs.each_ref().map(Option::as_ref))
    }

    /// Every name that the file has.
    pub fn paths(&self) -> impl Iterator<Item = &BString> {
        self.inputs.iter().chain([&self.result]).flatten()
    }
}

impl fmt::Display for Move {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let inputs = ["base", "ours", "theirs"].iter().zip(&self.inputs);
        let inputs: Vec<_> = inputs
            .filter_map(|(name, at)| Some(format!("{} in {name}", path::display(at.as_ref()?))))
            .collect();
        let result = self.result.as_ref().map_or("no file".to_owned(), |at| path::display(at));
        write!(out, "{result} comes from {}", inputs.join(", "))
    }
}

#[derive(Clone, Debug)]
pub struct Audit {
    pub judgement: Judgement,
    /// Reasons for what is worth knowing but is not a loss.
    pub remarks: Vec<Reason>,
    pub laws: Laws,
    /// In a rebase, the step that is wrong.
    pub at_fault: Option<Pick>,
}

impl Audit {
    /// Of a result in which nothing is amiss, and nothing was measured.
    pub fn empty() -> Self {
        Self::of(
            Judgement::Explained { reading: Vec::new(), allowances: Vec::new() },
            Laws::default(),
        )
    }

    pub fn of(judgement: Judgement, laws: Laws) -> Self {
        Self { judgement, remarks: Vec::new(), laws, at_fault: None }
    }

    /// Of two parts of one result.
    pub fn and(self, other: Self) -> Self {
        use Judgement::*;
        let judgement = match (self.judgement, other.judgement) {
            (Violated(one), Violated(other)) => Violated([one, other].concat()),
            (wrong @ Violated(_), _) | (_, wrong @ Violated(_)) => wrong,
            (Undecided(one), Undecided(other)) => Undecided([one, other].concat()),
            (open @ Undecided(_), _) | (_, open @ Undecided(_)) => open,
            (
                Explained { reading, allowances },
                Explained { reading: more, allowances: others },
            ) => {
                let allowances = Vec::from_iter(BTreeSet::from_iter([allowances, others].concat()));
                Explained { reading: [reading, more].concat(), allowances }
            }
        };
        let of_both = |law: fn(&Laws) -> Option<bool>| {
            let all = law(&self.laws).into_iter().chain(law(&other.laws));
            all.min().filter(|holds| !holds || !matches!(judgement, Undecided(_)))
        };
        let laws = Laws {
            no_lost_change: of_both(|it| it.no_lost_change),
            conflicts_keep_content: of_both(|it| it.conflicts_keep_content),
            bystanders_untouched: of_both(|it| it.bystanders_untouched),
            unsaved_work_kept: of_both(|it| it.unsaved_work_kept),
            checkout_sound: of_both(|it| it.checkout_sound),
            ..Laws::default()
        };
        let (remarks, at_fault) =
            ([self.remarks, other.remarks].concat(), self.at_fault.or(other.at_fault));
        Self { judgement, remarks, laws, at_fault }
    }
}

pub fn audit(
    merge: &Merge,
    outcome: &Outcome,
    git: Option<&Outcome>,
    subject: Subject,
) -> Result<Audit> {
    let table = &Table::new(merge, outcome, git, subject)?;
    let null = table.rows.iter().filter(|row| row.result.is_some_and(|it| it.id.is_null()));
    let null =
        Vec::from_iter(null.map(|row| Finding { path: row.path.clone(), flaw: Flaw::NullEntry }));
    // What an entry without an object stands for is anyone's guess.
    if !null.is_empty() {
        let laws = laws(table, outcome, &BTreeSet::from_iter(null.clone()), false);
        return Ok(Audit::of(Judgement::Violated(null), laws));
    }
    let moves = &Moves::new(table)?;
    let found = Search::new(table, moves).run()?;
    let mut findings = BTreeSet::from_iter(
        foreign_stages(table)
            .into_iter()
            .chain(files_above_files(table))
            .chain(bystanders_on_disk(table)),
    );
    let (mut reading, mut allowances, mut doubts) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    let mut wrong = BTreeSet::new();
    for (at, why) in found.unexplained {
        match why {
            Unexplained::Wrong => _ = wrong.insert(at),
            Unexplained::Undecided => {
                doubts.push(Reason::ReadingUndecided(path::display(&table.rows[at].path)))
            }
        }
    }
    for finding in blame::findings(table, moves, &wrong)? {
        match hidden_base::may_excuse(table, &finding)? {
            true => doubts.push(Reason::ReadingUndecided(path::display(&finding.path))),
            false => _ = findings.insert(finding),
        }
    }
    doubts.dedup();
    for (step, ruling) in found.steps {
        let Some(path) = step.row().map(|at| &table.rows[at].path) else { continue };
        reading.extend(moves_in(table, step));
        match ruling {
            Ruling::Holds(rules) => allowances
                .extend(rules.into_iter().map(|rule| Allowance { path: path.clone(), rule })),
            _ => doubts.push(Reason::TextUndecided(path::display(path))),
        }
    }
    let laws = laws(table, outcome, &findings, doubts.is_empty());
    let judgement = Judgement::of(findings, doubts, Vec::from_iter(reading), allowances);
    Ok(Audit { remarks: remarks(table)?, ..Audit::of(judgement, laws) })
}

fn moves_in<'a>(table: &'a Table, step: Step) -> impl Iterator<Item = Move> + 'a {
    let path = |at: Option<usize>| at.map(|at| table.rows[at].path.clone());
    let moved = step.parts().filter(move |part| part.file.rows().any(|at| Some(at) != step.row()));
    moved.map(move |part| Move {
        result: path(step.place()),
        inputs: [part.file.base, part.file.sides[0], part.file.sides[1]].map(path),
    })
}

fn laws(table: &Table, outcome: &Outcome, findings: &BTreeSet<Finding>, is_decided: bool) -> Laws {
    let is_in_conflict =
        |it: &&Finding| table.find(&it.path).is_some_and(|at| table.rows[at].is_conflicted());
    let (inside, outside): (Vec<&Finding>, Vec<_>) = findings.iter().partition(is_in_conflict);
    let measured = |broken: &[&Finding], is_whole: bool| {
        (!broken.is_empty() || is_whole && is_decided).then_some(broken.is_empty())
    };
    let has_tree = outcome.view != ConflictView::NothingMerged;
    let is_seen = |path| {
        outcome.stages.contains_key(path)
            || matches!(outcome.view, ConflictView::InResult | ConflictView::Separate(_))
    };
    let mut bystanders = table.rows.iter().filter(|row| row.is_untouched() && !row.is_conflicted());
    Laws {
        no_lost_change: measured(&outside, has_tree && table.merge.ancestry.bases.len() == 1),
        conflicts_keep_content: measured(
            &inside,
            !outcome.is_clean() && outcome.conflicts.keys().all(is_seen),
        ),
        bystanders_untouched: has_tree
            .then(|| bystanders.all(|row| [row.result, row.shown] == row.sides)),
        ..Laws::default()
    }
}

/// A conflict may leave both `c` and `c/d` pending; a settled result may not.
fn files_above_files(table: &Table) -> Vec<Finding> {
    let settled = |row: &&Row| row.result.is_some() && !row.is_conflicted();
    let above = table.rows.iter().filter(settled).flat_map(|row| path::ancestors(&row.path));
    let clashing = above
        .filter_map(|directory| table.find(directory))
        .map(|at| &table.rows[at])
        .filter(settled);
    clashing.map(|row| Finding { path: row.path.clone(), flaw: Flaw::NotATree }).collect()
}

/// Files that neither side changed are as they were while the conflicts are open, too.
fn bystanders_on_disk<'a>(table: &'a Table) -> impl Iterator<Item = Finding> + 'a {
    let kept = table
        .rows
        .iter()
        .filter(|row| row.is_untouched() && !row.is_conflicted() && row.result == row.sides[0]);
    kept.filter(|row| row.shown != row.result).map(|row| Finding {
        path: row.path.clone(),
        flaw: if row.shown.is_none() {
            Flaw::UntouchedFileLost
        } else {
            Flaw::UntouchedFileChanged
        },
    })
}
