//! What a merge's settings make of a file's versions, before any law reads them.

use bstr::ByteSlice;
use foldhash::HashSet;
use mergeproof_core::{Entry, Favor, Result, Whitespace};

use super::versions::Versions;
use crate::allowance::Rule;
use crate::attributes::LineEnds;
use crate::finding::Side;
use crate::ruling::Ruling;
use crate::text::{self, bare_lines};

/// `law` holds of the versions as they are stored, or as the settings ask to see them.
pub fn as_asked(
    file: &Versions,
    result: Option<Entry>,
    law: impl Fn(&Versions, Option<Entry>) -> Result<Ruling>,
) -> Result<Ruling> {
    let (options, mut ruling) = (file.table.merge.options, law(file, result)?);
    // No setting touches a file that only one side changed.
    if matches!(ruling, Ruling::Holds(_)) || file.sides.contains(&file.base) {
        return Ok(ruling);
    }
    let mut readings = vec![(*file, result, Ruling::STRICTLY)];
    if options.renormalize {
        for line_ends in file.table.line_ends(&file.rows())? {
            let normal = rewritten(file, |text| line_ends.normalized(text))?;
            readings.push((normal, result, Ruling::by(Rule::Renormalized)));
        }
    }
    if let Some(ignored) = options.whitespace.filter(|_| !file.sides.contains(&None)) {
        for (file, result, allowed) in readings.clone() {
            let (file, result) = without_whitespace(&file, result, ignored)?;
            readings.push((file, result, allowed.and(Ruling::by(Rule::WhitespaceIgnored))));
        }
    }
    for (at, (file, result, allowed)) in readings.into_iter().enumerate() {
        if at > 0 {
            ruling = ruling.or(|| Ok(law(&file, result)?.and(allowed.clone())))?;
        }
        if let Some((favor, result)) = options.favor.zip(result) {
            ruling = ruling.or(|| Ok(favoring(&file, favor, result, &law)?.and(allowed)))?;
        }
    }
    Ok(ruling)
}

/// The content is the merge in which one side wins each conflict. The mode answers to `law`.
fn favoring(
    file: &Versions,
    favor: Favor,
    result: Entry,
    law: &impl Fn(&Versions, Option<Entry>) -> Result<Ruling>,
) -> Result<Ruling> {
    let winner = if favor == Favor::Ours { Side::Ours } else { Side::Theirs };
    let [Some(ours), Some(theirs)] = file.sides else { return Ok(Ruling::Broken(Vec::new())) };
    let is_won = match file.is_opaque()? {
        true => [ours, theirs][winner.index()].id == result.id,
        false => file.with_texts(result, |texts| text::is_won_by(winner, texts))?,
    };
    if !is_won || file.has_two_kinds() {
        return Ok(Ruling::Broken(Vec::new()));
    }
    let settled = [ours, theirs].map(|side| Some(Entry { id: result.id, ..side }));
    Ok(law(&Versions { sides: settled, ..*file }, Some(result))?.and(Ruling::by(Rule::Favored)))
}

/// Each line of an input gives way to one that stands for all its spellings. A line that no input
/// has stays foreign.
fn without_whitespace<'a>(
    file: &Versions<'a>,
    result: Option<Entry>,
    ignored: Whitespace,
) -> Result<(Versions<'a>, Option<Entry>)> {
    let inputs = Result::<Vec<_>>::from_iter(file.inputs().map(|it| file.content(Some(it))))?;
    let known = HashSet::from_iter(inputs.iter().flat_map(|text| bare_lines(text)));
    let plain = |text: &[u8]| {
        let lines = bare_lines(text).map(|line| match known.contains(line) {
            true => [&significant(line, ignored)[..], b"\n"].concat(),
            false => [line, b" \n"].concat(),
        });
        bstr::concat(lines)
    };
    Ok((rewritten(file, plain)?, rewritten_entry(file, result, &plain)?))
}

fn significant(line: &[u8], ignored: Whitespace) -> Vec<u8> {
    let words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    match ignored {
        Whitespace::IgnoreCrAtEol => line.to_vec(),
        Whitespace::IgnoreSpaceAtEol => line.trim_ascii_end().to_vec(),
        Whitespace::IgnoreAllSpace => bstr::concat(words),
        Whitespace::IgnoreSpaceChange => {
            let is_indented = line.trim_ascii_end().first().is_some_and(u8::is_ascii_whitespace);
            bstr::join(" ", is_indented.then_some(&b""[..]).into_iter().chain(words))
        }
    }
}

fn rewritten<'a>(file: &Versions<'a>, edit: impl Fn(&[u8]) -> Vec<u8>) -> Result<Versions<'a>> {
    let one = |entry| rewritten_entry(file, entry, &edit);
    let both = |[first, second]: [Option<Entry>; 2]| Result::Ok([one(first)?, one(second)?]);
    let (base, sides, own_bases) = (one(file.base)?, both(file.sides)?, both(file.own_bases)?);
    Ok(Versions { base, sides, own_bases, ..*file })
}

fn rewritten_entry(
    file: &Versions,
    entry: Option<Entry>,
    edit: &impl Fn(&[u8]) -> Vec<u8>,
) -> Result<Option<Entry>> {
    let Some(entry) = entry else { return Ok(None) };
    let Some(text) = file.table.text(entry)? else { return Ok(Some(entry)) };
    file.table.store.write_entry(entry.mode, &edit(&text)).map(Some)
}

impl LineEnds {
    fn normalized(self, text: &[u8]) -> Vec<u8> {
        let normal = text.replace("\r\n", "\n");
        // To `text=auto`, a CR by itself marks a binary.
        if self == Self::Auto && normal.contains(&b'\r') { text.to_vec() } else { normal }
    }
}
