//! Who did what is undone.

use mergeproof_core::ObjectId;

/// A commit whose work on one file is undone.
pub struct Work {
    pub id: ObjectId,
    pub message: String,
    /// The first-parent commit that brought it to the target, which may be itself.
    pub landing: ObjectId,
    pub landing_message: String,
    /// An index into the file's steps.
    pub step: usize,
}

impl Work {
    pub fn ids(&self) -> impl Iterator<Item = ObjectId> {
        [self.id, self.landing].into_iter()
    }

    pub fn names(&self) -> [Named<'_>; 2] {
        let landing = Named { id: self.landing, message: &self.landing_message };
        [Named { id: self.id, message: &self.message }, landing]
    }
}

/// A commit that a change undoes, as a declaration might name it.
pub struct Named<'a> {
    pub id: ObjectId,
    pub message: &'a str,
}
