use std::borrow::Cow;

use bstr::BString;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

/// A path or content: a string, or `{ hex = "…" }` for bytes that are not text.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "Spelling", into = "Spelling")]
pub struct Bytes(pub BString);

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a string or { hex = \"…\" }")]
enum Spelling {
    Text(String),
    Hex { hex: String },
}

impl<T: AsRef<[u8]> + ?Sized> From<&T> for Bytes {
    fn from(bytes: &T) -> Self {
        Self(bytes.as_ref().into())
    }
}

impl TryFrom<Spelling> for Bytes {
    type Error = String;

    fn try_from(spelling: Spelling) -> Result<Self, Self::Error> {
        Ok(Self(match spelling {
            Spelling::Text(text) => text.into(),
            Spelling::Hex { hex } => {
                let digits: String = hex.split_whitespace().collect();
                hex::decode(digits).map_err(|error| format!("in `hex`: {error}"))?.into()
            }
        }))
    }
}

impl From<Bytes> for Spelling {
    fn from(bytes: Bytes) -> Self {
        match String::from_utf8(bytes.0.into()) {
            Ok(text) => Self::Text(text),
            Err(error) => Self::Hex { hex: hex::encode(error.into_bytes()) },
        }
    }
}

impl JsonSchema for Bytes {
    fn schema_name() -> Cow<'static, str> {
        "Bytes".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Spelling::json_schema(generator)
    }
}
