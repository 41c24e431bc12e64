//! The merge fixtures that gitoxide generates for its own tests.
