//! What a repository's own history shows to be usual at a path.

use std::rc::Rc;

use bstr::{BString, ByteSlice};
use foldhash::{HashMap, HashSet};
use mergeproof_core::Result;
use mergeproof_core::path::file_name;

use super::Signals;
use super::culprits::Culprits;
use crate::detection::undo::Undone;
use crate::detection::work::Work;
use crate::history::cache::HistoryCache;
use crate::history::lines::{Edit, is_most, keys};
use crate::history::target::Target;
use crate::history::timeline::Step;
use crate::policy::declare::subject;

/// So many of a file's changes are read, from so many landings.
const CHANGES: usize = 10;
const LANDINGS: usize = 500;

pub struct Routine<'a> {
    history: &'a HistoryCache<'a>,
    target: &'a Target<'a>,
    /// By folder, the letters of each sweep's subject.
    sweeps: HashMap<BString, Vec<String>>,
}

impl<'a> Routine<'a> {
    pub fn new(history: &'a HistoryCache<'a>, target: &'a Target<'a>) -> Self {
        Self { history, target, sweeps: HashMap::default() }
    }

    pub fn measure(
        &mut self,
        undone: &Undone,
        works: &[Work],
        culprits: &Culprits,
        signals: &mut Signals,
    ) -> Result<()> {
        let (history, timeline) = (self.history, self.target.timeline);
        let steps =
            self.steps_from(&undone.steps[works.iter().map(|work| work.step).max().unwrap_or(0)])?;
        let edits =
            steps.iter().map(|step| history.lines_of(&step.into())).collect::<Result<Vec<_>>>()?;
        let [lost, returned] = undone.keys(works);
        let lines = &lost | &returned;
        signals.puts_back = match lines.len() {
            0 => steps.get(1).is_some_and(|older| older.before == steps[0].after),
            count => is_most(lines.intersection(&taken_back(&steps, &edits)).count(), count),
        };

        let shapes = HashSet::from_iter(
            undone.texts(history, works)?.iter().flatten().map(|it| letters(it)),
        );
        let subjects = culprits.speakers.iter().map(|message| letters(subject(&message.text)));
        let subjects = HashSet::from_iter(subjects.filter(|subject| !subject.is_empty()));
        for (at, step) in steps.iter().enumerate().skip(1) {
            let added =
                Vec::from_iter(edits[at].added().copied().filter(|_| step.before.is_some()));
            let own = HashSet::from_iter(
                history.texts_of(step.after, &added)?.iter().map(|it| letters(it)),
            );
            let id = timeline.at(step.position).id;

            signals.earlier_undos +=
                usize::from(!taken_back(&steps[at..], &edits[at..]).is_empty());
            signals.earlier_rewrites +=
                usize::from(own.intersection(&shapes).count() * 2 >= shapes.len().max(1));
            signals.earlier_subjects +=
                usize::from(subjects.contains(&self.subject_at(step.position)?));
            signals.earlier_authors += usize::from(culprits.include(&history.store.author(id)?.0));
        }
        if signals.deletes_file {
            let sweeps = self.sweeps_beside(&undone.file.path)?;
            signals.earlier_sweeps = sweeps.len();
            signals.earlier_subjects += sweeps.iter().filter(|it| subjects.contains(*it)).count();
        }
        Ok(())
    }

    /// A step and those before it, newest first.
    fn steps_from(&self, first: &Step) -> Result<Vec<Step>> {
        let (mut steps, end) = (vec![first.clone()], first.position + LANDINGS);
        while steps.len() <= CHANGES
            && let Some(step) = self.target.step(
                &first.path,
                [steps[steps.len() - 1].position + 1, end],
                LANDINGS,
            )?
        {
            steps.push(step);
        }
        Ok(steps)
    }

    fn sweeps_beside(&mut self, path: &BString) -> Result<&[String]> {
        let (folder, start) =
            (path[..path.len() - file_name(path).len()].as_bstr(), self.target.start);
        if !self.sweeps.contains_key(folder) {
            let positions = self.target.timeline.sweeps(folder, start, start + LANDINGS)?;
            let subjects = positions.into_iter().map(|position| self.subject_at(position));
            self.sweeps.insert(folder.into(), subjects.collect::<Result<_>>()?);
        }
        Ok(&self.sweeps[folder])
    }

    fn subject_at(&self, position: usize) -> Result<String> {
        let commit = self.history.commit(self.target.timeline.at(position).id)?;
        Ok(letters(subject(&commit.message.to_str_lossy())))
    }
}

/// The lines of those hunks of the first step that take back what the others did.
fn taken_back(steps: &[Step], edits: &[Rc<Edit>]) -> HashSet<u64> {
    // Every line was written when the file was, which only its deletion takes back.
    let counts = |step: &Step| step.before.is_some() || steps[0].after.is_none();
    let older =
        || steps.iter().zip(edits).skip(1).filter(|(step, _)| counts(step)).map(|(_, edit)| edit);
    let (wrote, deleted) =
        (keys(older().flat_map(|it| it.added())), keys(older().flat_map(|it| it.removed())));
    let reversing = edits[0].hunks.iter().filter(|hunk| {
        let back = hunk.removed.iter().filter(|line| wrote.contains(&line.key)).count()
            + hunk.added.iter().filter(|line| deleted.contains(&line.key)).count();
        is_most(back, hunk.removed.len() + hunk.added.len())
    });
    keys(reversing.flat_map(|hunk| hunk.removed.iter().chain(&hunk.added)))
}

fn letters(text: &str) -> String {
    text.replace(|letter: char| !letter.is_alphabetic(), "")
}
