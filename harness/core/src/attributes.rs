//! The `.gitattributes` files that bear on a merge.

use crate::{Files, ObjectId, Result, Store, path};

/// The attribute files of our tree that reach a path at which it differs from theirs. `git merge`
/// would find them in the checkout.
pub fn in_effect(store: &Store, trees: [ObjectId; 2]) -> Result<Files> {
    let mut files = store.beside_differences(trees, b".gitattributes")?;
    // Git does not follow a symlink of this name.
    files.retain(|name, entry| entry.mode.is_regular() && path::is_legal(name));
    Ok(files)
}
