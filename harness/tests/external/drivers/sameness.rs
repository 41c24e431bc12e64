//! Mutants that are no damage, told by other means than the judge's.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;
use saphyr::{LoadableYamlNode, Yaml};
use serde_json::Value;

static HUNK: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?ms)^<{7}[^\n]*\n(.*?)(?:^\|{7}.*?)?^={7}\n(.*?)^>{7}[^\n]*\n?";
    Regex::new(pattern).unwrap()
});
/// White space, and a comma that ends a list.
static LAYOUT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r",\s*([])}])|\s+").unwrap());
static IMPORT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)^((import|use|#include) .*|\t"[\w/]+")\n"#).unwrap());

pub fn is_indented(path: &[u8]) -> bool {
    [".py", ".yml", ".yaml"].iter().any(|it| path.ends_with_str(it))
}

/// Two conflicts are the same if taking each side gives the same. No label says whose side it is.
pub fn is_the_same(path: &[u8], kind: &str, texts: [&[u8]; 2]) -> bool {
    let [one, other] = texts.map(|text| [b"$1", b"$2"].map(|side| HUNK.replace_all(text, side)));
    let agree =
        |first: usize| (0..2).all(|at| read_alike(path, kind, [&one[at], &other[at ^ first]]));
    agree(0) || agree(1)
}

fn read_alike(path: &[u8], kind: &str, texts: [&[u8]; 2]) -> bool {
    let [one, other] = texts.map(|text| {
        let imports = BTreeSet::from_iter(IMPORT.find_iter(text).map(|it| it.as_bytes()));
        (imports, LAYOUT.replace_all(&IMPORT.replace_all(text, b""), b"$1").into_owned())
    });
    let [data, others] = texts.map(|text| data(path, text));
    let [comments, of_other] = texts.map(|text| text.find_iter("#").count());
    one == other && kind != "dedent a line"
        || data.is_some() && data == others && comments == of_other
}

fn data(path: &[u8], text: &[u8]) -> Option<Value> {
    match path.rsplit_str(".").next()? {
        b"toml" => toml::from_slice(text).ok(),
        b"yaml" | b"yml" => {
            Some(unordered(Yaml::load_from_str(text.to_str().ok()?).ok()?.first()?))
        }
        _ => serde_json::from_slice(text).ok(),
    }
}

fn unordered(yaml: &Yaml) -> Value {
    match yaml {
        Yaml::Mapping(map) => {
            map.iter().map(|(key, it)| (format!("{key:?}"), unordered(it))).collect()
        }
        Yaml::Sequence(items) => items.iter().map(unordered).collect(),
        other => format!("{other:?}").into(),
    }
}
