//! Each allowance, with a result that needs it and a neighbouring one that is wrong.

use mergeproof_core::{
    Commit, ConflictView, Entry, HashKind, MergeOptions, Mode, ObjectId, Outcome, Stages, Store,
};
use mergeproof_judge::{Ancestry, Class, Merge, Reason, Subject, Unit, Verdict};

/// A tree is written as `path=text path=text`. In a text, `,` ends a line. After a path, `*` makes
/// it executable and `!` conflicted.
struct Example {
    store: Store,
    sides: [ObjectId; 2],
    subject: Subject,
    options: MergeOptions,
    git: Option<String>,
}

impl Example {
    fn new(base: &str, ours: &str, theirs: &str) -> Self {
        Self::with_bases("", &[base], [ours, theirs])
    }

    fn with_bases(root: &str, bases: &[&str], sides: [&str; 2]) -> Self {
        let store = Store::in_memory(HashKind::Sha1);
        let commit = |tree: &str, parents: &[ObjectId], time, name: &str| {
            let (tree, parents) = (outcome(&store, tree).tree, parents.into());
            store.write_commit(&Commit { tree, parents, time, message: name.into() }).unwrap()
        };
        let root = commit(root, &[], 1, "root");
        let bases = Vec::from_iter(bases.iter().map(|base| commit(base, &[root], 2, "base")));
        let sides = [commit(sides[0], &bases, 3, "ours"), commit(sides[1], &bases, 3, "theirs")];
        Self { store, sides, subject: Subject::GIT, options: MergeOptions::default(), git: None }
    }

    fn by_syntax(self) -> Self {
        Self { subject: Subject { unit: Unit::Syntax, ..self.subject }, ..self }
    }

    fn under(mut self, key: &str, value: &str) -> Self {
        self.options.set(key, value).unwrap();
        self
    }

    fn judge(&self, result: &Outcome) -> Verdict {
        let (store, [ours, theirs]) = (&self.store, self.sides);
        let (ancestry, labels) =
            (&Ancestry::of(store, ours, theirs).unwrap(), &["ours".into(), "theirs".into()]);
        let trees = store.trees_of(self.sides).unwrap();
        let merge = Merge { store, ancestry, trees, labels, options: self.options, task: None };
        let git = self.git.as_ref().map(|git| merge.reference(outcome(store, git), &[]).unwrap());
        merge.judge(result, git.as_ref(), None, self.subject).unwrap()
    }

    #[track_caller]
    fn allows(self, result: &str, allowances: &str) -> Self {
        assert_allowed(&self.judge(&outcome(&self.store, result)), allowances);
        self
    }

    #[track_caller]
    fn refuses(self, result: &str, reason: &str) -> Self {
        assert_wrong(&self.judge(&outcome(&self.store, result)), reason);
        self
    }
}

fn outcome(store: &Store, tree: &str) -> Outcome {
    let mut outcome = Outcome::clean(store.empty_tree());
    let mut files = mergeproof_core::Files::new();
    for (name, text) in tree.split(' ').filter_map(|file| file.split_once('=')) {
        let (path, mode) = (
            name.trim_end_matches(['*', '!']),
            if name.contains('*') { Mode::Executable } else { Mode::File },
        );
        files.insert(path.into(), entry(store, mode, text));
        outcome.conflicts.extend(name.contains('!').then(|| (path.into(), Vec::new())));
    }
    Outcome { tree: store.write_tree(&files).unwrap(), ..outcome }
}

/// `_` is a space.
fn entry(store: &Store, mode: Mode, text: &str) -> Entry {
    store.write_entry(mode, text.replace(',', "\n").replace('_', " ").as_bytes()).unwrap()
}

#[track_caller]
fn assert_allowed(verdict: &Verdict, allowances: &str) {
    assert!(!verdict.class.is_failure(), "{:?}", verdict.reasons);
    assert_eq!(
        Vec::from_iter(verdict.allowances().iter().map(ToString::to_string)).join(" "),
        allowances
    );
}

#[track_caller]
fn assert_wrong(verdict: &Verdict, reason: &str) {
    assert_eq!(
        (verdict.class, Reason::join(&verdict.reasons, " ")),
        (Class::EngineWrong, reason.to_owned())
    );
}

