//! Oak, driven as its users drive it.

use std::sync::Arc;

use super::{Engine, Settings};
use crate::{Error, Result};

/// Opens `oak`, `oak@VERSION`, `oak-hosted` or `oak-hosted@VERSION`.
pub fn open(spec: &str, _settings: &Settings) -> Result<Arc<dyn Engine>> {
    Err(Error::Refused(format!("`{spec}` has no adapter yet")))
}
