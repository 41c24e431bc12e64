//! A correct result, and the means to damage one path of it.

use bstr::{BString, ByteSlice};
use fastrand::Rng;
use mergeproof_core::{Entry, Outcome, Stages, Store, is_binary};

pub type Text = Vec<Vec<u8>>;

/// One path of a correct result.
#[derive(Clone)]
pub struct Site {
    pub path: BString,
    /// Where a displaced file comes from. The inputs are those at this path.
    pub home: BString,
    pub base: Option<Entry>,
    pub sides: [Option<Entry>; 2],
    pub result: Option<Entry>,
}

impl Site {
    /// The conflicts at its path, and those that were displaced from there.
    pub fn conflicts_in<'a>(&self, outcome: &'a Outcome) -> impl Iterator<Item = &'a BString> {
        outcome
            .conflicts
            .keys()
            .filter(|it| matches!(it.strip_prefix(&self.home[..]), Some([] | [b'~', ..])))
    }

    /// Whether one side changed the file to this, and the other left it alone. An engine may have
    /// done better or worse, but this is no damage.
    fn is_plain_merge(&self, entry: Option<Entry>) -> bool {
        self.base.is_some() && [[self.base, entry], [entry, self.base]].contains(&self.sides)
    }
}

pub struct Mutant<'a> {
    pub store: &'a Store,
    pub outcome: Outcome,
    pub site: &'a Site,
    pub rng: &'a mut Rng,
}

impl Mutant<'_> {
    pub fn is_conflicted(&self) -> bool {
        self.site.conflicts_in(&self.outcome).next().is_some()
    }

    /// No lines unless the entry is a text.
    pub fn lines(&self, entry: Option<Entry>) -> Text {
        let content =
            entry.filter(|it| it.mode.is_regular()).map(|it| self.store.content(it).unwrap());
        let text = content.filter(|content| !is_binary(content)).unwrap_or_default();
        text.lines_with_terminator().map(Vec::from).collect()
    }

    pub fn put_at(&mut self, path: BString, entry: Option<Entry>) -> Option<()> {
        self.outcome.tree =
            self.store.edit_tree(self.outcome.tree, &[(path, entry)].into()).unwrap();
        Some(())
    }

    /// Stages would keep what the file loses, so the conflict forgets them too.
    pub fn replace(&mut self, entry: Option<Entry>) -> Option<()> {
        (entry != self.site.result && !self.site.is_plain_merge(entry)).then_some(())?;
        self.outcome.stages.remove(&self.site.path);
        self.put_at(self.site.path.clone(), entry)
    }

    pub fn rewrite(&mut self, content: &[u8]) -> Option<()> {
        let mode = self.site.result.filter(|it| it.mode.is_regular())?.mode;
        let entry = self.store.write_entry(mode, content).unwrap();
        match self.site.sides.contains(&Some(entry)) {
            true => self.replace(Some(entry)),
            false => self.put_at(self.site.path.clone(), Some(entry)),
        }
    }

    /// Reports the path as clean, with this entry.
    pub fn settle(&mut self, entry: Option<Entry>) -> Option<()> {
        let stays_reported = self.site.conflicts_in(&self.outcome).count() > 1;
        (!stays_reported && !self.site.is_plain_merge(entry)).then_some(())?;
        self.outcome.conflicts.remove(&self.site.path)?;
        self.outcome.stages.remove(&self.site.path);
        self.put_at(self.site.path.clone(), entry)
    }

    /// Only if the side changed the file, and so has something to lose.
    pub fn stages(&mut self, side: usize) -> Option<&mut Stages> {
        self.site.sides[side].filter(|own| Some(*own) != self.site.base)?;
        self.outcome.stages.get_mut(&self.site.path)
    }

    /// The lines of `<`, of the first of `|` and `=`, of `=` and of `>`, for each plain hunk.
    pub fn hunks(&self, text: &Text) -> Vec<[usize; 4]> {
        let inputs = [self.site.base, self.site.sides[0], self.site.sides[1]]
            .map(|it| self.lines(it))
            .concat();
        let is_marker = |line: &[u8], sign: u8| {
            line.starts_with(&[sign; 7])
                && line.get(7) != Some(&sign)
                && !inputs.iter().any(|it| it == line)
        };
        let next = |from: usize, signs: &[u8]| {
            (from..text.len()).find(|at| signs.iter().any(|sign| is_marker(&text[*at], *sign)))
        };
        let hunk = |from| {
            let open = next(from, b"<")?;
            let middle = next(open, b"=")?;
            Some([open, next(open, b"|=")?, middle, next(middle, b">")?])
        };
        std::iter::successors(hunk(0), |last| hunk(last[3])).collect()
    }
}
