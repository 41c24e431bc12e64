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
    /// `None` for a pull request's own texts.
    pub commit: Option<ObjectId>,
    pub text: String,
    /// What its commit changes; `None` for a pull request or a merge, which speak for everything.
    pub scope: Option<Rc<[Delta]>>,
    declarations: Declarations,
}

impl Message {
    pub fn declares_revert(&self) -> bool {
        self.declarations.names_anything() || self.declarations.has_revert_title()
    }
}

/// The pull request's texts, and then each commit's, newest first.
pub struct ChangeMessages(Vec<Message>);

impl ChangeMessages {
    /// Messages that are to be ignored are empty.
    pub fn gather(history: &HistoryCache, commits: &[ObjectId], options: &Options) -> Result<Self> {
        let heeded =
            |text: String| if options.messages == Messages::Heeded { text } else { String::new() };
        let text = heeded(format!("{}\n\n{}", options.title, options.body));
        let declarations = Declarations::in_pull_request(&text);
        let mut messages = vec![Message { commit: None, text, scope: None, declarations }];
        for &id in commits {
            let commit = history.commit(id)?;
            let scope = (commit.parents.len() < 2).then(|| history.deltas_of(id)).transpose()?;
            let mut text = heeded(commit.message.to_str_lossy().into_owned());
            // GitHub puts the pull request's title below its own subject.
            if text.starts_with("Merge pull request #") {
                let (own, title) = text.split_once("\n\n").unwrap_or_default();
                // The branch's name is the author's word too.
                let label = if own.contains("/revert-") { "revert: " } else { "" };
                text = format!("{label}{title}");
            }
            let declarations = Declarations::in_commit(&text);
            messages.push(Message { commit: Some(id), text, scope, declarations });
        }
        Ok(Self(messages))
    }

    pub fn commits(&self) -> impl Iterator<Item = ObjectId> {
        self.0.iter().filter_map(|message| message.commit)
    }

    pub fn of_commit(&self, id: ObjectId) -> Option<&Message> {
        self.0.iter().find(|message| message.commit == Some(id))
    }

    /// The pull request's texts, and the head's message if that is a merge.
    pub fn for_the_whole(&self) -> impl Iterator<Item = &Message> {
        self.0.iter().take(2).filter(|message| message.scope.is_none())
    }

    pub fn about<'a>(&'a self, file: &'a File) -> impl Iterator<Item = &'a Message> {
        let changes = |deltas: &Rc<[Delta]>| {
            [&file.path, &file.target_path].iter().any(|path| delta_at(deltas, path).is_some())
        };
        self.0.iter().filter(move |message| message.scope.as_ref().is_none_or(changes))
    }

    /// `works` are all that the change undoes of the target.
    pub fn excuses<'a>(
        &self,
        history: &HistoryCache,
        target: &Target,
        works: impl Iterator<Item = &'a Work>,
    ) -> Result<Excuses<'_>> {
        let declaring = self.0.iter().map(|message| &message.declarations);
        let declaring = Vec::from_iter(declaring.filter(|it| **it != Declarations::default()));
        let mut names = works.flat_map(Work::names);
        let is_specific = declaring.iter().any(|declared| declared.names_anything())
            || names.any(|name| declaring.iter().any(|declared| declared.names(&name)));
        let mut numbers_are_recorded = false;
        if declaring.iter().any(|declared| declared.names_only_pull_requests()) {
            for position in target.start..target.recent_end {
                let commit = history.commit(target.timeline.at(position).id)?;
                numbers_are_recorded |= pull_request(&commit.message.to_str_lossy()).is_some();
            }
        }
        Ok(Excuses { messages: self, declaring, is_specific, numbers_are_recorded })
    }
}

/// What the messages' declarations amount to on one target.
pub struct Excuses<'a> {
    messages: &'a ChangeMessages,
    declaring: Vec<&'a Declarations>,
    /// A `revert:` title excuses everything only if nothing says more exactly what is reverted.
    is_specific: bool,
    /// Where no commit records its pull request, a number cannot be held against any.
    numbers_are_recorded: bool,
}

impl Excuses<'_> {
    pub fn cover(&self, file: &File, work: &Work) -> bool {
        let names = work.names();
        let numbered =
            || self.numbers_are_recorded || pull_request(&work.landing_message).is_some();
        self.declaring.iter().any(|declared| names.iter().any(|name| declared.names(name)))
            || self.messages.about(file).map(|message| &message.declarations).any(|declared| {
                declared.gives_reason()
                    || declared.has_revert_title() && !self.is_specific
                    || declared.names_only_pull_requests() && !numbered()
            })
    }
}
