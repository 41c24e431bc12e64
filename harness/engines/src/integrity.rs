//! Whether the objects that an engine's result names can be read as what it says they are.

use mergeproof_core::{Entry, Error, Failure, ObjectId, Store, path};

/// `tree` is compared with `known`, whose files are sound. What is amiss is the engine's fault.
pub fn check_tree(store: &Store, known: ObjectId, tree: ObjectId) -> Result<(), Failure> {
    let changes = store.changes(known, tree).map_err(|error| failure(error, "a directory"))?;
    changes.iter().try_for_each(|(at, entry)| entry.map_or(Ok(()), |it| check_file(store, at, it)))
}

pub fn check_file(store: &Store, at: &[u8], entry: Entry) -> Result<(), Failure> {
    let name = || format!("the file '{}'", path::display(at));
    store.content(entry).map(drop).map_err(|error| failure(error, &name()))
}

fn failure(error: Error, what: &str) -> Failure {
    Failure::Engine(match error {
        Error::BadObject { expected, .. } => {
            format!("corrupt tree: {what} names an object that is no {expected}")
        }
        error => format!("incomplete result: {error}"),
    })
}
