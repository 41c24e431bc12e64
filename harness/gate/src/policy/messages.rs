//! What people wrote about a change, and to which of its files each text applies.

use std::rc::Rc;

use bstr::ByteSlice;
use mergeproof_core::{ObjectId, Result};

use super::declare::{Declarations, pull_request};
use crate::detection::change::File;
use crate::detection::work::Work;
use crate::history::cache::HistoryCache;
use crate::history::delta::{Delta, delta_at};
use crate::history::target::Target;
use crate::options::{Messages, Options};

pub struct Message {
    pub text: String,
    /// What its commit changes; `None` for a pull request or a merge, which speak for everything.
    scope: Option<Rc<[Delta]>>,
    declarations: Declarations,
}

impl Message {
    pub fn declares_revert(&self) -> bool {
        self.declarations.names_anything() || self.declarations.has_revert_title()
    }
}

#[derive(Default)]
pub struct ChangeMessages {
    messages: Vec<Message>,
    /// A `revert:` title excuses everything only if nothing says more exactly what is reverted.
    is_specific: bool,
    /// Where no commit records its pull request, a number cannot be held against any.
    numbers_are_recorded: bool,
}

impl ChangeMessages {
    pub fn gather<'a>(
        history: &HistoryCache,
        commits: &[ObjectId],
        options: &Options,
        target: &Target,
        works: impl Iterator<Item = &'a Work>,
    ) -> Result<Self> {
        let mut gathered = Self::default();
        if options.messages == Messages::Ignored {
            return Ok(gathered);
        }
        gathered.add(format!("{}\n\n{}", options.title, options.body), None);
        for &id in commits {
            let commit = history.commit(id)?;
            let scope = (commit.parents.len() < 2).then(|| history.deltas_of(id)).transpose()?;
            let mut text = commit.message.to_str_lossy().into_owned();
            // GitHub puts the pull request's title below its own subject.
            if text.starts_with("Merge pull request #") {
                let (own, title) = text.split_once("\n\n").unwrap_or_default();
                // The branch's name is the author's word too.
                let label = if own.contains("/revert-") { "revert: " } else { "" };
                text = format!("{label}{title}");
            }
            gathered.add(text, scope);
        }
        let mut names = works.flat_map(Work::names);
        gathered.is_specific = gathered.declarations().any(Declarations::names_anything)
            || names.any(|name| gathered.declarations().any(|declared| declared.names(&name)));
        for position in target.start..target.recent_end {
            let commit = history.commit(target.timeline.at(position).id)?;
            if pull_request(&commit.message.to_str_lossy()).is_some() {
                gathered.numbers_are_recorded = true;
                break;
            }
        }
        Ok(gathered)
    }

    fn add(&mut self, text: String, scope: Option<Rc<[Delta]>>) {
        let mut declarations = Declarations::default();
        declarations.read(&text);
        self.messages.push(Message { text, scope, declarations });
    }

    fn declarations(&self) -> impl Iterator<Item = &Declarations> {
        self.messages.iter().map(|message| &message.declarations)
    }

    /// What each commit changes.
    pub fn scopes(&self) -> impl Iterator<Item = &[Delta]> {
        self.messages.iter().filter_map(|message| message.scope.as_deref())
    }

    pub fn about<'a>(&'a self, file: &'a File) -> impl Iterator<Item = &'a Message> {
        let changes = |deltas: &Rc<[Delta]>| {
            [&file.path, &file.target_path].iter().any(|path| delta_at(deltas, path).is_some())
        };
        self.messages.iter().filter(move |message| message.scope.as_ref().is_none_or(changes))
    }

    pub fn declares(&self, file: &File, work: &Work) -> bool {
        let names = work.names();
        let numbered = self.numbers_are_recorded || pull_request(&work.landing_message).is_some();
        self.declarations().any(|declared| names.iter().any(|name| declared.names(name)))
            || self.about(file).map(|message| &message.declarations).any(|declared| {
                declared.gives_reason()
                    || declared.has_revert_title() && !self.is_specific
                    || declared.names_only_pull_requests() && !numbered
            })
    }
}
