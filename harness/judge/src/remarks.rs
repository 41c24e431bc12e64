//! What is worth knowing about a result, and is no loss.

use mergeproof_core::{ConflictStyle, Result, path};

use crate::merge::Unit;
use crate::table::{Row, State, Table};
use crate::text::markup::Markup;
use crate::text::{Texts, markers};
use crate::{Reason, syntax};

pub fn remarks(table: &Table) -> Result<Vec<Reason>> {
    let mut remarks = Vec::new();
    let may_have_one = |row: &&Row| match row.state {
        State::Conflicted => row.rivals.is_empty(),
        _ => table.subject.unit == Unit::Syntax && !row.sides.contains(&row.result),
    };
    for row in table.rows.iter().filter(may_have_one) {
        let text = |entry: Option<_>| entry.map_or(Ok(None), |entry| table.text(entry));
        let [Some(base), Some(ours), Some(theirs), Some(result)] =
            [text(row.base.entry())?, text(row.sides[0])?, text(row.sides[1])?, text(row.result)?]
        else {
            continue;
        };
        let texts = &Texts { base: &base, sides: [&ours, &theirs], result: &result };
        let mut remark = |reason: fn(String) -> Reason, holds: bool| {
            remarks.extend(holds.then(|| reason(path::display(&row.path))));
        };
        if row.state == State::Conflicted {
            remark(Reason::MarkersEndInLf, markers::break_crlf(&texts.inputs(), texts.result));
            remark(Reason::MarkersNotAsAsked, are_not_as_asked(table, row, texts)?);
        } else {
            remark(Reason::LineMergeBreaksSyntax, syntax::breaks(row.home(), texts));
        }
    }
    Ok(remarks)
}

fn are_not_as_asked(table: &Table, row: &Row, texts: &Texts) -> Result<bool> {
    let style = table.merge.options.conflict_style;
    let size = match table.subject.reads_marker_size {
        true => table.attributes()?.marker_size(row.home()),
        false => None,
    };
    if style.is_none() && size.is_none() {
        return Ok(false);
    }
    let markup = Markup::parse(texts.result, &texts.inputs(), table.merge.labels);
    let mut hunks = markup.outermost().map(|readings| &readings[0]).filter(|it| !it.may_be_content);
    Ok(hunks.any(|hunk| {
        size.is_some_and(|size| hunk.marker_size < size)
            || style.is_some_and(|style| (style == ConflictStyle::Merge) == hunk.base.is_some())
    }))
}
