//! Foresees what applying a patch to a changed text comes to.

use bstr::ByteSlice;
use imara_diff::{Algorithm, Diff, Hunk, Interner, Token};

/// `own` with the change from `old` to `new`. `None` if `own` has changed `old` in another way
/// within `context` lines of that.
pub fn patched([old, new, own]: [&[u8]; 3], context: u32) -> Option<Vec<u8>> {
    let mut lines = Interner::new(old.len() / 16);
    let [old, new, own]: [Vec<Token>; 3] = [old, new, own]
        .map(|text| text.lines_with_terminator().map(|line| lines.intern(line)).collect());
    let hunks = |text: &[Token]| {
        let mut diff = Diff::default();
        diff.compute_with(Algorithm::Histogram, &old, text, lines.num_tokens());
        let with_lines = |Hunk { before, after }| {
            (before, text[after.start as usize..after.end as usize].to_vec())
        };
        Vec::from_iter(diff.hunks().map(with_lines))
    };
    let mut all = Vec::from_iter(
        hunks(&new)
            .into_iter()
            .map(|it| (it, true))
            .chain(hunks(&own).into_iter().map(|it| (it, false))),
    );
    all.sort_by_key(|((before, _), _)| (before.start, before.end));
    all.dedup_by(|a, b| a.0 == b.0);
    let (mut result, mut last) = (Vec::<Token>::new(), None);
    for ((before, written), is_patch) in all {
        if last.is_some_and(|(end, was_patch)| {
            before.start <= end + context * u32::from(was_patch != is_patch)
        }) {
            return None;
        }
        result.extend(
            old[last.map_or(0, |(end, _)| end as usize)..before.start as usize]
                .iter()
                .chain(&written),
        );
        last = Some((before.end, is_patch));
    }
    result.extend(&old[last.map_or(0, |(end, _)| end as usize)..]);
    Some(bstr::concat(result.into_iter().map(|token| lines[token])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_fits_unless_a_change_is_in_its_context() {
        let [old, new, own] = [b"a\nb\nc\n", b"A\nb\nc\n", b"a\nb\nC\n"].map(|text| &text[..]);
        assert_eq!(patched([old, new, own], 0).unwrap(), b"A\nb\nC\n");
        assert_eq!(patched([old, new, new], 2).unwrap(), new);
        assert_eq!(patched([old, new, own], 2), None);
        assert_eq!(patched([old, new, b"a\nB\nc\n"], 0), None);
    }
}
