//! `UPSTREAM.json`: the exact archive behind each group.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::group::Group;
use crate::case::Upstream;

static PINS: LazyLock<BTreeMap<&str, Pin>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../../UPSTREAM.json")).expect("a test reads the pins")
});

#[derive(Deserialize)]
pub(super) struct Pin {
    pub file: &'static str,

    pub url: &'static str,
    pub commit: &'static str,
    pub sha256: &'static str,
    pub license: &'static str,
}

impl Pin {
    pub fn of(group: Group) -> &'static Self {
        &PINS[group.name()]
    }

    /// What a row says about an archive with this digest. Any but the pinned one has no known
    /// commit.
    pub fn upstream(&self, sha256: &str) -> Upstream {
        let unpinned = sha256 != self.sha256;
        Upstream {
            license: Some(self.license.to_owned()),
            commit: (!unpinned).then(|| self.commit.to_owned()),
            version: unpinned.then(|| format!("sha256:{sha256}")),
            unpinned,
            ..Upstream::default()
        }
    }
}

#[cfg(all(test, feature = "cli"))]
mod tests {
    use super::*;
    use crate::source::gitoxide::fetch::IN_CHECKOUT;

    #[test]
    fn each_address_names_the_pinned_commit_and_file() {
        for pin in Group::ALL.map(Pin::of) {
            assert!(pin.url.starts_with("https://"));
            assert!(pin.url.ends_with(&format!("/{}/{IN_CHECKOUT}/{}", pin.commit, pin.file)));
            assert_eq!(hex::decode(pin.sha256).unwrap().len(), 32);
        }
    }
}