#[test]
fn a_conflict_needs_no_allowance_and_answers_for_every_line() {
    Example::new("f=a,b,c,d,e,", "f*=A,b,c,d,e,", "f=Z,b,c,d,")
        .allows("f*!=<<<<<<<,A,=======,Z,>>>>>>>,b,c,d,", "")
        .refuses("f*!=<<<<<<<,A,=======,Z,>>>>>>>,b,d,", "lost_change:dropped_line:f")
        .refuses("f*!=<<<<<<<,A,=======,Z,>>>>>>>,b,c,d,e,", "lost_change:resurrected_line:f")
        .refuses("f*!=<<<<<<<,A,Z,>>>>>>>,b,c,d,", "broken_conflict:malformed_markers:f")
        .refuses("f!=<<<<<<<,A,=======,Z,>>>>>>>,b,c,d,", "lost_mode_change:executable:f");
}

#[test]
fn just_ours_hides_a_deletion_and_latin_1_is_text() {
    Example::new("f=a,b,", "f=A,b,", "f=b,").refuses("f!=A,b,", "broken_conflict:lost_content:f");
    let example = Example::new("f=a,", "f=A,", "f=Z,");
    let latin = |text: &[u8]| {
        let files = [("f".into(), example.store.write_entry(Mode::File, text).unwrap())];
        example.store.write_tree(&files.into()).unwrap()
    };
    let parents = example.store.commit(example.sides[0]).unwrap().parents;
    let ours = Commit { tree: latin(b"\xE9\n"), parents, time: 3, message: "ours".into() };
    let result = Outcome::new(ours.tree, [("f".into(), Vec::new())].into());
    let sides = [example.store.write_commit(&ours).unwrap(), example.sides[1]];
    assert_wrong(&Example { sides, ..example }.judge(&result), "broken_conflict:lost_content:f");
}

#[test]
fn a_conflict_may_displace_a_directory() {
    Example::new("", "d=a,", "d/f=b,").allows("d!=a, d~theirs/f=b,", "").refuses(
        "d!=a, e~theirs/f=b,",
        "lost_change:added_file:d/f fabricated_content:file:e~theirs/f",
    );
}

#[test]
fn other_alignment() {
    Example::new("f=a,x,x,x,x,x,b,", "f=a,x,x,x,x,b,", "f=a,x,x,x,x,b,c,")
        .allows("f=a,x,x,x,b,c,", "other_alignment:f")
        .refuses("f=a,x,x,b,c,", "lost_change:dropped_line:f");
}

#[test]
fn touching_edits() {
    Example::new("f=a,b,", "f=A,b,", "f=a,B,").allows("f=A,B,", "touching_edits:f");
    Example::new("f=a,b,", "f=A,b,", "f=Z,b,")
        .refuses("f=A,Z,b,", "fabricated_content:both_rewrites:f");
}

#[test]
fn union() {
    let tree = |text| format!(".gitattributes=f_merge=union, f={text}");
    Example::new(&tree("a,b,c,"), &tree("A,b,c,"), &tree("Z,b,c,"))
        .allows(&tree("A,Z,b,c,"), "union:f")
        .refuses(&tree("A,Z,c,b,"), "fabricated_content:reordered_lines:f");
}

#[test]
fn repetitive_as_git() {
    let example =
        || Example::new("f=x,},},y,y,},},y,x,y,", "f=x,},},y,y,},},y,N,y,", "f=y,x,},},x,y,");
    let gits = "f!=y,<<<<<<<,N,=======,x,},},x,>>>>>>>,y,";
    Example { git: Some(gits.into()), ..example() }.allows(gits, "repetitive_as_git:f");
    example().refuses(gits, "lost_change:dropped_line:f");
    let lossy = "f!=y,<<<<<<<,=======,x,},},x,>>>>>>>,y,";
    Example { git: Some(lossy.into()), ..example() }.refuses(lossy, "lost_change:dropped_line:f");
}

#[test]
fn laid_out_anew() {
    Example::new("f=a_b,", "f=A_b,", "f=a_B,")
        .by_syntax()
        .allows("f=A,B,", "laid_out_anew:f")
        .refuses("f=B,A,", "fabricated_content:misplaced:f")
        .refuses("f=A,", "lost_change:dropped_line:f");
    Example::new("f=a,b,", "f=A,b,", "f=a,")
        .by_syntax()
        .refuses("f!=A,b,", "broken_conflict:lost_content:f");
}

