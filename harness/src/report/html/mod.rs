//! One self-contained page. The bugs and charts are markup; the script draws the matrix from an
//! index, and unpacks a row only when it is opened.

mod details;
mod matrix;

use std::io::{self, Write};

use askama::Template;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use mergeproof_judge::Class;
use sha2::{Digest as _, Sha256};

use super::digest::{Counted, Digest};
use super::tally::LAWS;

const SCRIPT: &str = concat!(
    include_str!("../../../templates/script/dom.js"),
    include_str!("../../../templates/script/graph.js"),
    include_str!("../../../templates/script/files.js"),
    include_str!("../../../templates/script/case.js"),
    include_str!("../../../templates/script/matrix.js"),
);
const STYLE: &str = include_str!("../../../templates/page.css");

/// The most bugs that get a card. The matrix has every row.
const CARDS: usize = 300;

#[derive(Default)]
pub struct Html {
    matrix: matrix::Matrix,
    details: details::Details,
}

impl Html {
    pub fn add(&mut self, counted: &Counted) {
        self.matrix.add(counted, self.details.add(&counted.row));
    }

    pub fn write(self, digest: &Digest, out: &mut dyn Write) -> io::Result<()> {
        let page = Page {
            digest,
            // In JSON a `<` can only be inside a string, where this means the same.
            index: self.matrix.to_json(digest)?.replace('<', r"\u003c"),
            chunks: self.details.finish(),
            script_hash: BASE64_STANDARD.encode(Sha256::digest(SCRIPT)),
        };
        page.write_into(out)
    }
}

#[derive(Template)]
#[template(path = "page.html", config = "harness/templates/askama.toml")]
struct Page<'a> {
    digest: &'a Digest,
    index: String,
    chunks: Vec<String>,
    script_hash: String,
}

/// The template passes some numbers by reference and others by value.
fn rows(count: impl std::borrow::Borrow<usize>) -> String {
    super::text::rows(*count.borrow())
}
