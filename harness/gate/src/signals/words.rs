//! What the messages of a change say about the work that it undoes. Words are weak evidence, and
//! these lists are English.

use foldhash::HashSet;
use mergeproof_core::Result;
use mergeproof_core::path::file_name;

use super::Signals;
use crate::detection::change::Change;
use crate::detection::undo::Undone;
use crate::detection::work::Work;
use crate::history::lines::words;
use crate::policy::declare::{pull_request, subject};
use crate::policy::messages::Message;

const TAKING_BACK: &str = "revert reverted reverting undo undid undone restore restored restoring \
    back backout again reenable reenabled readd readded downgrade downgraded unpin rollback \
    reinstate reapply";
const TAKING_AWAY: &str = "remove removed removing removal drop dropped dropping delete deleted \
    deleting disable disabled disabling stop retire unused obsolete rid unneeded unnecessary";
/// Words that subjects share whatever they are about.
const FILLER: &str = "the and for with from that this into not are was use add update fix feat \
    chore merge branch pull request test src lib mod when now all new more make can its has have";

pub fn measure(
    change: &Change,
    undone: &Undone,
    works: &[Work],
    speakers: &[&Message],
    signals: &mut Signals,
) -> Result<()> {
    // A declaration that excuses other work speaks of that.
    let speakers = speakers.iter().filter(|it| !(signals.beside_declared && it.declares_revert()));
    let texts = Vec::from_iter(speakers.map(|message| &message.text));
    let joined = |text: &str| text.replace("e-enabl", "eenabl").replace("e-add", "eadd");
    let (subjects, all) =
        (topics(texts.iter().map(|text| joined(without_area(subject(text))))), topics(&texts));
    let lines = undone.texts(change.history, works)?;
    signals.sets_version = !lines[0].is_empty() && lines[0].iter().all(|line| has_version(line));
    let [lost, returned] = lines.map(topics);

    let brought = Vec::from_iter(lost.difference(&returned));
    if !brought.is_empty() {
        let written = change.words_written()?;
        let is_kept =
            |word: &&&String| written.contains(**word) || written.contains(&format!("{word}s"));
        signals.words_kept = brought.iter().filter(is_kept).count() * 100 / brought.len();
    }
    let of_work = topics(works.iter().map(|work| without_area(subject(&work.message))));
    let of_lines = lost.symmetric_difference(&returned);
    signals.shared_words = of_lines.chain(&of_work).filter(|word| subjects.contains(*word)).count();
    let name = file_name(&undone.file.path).to_string();
    signals.names_file =
        !topics([name.rsplit_once('.').map_or(&name[..], |(stem, _)| stem)]).is_disjoint(&subjects);

    let has = |said: &HashSet<String>, list: &str| list.split(' ').any(|word| said.contains(word));
    signals.speaks_of_undoing = has(&subjects, TAKING_BACK)
        || texts.iter().any(|text| works.iter().any(|work| cites(text, work)));
    signals.speaks_of_removing = has(&all, TAKING_AWAY) || has(&all, TAKING_BACK);
    Ok(())
}

fn cites(text: &str, work: &Work) -> bool {
    let numbers = || {
        text.split('#')
            .skip(1)
            .filter_map(|rest| rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok())
    };
    work.ids().any(|id| text.contains(&format!("{id:.7}")))
        || pull_request(&work.landing_message)
            .is_some_and(|own| numbers().any(|number: u64| number == own))
}

/// Two numbers with a dot may be any fraction.
fn has_version(line: &str) -> bool {
    let mut runs = line.split(|letter: char| !letter.is_ascii_digit() && letter != '.');
    runs.any(|run| run.split('.').filter(|number| !number.is_empty()).count() > 2)
}

/// The words that say what some texts are about, in the singular.
fn topics(texts: impl IntoIterator<Item = impl AsRef<str>>) -> HashSet<String> {
    let words = texts.into_iter().flat_map(|text| words(text.as_ref().as_bytes()));
    let words = words.filter(|word| word.len() > 2 && word.contains(char::is_alphabetic));
    let singular = words.map(|word| word.strip_suffix('s').unwrap_or(&word).to_owned());
    let is_filler =
        |word: &str| FILLER.split(' ').any(|f| f.strip_suffix('s').unwrap_or(f) == word);
    singular.filter(|word| !is_filler(word)).collect()
}

/// A subject without its leading `[area]` or `area:`, which unrelated commits share.
fn without_area(subject: &str) -> &str {
    let bracketed = subject.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let labelled = subject.split_once(": ").filter(|(area, _)| !area.contains(' '));
    bracketed.or(labelled).map_or(subject, |(_, rest)| rest)
}
