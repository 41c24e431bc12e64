//! The law for engines that merge by syntax, where a result is no merge of the lines.
//!
//! The four texts are parsed into one kind of tree (`parse`, `node`). The result must be a merge of
//! the others node by node (`merging`), with each list of children in an order that the sides gave
//! it (`pairing`, `plan`, `order`). An edit may follow code that the other side moved (`moves`,
//! `moved_lines`).

mod conflict;
mod diagnosis;
mod inclusion;
mod merging;
mod moved_lines;
mod moves;
mod node;
mod order;
mod pairing;
mod parse;
mod plan;
mod settled;
mod sorting;
mod tokens;

pub use self::conflict::check_conflicted;
use self::merging::{Checker, Versions};
use self::node::Tree;
pub use self::parse::Language;
use self::parse::Repeats;
use crate::allowance::Rule;
use crate::finding::{Flaw, Side};
use crate::ruling::Ruling;
use crate::text::{self, Texts};

type Parsed = Result<Tree, Flaw>;

/// For a result that is reported as clean.
pub fn check_clean(path: &[u8], texts: &Texts) -> Ruling {
    let Some((parse, inputs)) = parsed_inputs(path, texts) else {
        return check_tokens(path, texts);
    };
    let result = match parse(texts.result) {
        Ok(result) => result,
        Err(flaw) => return flaw.into(),
    };
    let follows_lines = |mover| {
        let [base, ours, theirs] = &moved_lines::carried(texts, mover)?;
        let (_, inputs) = parsed_inputs(path, &Texts { base, sides: [ours, theirs], ..*texts })?;
        is_merge(&inputs, &result, None).then_some(())
    };
    if is_merge(&inputs, &result, None) || Side::BOTH.into_iter().find_map(follows_lines).is_some()
    {
        Ruling::by(Rule::MergedBySyntax)
    } else if inclusion::has_both(texts, |side| inputs.sides[side.index()].hash == result.hash) {
        Ruling::by(Rule::BothInOneSide)
    } else if is_merge(&inputs.map(sorting::declarations), &sorting::declarations(&result), None) {
        Flaw::DeclarationsReordered.into()
    } else {
        diagnosis::of(&inputs, &result).into()
    }
}

/// Whether the inputs parse and the result does not.
pub fn breaks(path: &[u8], texts: &Texts) -> bool {
    has_syntax_error(path, texts.result)
        && parsed_inputs(path, texts).is_some_and(|(parse, _)| parse(texts.result).is_err())
}

/// Whether a file in a language that the judge reads does not parse.
pub fn has_syntax_error(path: &[u8], text: &[u8]) -> bool {
    Language::of(path).is_some_and(|language| language.parse(text, Repeats::AreFlaws).is_err())
}

/// The inputs, and how to read a result as they were read.
fn parsed_inputs(
    path: &[u8],
    texts: &Texts,
) -> Option<(impl Fn(&[u8]) -> Parsed + use<>, Versions)> {
    let language = Language::of(path)?;
    let read = |repeats| {
        let parse = move |text: &[u8]| language.parse(text, repeats);
        let base = (!texts.base.is_empty()).then(|| parse(texts.base)).transpose()?;
        Ok((parse, Versions { base, sides: [parse(texts.sides[0])?, parse(texts.sides[1])?] }))
    };
    match read(Repeats::AreFlaws) {
        Err(Flaw::KeyDoubled(_)) => read(Repeats::CountOnce).ok(),
        read => read.ok(),
    }
}

/// With a `winner`, the result is that side with any of the other's changes that do not collide.
fn is_merge(inputs: &Versions, result: &Tree, winner: Option<Side>) -> bool {
    let checker = Checker::new(winner);
    let merges = |inputs: &Versions, result: &Tree| {
        checker.merges(inputs, result)
            || moves::followed(inputs).any(|it| checker.merges(&it, result))
    };
    merges(inputs, result) || merges(&inputs.map(sorting::imports), &sorting::imports(result))
}

/// For a file whose syntax is not known.
fn check_tokens(path: &[u8], texts: &Texts) -> Ruling {
    // Nothing was laid out anew, and nobody knows that the other side's white space means nothing.
    let is_just = |side: &Side| texts.result == texts.sides[side.index()];
    let layout = tokens::Layout::of(path);
    let flat = texts.four().map(|text| tokens::of_text(text, layout));
    let changed_only_layout = |side: Side| flat[0] == flat[1 + side.index()];
    if let Some(loser) = Side::BOTH.into_iter().find(is_just).map(Side::other)
        && changed_only_layout(loser)
    {
        return Flaw::EditLost(loser).into();
    }
    let [base, ours, theirs, result] = texts.four().map(|text| parse::lines(text, layout));
    let inputs = Versions { base: (!texts.base.is_empty()).then_some(base), sides: [ours, theirs] };
    match text::merges_tokens(&flat, text::Collide::WhenOverlapping)
        || is_merge(&inputs, &result, None)
    {
        true => Ruling::by(Rule::LaidOutAnew),
        false if inclusion::has_both(texts, |side| flat[3] == flat[1 + side.index()]) => {
            Ruling::by(Rule::BothInOneSide)
        }
        false => diagnosis::of(&inputs, &result).into(),
    }
}

#[cfg(test)]
mod tests;
