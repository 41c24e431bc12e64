//! The rows of Oak's own merge suite, which say `oak` wherever ours say `engine`.

pub mod read;
pub mod write;

use crate::report::release::Release;

pub const VERSION: u32 = 1;

/// Our names for the classes, and version 1's.
const CLASSES: [(&str, &str); 2] =
    [("engine-wrong", "oak-wrong"), ("engine-unsupported", "oak-unsupported")];

pub fn upgrade_class(class: &str) -> &str {
    CLASSES.iter().find(|(_, old)| *old == class).map_or(class, |(new, _)| new)
}

/// Turns a reason of version 1 into ours.
pub fn upgrade_name(name: &mut String) {
    if name.starts_with("oak_") {
        name.replace_range(.."oak".len(), "engine");
    }
}

/// Version 1 names no engine, and its version may be all that `oak --version` printed.
pub fn release(mut release: Release) -> Release {
    if release.name.is_empty() {
        release.name = "oak".into();
    }
    let is_number = |word: &&str| word.starts_with(|first: char| first.is_ascii_digit());
    if let Some(number) = release.version.split_whitespace().find(is_number) {
        release.version = number.to_owned().into();
    }
    release
}

/// Version 1 records the origin, which implies the group.
pub fn group(origin: &str) -> &str {
    match origin {
        "gitoxide-tree-baseline" => "gix-tree",
        "gitoxide-cartesian" => "gix-cartesian",
        "gitoxide-text-baseline" => "gix-text",
        "git-t64xx-reimplemented" => "t64xx",
        "native-incident" => "native",
        "generated-law" => "generated",
        other => other,
    }
}