#[test]
fn merged_by_syntax() {
    Example::new("f.yml=a:_1,b:_2,", "f.yml=a:_3,b:_2,", "f.yml=a:_1,b:_4,")
        .by_syntax()
        .allows("f.yml=b:_4,a:_3,", "merged_by_syntax:f.yml")
        .refuses("f.yml=a:_4,b:_3,", "fabricated_content:misplaced:f.yml");
}

#[test]
fn both_in_one_side() {
    Example::new("f=a,b,", "f=a,B,", "f=a,new,B,")
        .by_syntax()
        .allows("f=a,new,B,", "both_in_one_side:f")
        .refuses("f=a,B,", "lost_change:silent_pick:f");
    Example::new("f=m,a,b,c,", "f=a,b,C,m,", "f=a,b,new,C,m,")
        .by_syntax()
        .allows("f=a,b,new,C,m,", "both_in_one_side:f")
        .refuses("f=a,b,C,m,", "lost_change:silent_pick:f");
    Example::new("f=a,b,", "f=a,", "f=a,B,")
        .by_syntax()
        .refuses("f=a,B,", "lost_change:silent_pick:f");
}

#[test]
fn own_notation() {
    Example::new("f.yml=-_a,", "f.yml=-_A,", "f.yml=-_Z,")
        .by_syntax()
        .allows("f.yml!=-_'<<<<<<<_x',-_A,-_'=======',-_Z,-_'>>>>>>>_y',", "own_notation:f.yml")
        .refuses(
            "f.yml!=-_'<<<<<<<_x',-_A,-_'=======',-_'>>>>>>>_y',",
            "broken_conflict:lost_content:f.yml",
        );
}

#[test]
fn renormalized() {
    let example = |rule: &str| {
        let tree = move |text| format!(".gitattributes=f_{rule}, f={text}");
        Example::new(&tree("a\r,b\r,"), &tree("a,b,"), &tree("a\r,B\r,"))
    };
    let merged = ".gitattributes=f_text, f=a,B,";
    example("text").under("merge.renormalize", "true").allows(merged, "renormalized:f");
    example("text").refuses(merged, "fabricated_content:line_ends:f");
    example("-text")
        .under("merge.renormalize", "true")
        .refuses(".gitattributes=f_-text, f=a,B,", "fabricated_content:line_ends:f");
}

#[test]
fn whitespace_ignored() {
    let example =
        |ignored| Example::new("f=a,b,", "f=_a,b,", "f=A,b,").under("merge.whitespace", ignored);
    example("ignore-all-space").allows("f=A,b,", "whitespace_ignored:f");
    example("ignore-space-at-eol").refuses("f=A,b,", "lost_change:silent_pick:f");
}

#[test]
fn favored() {
    Example::new("f=a,b,c,", "f=A,b,c,", "f=Z,b,C,")
        .under("merge.favor", "ours")
        .allows("f=A,b,C,", "favored:f")
        .refuses("f=A,b,c,", "lost_change:silent_pick:f")
        .refuses("f=Z,b,C,", "lost_change:silent_pick:f");
}

#[test]
fn only_an_engine_that_reads_attributes_must_not_blend_a_file_that_forbids_it() {
    let tree = |text| format!(".gitattributes=f_-merge, f={text}");
    let example = || Example::new(&tree("a,b,c,"), &tree("A,b,c,"), &tree("a,b,C,"));
    example().refuses(&tree("A,b,C,"), "fabricated_content:unmergeable:f");
    Example { subject: Subject { reads_attributes: false, ..Subject::GIT }, ..example() }
        .allows(&tree("A,b,C,"), "");
}

#[test]
fn added_modes_differ() {
    Example::new("", "f*=a,", "f=a,")
        .allows("f*=a,", "added_modes_differ:f")
        .refuses("f=a,", "lost_mode_change:executable:f");
}

#[test]
fn one_opaque_side() {
    Example::new("f=\0a", "f=\0A", "f=\0Z")
        .allows("f!=\0A", "one_opaque_side:f")
        .refuses("f=\0A", "lost_change:silent_pick:f");
}

#[test]
fn theirs_first() {
    Example::new("f=a,", "f=A,", "f=Z,")
        .allows("f!=<<<<<<<,Z,=======,A,>>>>>>>,", "theirs_first:f")
        .refuses("f!=<<<<<<<_ours,Z,=======,A,>>>>>>>_theirs,", "broken_conflict:altered_side:f");
}

