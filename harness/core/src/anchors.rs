//! Lines that say which part of one text is which part of another.

use std::hash::Hash;

use foldhash::HashMap;

/// For each line that every text has exactly once, its index in each. In the first text's order.
pub fn unique_lines<T: Copy + Eq + Hash, const N: usize>(texts: [&[T]; N]) -> Vec<[usize; N]> {
    let mut first = HashMap::with_capacity_and_hasher(texts[0].len(), Default::default());
    // For each line of the first text: where it is, and in how many texts so far, until it repeats.
    let mut places: Vec<([usize; N], Option<usize>)> = vec![([0; N], Some(0)); texts[0].len()];
    for (text, lines) in texts.iter().enumerate() {
        for (at, line) in lines.iter().enumerate() {
            let known = if text == 0 {
                Some(*first.entry(*line).or_insert(at))
            } else {
                first.get(line).copied()
            };
            if let Some((place, seen_in)) = known.map(|known| &mut places[known]) {
                place[text] = at;
                *seen_in = (*seen_in == Some(text)).then_some(text + 1);
            }
        }
    }
    places
        .into_iter()
        .filter_map(|(place, seen_in)| (seen_in == Some(N)).then_some(place))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_must_be_in_every_text_and_twice_in_none() {
        assert_eq!(unique_lines([&b"abcdee"[..], b"dcbbae", b"xadde"]), [[0, 4, 1]]);
    }
}
