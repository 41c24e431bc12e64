//! The laws for one file, wherever its versions are.

mod clean;
mod collision;
mod conflicted;
mod disputed;
mod law;
mod settings;
mod versions;

pub use collision::check_collision;
pub use law::{Part, Question, Share, check};
pub use versions::{FileIdentity, same_kind};
