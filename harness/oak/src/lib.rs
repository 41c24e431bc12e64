//! Oak, driven as its users drive it: real commands against a private `oak serve`.
//!
//! This is a part of `mergeproof`, and promises nothing to other users.

#[cfg(feature = "driver")]
mod driver;
mod hosted_spec;
mod install;
mod merger;
mod settings;

pub use hosted_spec::HostedSpec;
pub use install::RELEASES;
pub use merger::Merger;
pub use settings::Settings;