#[test]
fn kept_as_stages() {
    let example = Example::new("f=a,", "f=A,", "f=Z,");
    let [base, ours, theirs] =
        ["a,", "A,", "Z,"].map(|text| Some(entry(&example.store, Mode::File, text)));
    let judge = |shown, theirs| {
        let stages = [("f".into(), Stages { base, ours, theirs })].into();
        example.judge(&Outcome { stages, ..outcome(&example.store, shown) })
    };
    assert_allowed(&judge("f!=A,", theirs), "kept_as_stages:f");
    assert_wrong(&judge("f!=", theirs), "broken_conflict:lost_content:f");
    assert_wrong(&judge("f!=A,", None), "broken_conflict:lost_stage:f");
    assert_wrong(&judge("f!=<<<<<<<,A,=======,>>>>>>>,", theirs), "broken_conflict:lost_content:f");
}

#[test]
fn conflict_not_shown() {
    let example = Example::new("f=a, g=b,", "f=A, g=b,", "f=Z, g=B,");
    let judge = |tree| {
        example.judge(&Outcome { view: ConflictView::Unavailable, ..outcome(&example.store, tree) })
    };
    assert_allowed(&judge("f!=A, g=B,"), "conflict_not_shown:f");
    assert_eq!(judge("f!=A, g=B,").laws.conflicts_keep_content, None);
    assert_wrong(&judge("f!=A, g=b,"), "lost_change:edit:g");
}

#[test]
fn waits_for_conflict() {
    Example::new("d/f=a, e/f=b,", "d=file,", "d/f=a, d/g=new, e/f=b,")
        .allows("d!=file, d/f=a, d/g=new,", "waits_for_conflict:d/f left_behind:d/g")
        .refuses("d!=file, d/g=new, e/f=b,", "lost_change:deletion:e/f");
}

#[test]
fn rename_not_followed() {
    Example::new("f=a,b,c,", "g=a,b,c,", "").allows("g=a,b,c,", "rename_not_followed:g");
    Example::new("f=a,b,c,", "g=a,b,c,", "f=a,b,C,").refuses("g=a,b,c,", "lost_change:edit:g");
}

#[test]
fn faint_rename() {
    let [base, theirs] = ["f=a,b,c,d,e,f,", "f=a,b,c,d,e,F,"];
    Example::new(base, "g=1,2,3,4,e,f,", theirs).allows("g=1,2,3,4,e,F,", "faint_rename:g");
    Example::new(base, "g=1,2,3,4,5,f,", theirs)
        .refuses("g=1,2,3,4,5,F,", "lost_change:edit:f lost_change:dropped_line:g");
}

#[test]
fn carried_along_and_left_behind() {
    Example::new("d/f=a,", "e/f=a,", "d/f=a, d/g=new,")
        .allows("e/f=a, e/g=new,", "carried_along:e/g")
        .allows("e/f=a, d/g=new,", "left_behind:d/g")
        .refuses("e/f=a,", "lost_change:added_file:d/g")
        .refuses("e/f=a, d/g=new, e/g=new,", "fabricated_content:file:e/g");
}

#[test]
fn what_git_confirms_and_only_a_hidden_base_could_explain_is_undecided() {
    let example =
        || Example::with_bases("f=a,b,c,", &["f=L,b,c,", "f=R,b,c,"], ["f=L,b,c,", "f=R,b,c,"]);
    let lossy = "f!=<<<<<<<,L,=======,R,>>>>>>>,b,";
    let confirmed = Example { git: Some(lossy.into()), ..example() };
    let verdict = confirmed.judge(&outcome(&confirmed.store, lossy));
    assert_eq!(verdict.reasons, [Reason::ReadingUndecided("f".into())]);
    example().refuses(lossy, "lost_change:dropped_line:f");
}

#[test]
fn disputed_base() {
    let example = |sides| Example::with_bases("f=a,b,c,", &["f=L,b,c,", ""], sides);
    example(["f=L,b,c,", "f=L,b,C,"]).allows("f=L,b,C,", "disputed_base:f");
    example(["f=L,b,c,", ""]).refuses("", "lost_change:resolution:f");
    example(["f=a,b,c,", "f=L,b,c,"]).refuses("f=L,b,c,", "lost_change:resolution:f");
}
