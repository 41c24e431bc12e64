//! The engines that are linked into this program.

use std::sync::{Arc, LazyLock};

use crate::Engine;

pub static EMBEDDED: LazyLock<Vec<Arc<dyn Engine>>> = LazyLock::new(|| {
    vec![
        Arc::new(crate::gitoxide::Gitoxide),
        #[cfg(feature = "libgit2")]
        Arc::new(crate::libgit2::Libgit2),
    ]
});
