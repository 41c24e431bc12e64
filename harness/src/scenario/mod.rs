//! The TOML scenario format and its compiler to Git objects.
