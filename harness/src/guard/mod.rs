//! The gate against changes that silently undo the target branch.
