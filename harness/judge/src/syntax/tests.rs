use super::*;

/// A merge of one file. In a text, `|` ends a line.
struct Example([&'static str; 4]);

impl Example {
    fn ruling(&self, result: &str) -> Ruling {
        let [path, base, ours, theirs] = self.0;
        let [base, ours, theirs, result] =
            [base, ours, theirs, result].map(|text| text.replace('|', "\n").into_bytes());
        let texts = &Texts { base: &base, sides: [&ours, &theirs], result: &result };
        match result.contains(&b'<') {
            true => check_conflicted(path.as_bytes(), texts, &["A".into(), "B".into()]).unwrap(),
            false => check_clean(path.as_bytes(), texts),
        }
    }

    #[track_caller]
    fn allows(self, result: &str) -> Self {
        let ruling = self.ruling(result);
        assert!(matches!(ruling, Ruling::Holds(_)), "{}: {ruling:?}", self.0[0]);
        self
    }

    #[track_caller]
    fn refuses(self, result: &str, flaw: Flaw) -> Self {
        assert_eq!(self.ruling(result), flaw.into(), "{}", self.0[0]);
        self
    }
}

#[test]
fn a_value_stays_with_its_key() {
    Example(["f.json", r#"{"port":1,"uid":2}"#, r#"{"port":80,"uid":2}"#, r#"{"port":1,"uid":0}"#])
        .allows(r#"{|"uid": 0,|"port": 80|}"#)
        .refuses(r#"{"port":0,"uid":80}"#, Flaw::Misplaced)
        .refuses(r#""port":80,"uid":0"#, Flaw::SyntaxBroken);
    Example(["f.txt", "port=1, uid=2|", "port=80, uid=2|", "port=1, uid=0|"])
        .allows("port = 80,|uid = 0|")
        .refuses("port=0, uid=80|", Flaw::Misplaced)
        .refuses("uid=0, port=80|", Flaw::Misplaced);
}

#[test]
fn an_entry_stays_in_its_list() {
    Example([
        "f.yaml",
        "allow: [a]|deny: [b]|",
        "allow: [a, c]|deny: [b]|",
        "allow: [a]|deny: [b, d]|",
    ])
    .allows("deny:|- b|- d|allow:|- a|- c|")
    .refuses("allow: [a, c, d]|deny: [b]|", Flaw::Misplaced)
    .refuses("allow: [c, a]|deny: [b, d]|", Flaw::Misplaced);
}

#[test]
fn a_key_that_both_sides_add_is_there_once() {
    Example(["f.yml", "a: 1|b: 2|", "k: 0|a: 1|b: 2|", "a: 1|b: 2|k: 0|"])
        .allows("a: 1|k: 0|b: 2|")
        .refuses("k: 0|a: 1|b: 2|k: 0|", Flaw::KeyDoubled("k".into()));
    Example(["f.toml", "a = 1|", "k = 0|a = 1|", "a = 1|k = 9|"])
        .refuses("k = 0|a = 1|", Flaw::SilentPick(Side::Theirs));
}

#[test]
fn an_entry_that_the_inputs_repeat_may_be_kept_once() {
    Example([
        "f.json",
        r#"{"k":0,"a":1,"k":0}"#,
        r#"{"k":0,"a":2,"k":0}"#,
        r#"{"k":0,"a":1,"k":0,"b":3}"#,
    ])
    .allows(r#"{"k":0,"a":2,"b":3}"#)
    .allows(r#"{"k":0,"a":2,"k":0,"b":3}"#)
    .refuses(r#"{"k":0,"a":2,"b":3,"k":9}"#, Flaw::KeyDoubled("k".into()));
    let rivals = Example(["f.yml", "k: 0|a: 1|k: 9|", "k: 0|a: 2|k: 9|", "k: 0|a: 1|k: 9|b: 3|"]);
    assert!(rivals.ruling("k: 0|a: 2|b: 3|").is_broken());
}

#[test]
fn go_lists_its_modules_in_any_order_and_each_once() {
    Example(["go.mod", "a.io v1|b.io v1|", "a.io v2|b.io v1|", "a.io v1|b.io v3|"])
        .allows("b.io v3|a.io v2|");
    Example(["go.sum", "a.io v1 h|", "a.io v2 i|", "a.io v3 j|"]).allows("a.io v2 i|a.io v3 j|");
    let bumped_twice = Example(["go.mod", "a.io v1|", "a.io v2|", "a.io v3|"]);
    assert!(bumped_twice.ruling("a.io v2|a.io v3|").is_broken());
}

#[test]
fn a_value_follows_its_key_into_another_map() {
    Example(["f.yml", "s: [2]|", "s: [7]|", "w:|  s: [2, 9]|"]).allows("w:|  s: [7, 9]|");
}

#[test]
fn a_large_number_keeps_its_digits() {
    let ours = r#"{"a":1,"n":9007199254740993}"#;
    let example = Example(["f.json", r#"{"a":1}"#, ours, r#"{"a":2}"#]);
    assert!(example.ruling(r#"{"a":2,"n":9007199254740992}"#).is_broken());
    example.allows(r#"{"a":2,"n":9007199254740993}"#);
}

#[test]
fn indentation_counts_in_a_file_of_lines_that_does_not_parse() {
    Example(["Makefile", "a: b|\tc d|", "a: B|\tc d|", "a: b|\tc D|"])
        .allows("a:  B|\tc D|")
        .refuses("a: B|c D|", Flaw::LineDropped("\t".into()));
}

#[test]
fn a_conflict_may_be_narrower_than_a_line_and_answers_for_the_rest() {
    Example(["f.json", "[1,2,3]|", "[7,2,3]|", "[8,2,9]|"])
        .allows("[|<<<<<<<|7|=======|8|>>>>>>>|,2,9]|")
        .refuses("[|<<<<<<<|7|=======|8|>>>>>>>|,2,3]|", Flaw::ConflictLosesContent(Side::Theirs))
        .refuses("[|<<<<<<<|7|=======|8|>>>>>>>|,9]|", Flaw::LineDropped(",".into()));
}

#[cfg(feature = "syntax")]
mod code {
    use super::*;

    #[test]
    fn each_language_merges_within_a_line_and_must_parse() {
        for (path, frame) in [
            ("f.rs", "fn f() { g(@); }|"),
            ("f.py", "def f():|    g(@)|"),
            ("f.js", "function f() { g(@) }|"),
            ("f.ts", "function f(): void { g(@) }|"),
            ("f.tsx", "function f(): void { g(@) }|"),
            ("f.java", "class C { void f() { g(@); } }|"),
            ("f.go", "package p|func f() { g(@) }|"),
            ("f.c", "void f(void) { g(@); }|"),
        ] {
            let with = |arguments| &*frame.replace('@', arguments).leak();
            let example = Example([path, with("a, b"), with("x, b"), with("a, y")]);
            assert_eq!(example.ruling(with("x,|y")), Ruling::by(Rule::MergedBySyntax), "{path}");
            example
                .refuses(with("y, x"), Flaw::Misplaced)
                .refuses(with("x, (y"), Flaw::SyntaxBroken);
        }
    }

    #[test]
    fn a_statement_stays_in_its_block() {
        Example([
            "f.py",
            "if a:|    b()|c()|",
            "if a:|    b()|    d()|c()|",
            "if a:|    b(1)|c()|",
        ])
        .allows("if a:|  b(1)|  d()|c()|")
        .refuses("if a:|    b(1)|d()|c()|", Flaw::Misplaced)
        .refuses("if a:|b(1)|d()|c()|", Flaw::SyntaxBroken);
    }

    #[test]
    fn a_parenthesis_stays_where_it_was() {
        Example(["f.c", "int x = (a + b) * c;|", "int x = (A + b) * c;|", "int x = (a + b) * C;|"])
            .allows("int x = (A + b) * C;|")
            .refuses("int x = (A + b * C);|", Flaw::Misplaced);
    }

    #[test]
    fn a_comment_may_stand_above_or_below_a_decorator() {
        Example([
            "f.ts",
            "class C {|f() {}|g() {}|}|",
            "class C {|g() {}|// note|f() {}|}|",
            "class C {|@d|f() {}|g() {}|}|",
        ])
        .allows("class C {|g() {}|// note|@d|f() {}|}|")
        .allows("class C {|g() {}|@d|// note|f() {}|}|")
        .refuses("class C {|@d|g() {}|// note|f() {}|}|", Flaw::Misplaced);
    }

    #[test]
    fn imports_may_be_sorted_and_unified() {
        Example(["f.rs", "use m;|", "use m;|use b;|use z;|", "use z;|use m;|use a;|"])
            .allows("use a;|use b;|use m;|use z;|")
            .refuses("use a;|use m;|use z;|", Flaw::LineDropped("b".into()));
    }

    #[test]
    fn an_import_that_both_sides_add_may_be_sorted_too() {
        Example([
            "f.rs",
            "use a;|use m;|",
            "use a;|use m;|use b;|",
            "use a;|use m;|use b;|use z;|",
        ])
        .allows("use a;|use b;|use m;|use z;|");
    }

    #[test]
    fn only_imports_may_lose_the_order_that_a_side_gave_them() {
        Example([
            "f.py",
            "import a|import b|f()|",
            "import b|import a|f()|",
            "import a|import b|g()|",
        ])
        .allows("import a|import b|g()|")
        .refuses("import a|g()|import b|", Flaw::DeclarationsReordered);
        Example(["f.c", "enum e { a, b };|", "enum e { b, a };|", "enum e { a, b, c };|"])
            .refuses("enum e { a, b, c };|", Flaw::DeclarationsReordered);
    }

    #[test]
    fn a_union_of_types_is_a_set() {
        let texts = ["type T = | a | b", "type T = | a | x | b", "type T = | a | y | b | a"];
        let [base, ours, theirs] = texts.map(str::as_bytes);
        let holds = |result: &str| {
            let texts = Texts { base, sides: [ours, theirs], result: result.as_bytes() };
            !check_clean(b"f.ts", &texts).is_broken()
        };
        assert!(holds("type T = a | y | x | b") && !holds("type T = a | x | b"));
    }

    #[test]
    fn an_insertion_follows_the_lines_around_it() {
        Example([
            "f.py",
            "def f():|  a()|  b()|  c()|  d()|  e()|",
            "def f():|  c()|  d()|  e()|  if x:|    a()|    b()|",
            "def f():|  a()|  n()|  b()|  c()|  d()|  e()|",
        ])
        .allows("def f():|  c()|  d()|  e()|  if x:|    a()|    n()|    b()|")
        .refuses("def f():|  c()|  d()|  n()|  e()|  if x:|    a()|    b()|", Flaw::Misplaced);
    }

    #[test]
    fn an_edit_of_every_copy_follows_the_one_that_moved() {
        Example(["f.js", "f(k(c))|g(k(c))|", "f(k(d))|g(k(d))|", "f(k(c))|v = k(c)|g(v)|"])
            .allows("f(k(d))|v = k(d)|g(v)|")
            .refuses("f(k(d))|v = k(c)|g(v)|", Flaw::LineDropped("d".into()));
    }

    #[test]
    fn a_conflict_does_not_excuse_what_lies_around_it() {
        let example = Example([
            "f.py",
            "if a:|  f(1, 2)|g(3)|",
            "if a:|  f(7, 2)|g(4)|",
            "if a:|  f(1, 8)|g(5)|",
        ]);
        let with = |lines| format!("if a:|{lines}|<<<<<<<|g(4)|=======|g(5)|>>>>>>>|");
        assert!(!matches!(example.ruling(&with("f(7, 8)")), Ruling::Holds(_)));
        example
            .allows(&with("  f(7, 8)"))
            .refuses(&with("  f(1, 2)|  f(7, 8)"), Flaw::LineResurrected("  f(1, 2)".into()));
    }

    #[test]
    fn an_edit_follows_its_function() {
        Example([
            "f.rs",
            "fn a() { 1 }|fn b() { 2 }|",
            "fn b() { 2 }|fn a() { 1 }|",
            "fn a() { 1 + x }|fn b() { 2 }|",
        ])
        .allows("fn b() { 2 }|fn a() { 1 + x }|")
        .refuses("fn b() { 2 + x }|fn a() { 1 }|", Flaw::Misplaced);
    }
}
