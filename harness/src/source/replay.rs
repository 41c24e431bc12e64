//! The merges of a real repository.
