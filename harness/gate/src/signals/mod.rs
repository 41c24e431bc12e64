//! What can be measured about undone work. Nothing here says whether it blocks.

mod culprits;
mod gauge;
mod join;
mod overlap;
mod routine;
mod words;

use serde::{Deserialize, Serialize};

pub use self::gauge::{Cause, Gauge};
use crate::detection::undo::{Fit, Rival};

/// What was measured of one finding.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Signals {
    /// How much goes back.
    pub fit: Fit,
    /// The file is exactly an older one.
    pub rewound: bool,
    /// The file goes.
    pub deletes_file: bool,
    /// Nothing is taken back, but lines that the author had not seen are replaced.
    pub overwrites: bool,
    /// Lines that the work wrote and that go.
    pub lost: usize,
    /// Lines that it deleted and that come back.
    pub returned: usize,
    /// All the lines that it wrote or deleted in the file.
    pub work_lines: usize,
    /// Lines that the change adds to the file, beyond those.
    pub own_lines: usize,
    /// Of the words that the work brought, how many in a hundred the change writes somewhere.
    pub words_kept: usize,

    /// The work is among the target's recent work.
    pub recent: bool,
    /// First-parent commits since the work landed.
    pub landings: usize,
    /// Hours since then.
    pub hours: usize,
    /// The undoing commit was authored before the work was.
    pub authored_before: bool,
    /// It has the work's author.
    pub same_author: bool,

    /// Every file of the change goes back, and one landing had changed them all.
    pub change_is_alone: bool,
    /// The same of the undoing commit.
    pub commit_is_alone: bool,
    /// Every file that goes back does nothing else.
    pub only_rewinds: bool,
    /// The change also undoes work that it declares.
    pub beside_declared: bool,
    /// Files that both the work and the change touch.
    pub shared_files: usize,
    /// Lines of the work that the change edits in files where it undoes nothing, up to three.
    pub built_on: usize,

    /// Words of the subjects that are in the undone lines or in the work's subject.
    pub shared_words: usize,
    /// A subject has a word of the file's name.
    pub names_file: bool,
    /// A subject speaks of taking back, or a message cites the work.
    pub speaks_of_undoing: bool,
    /// A message speaks of taking back or away.
    pub speaks_of_removing: bool,

    /// The work itself took back earlier work.
    pub puts_back: bool,
    /// It did, and the gate would have blocked it for that.
    pub repairs: bool,
    /// Of the file's ten changes before the work, those that took something back.
    pub earlier_undos: usize,
    /// Those that wrote the same lines, numbers aside.
    pub earlier_rewrites: usize,
    /// Those that had the subject of the undoing commit, numbers aside, and the sweeps that did.
    pub earlier_subjects: usize,
    /// Those that had its author.
    pub earlier_authors: usize,
    /// For a file that goes, the landings that deleted a fresh file of its folder.
    pub earlier_sweeps: usize,

    /// How much a merge or a rebase loses that no commit removed.
    pub by_merge: Option<Fit>,
    /// What the other side had done at the place.
    pub rival: Rival,
    /// Each lost line has a version of three or more numbers.
    pub sets_version: bool,
    /// The other side, or the target of a rebase, has a commit with the work's subject.
    pub has_twin: bool,
    /// Days since the two sides' first-parent histories parted.
    pub days_apart: usize,
    /// How often one has merged the other since.
    pub earlier_merges: usize,
    /// The work is the branch's own, from before it was rewritten.
    pub by_rewrite: bool,
    /// That rewrite kept the branch's base, and has a new form of each commit.
    pub amended: bool,
}
