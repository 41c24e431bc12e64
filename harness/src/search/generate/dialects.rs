//! How each language writes a generated [`Program`](super::program::Program).

/// In a form, `{N}` stands for a name, `{V}` for values and `{B}` for a body on lines of its
/// own. An empty form means that the language has no such thing.
pub struct Dialect {
    pub path: &'static str,
    /// Between the parts of a body, and between functions.
    pub separator: &'static str,
    /// With the imports as `{I}`, the fields as `{F}` and the functions as `{B}`.
    pub file: &'static str,
    pub import: &'static str,
    pub field: &'static str,
    pub comment: &'static str,
    pub decorator: &'static str,
    pub function: &'static str,
    pub parameter: &'static str,
    pub call: &'static str,
    pub condition: &'static str,
}

const JAVASCRIPT: Dialect = Dialect {
    path: "main.js",
    separator: "",
    file: "{I}\n\nconst record = {\n  {F}\n};\n\n{B}\n",
    import: "import {N} from \"./{N}.js\";",
    field: "{N}: {V},",
    comment: "// note {N}",
    decorator: "/** @{N} */",
    function: "function {N}({V}) {\n  {B}\n}",
    parameter: "{N}",
    call: "{N}({V});",
    condition: "if ({N}) {\n  {B}\n}",
};

/// In data, a function is a map, and a call is a key with a list.
const JSON: Dialect = Dialect {
    path: "main.json",
    separator: ",",
    file: "{\n  \"imports\": [\n    {I}\n  ],\n  {F},\n  {B}\n}\n",
    import: "\"{N}\"",
    field: "\"{N}\": {V}",
    comment: "",
    decorator: "",
    function: "\"{N}\": {\n  {B}\n}",
    call: "\"{N}\": [{V}]",
    condition: "\"{N}\": {\n  {B}\n}",
    ..JAVASCRIPT
};

pub static DIALECTS: [Dialect; 10] = [
    Dialect {
        path: "main.rs",
        file: "{I}\n\nstruct Record {\n    {F}\n}\n\n{B}\n",
        import: "use crate::{N};",
        field: "{N}: [u8; {V}],",
        decorator: "#[{N}]",
        function: "fn {N}({V}) {\n    {B}\n}",
        parameter: "{N}: u8",
        condition: "if {N} {\n    {B}\n}",
        ..JAVASCRIPT
    },
    Dialect {
        path: "main.py",
        file: "{I}\n\nclass Record:\n    {F}\n\n{B}\n",
        import: "import {N}",
        field: "{N} = {V}",
        comment: "# note {N}",
        decorator: "@{N}",
        function: "def {N}({V}):\n    {B}",
        call: "{N}({V})",
        condition: "if {N}:\n    {B}",
        ..JAVASCRIPT
    },
    JAVASCRIPT,
    Dialect {
        path: "main.ts",
        file: "{I}\n\nclass Record {\n  {F}\n\n  {B}\n}\n",
        field: "{N}: number = {V};",
        decorator: "@{N}",
        function: "{N}({V}): void {\n  {B}\n}",
        parameter: "{N}: number",
        ..JAVASCRIPT
    },
    Dialect {
        path: "Main.java",
        file: "{I}\n\nclass Main {\n    {F}\n\n    {B}\n}\n",
        import: "import app.{N};",
        field: "int {N} = {V};",
        decorator: "@{N}",
        function: "void {N}({V}) {\n    {B}\n}",
        parameter: "int {N}",
        condition: "if ({N}) {\n    {B}\n}",
        ..JAVASCRIPT
    },
    Dialect {
        path: "main.go",
        file: "package main\n\nimport (\n\t{I}\n)\n\ntype Record struct {\n\t{F}\n}\n\n{B}\n",
        import: "\"{N}\"",
        field: "{N} [{V}]int",
        decorator: "",
        function: "func {N}({V}) {\n\t{B}\n}",
        parameter: "{N} int",
        call: "{N}({V})",
        condition: "if {N} {\n\t{B}\n}",
        ..JAVASCRIPT
    },
    Dialect {
        path: "main.c",
        file: "{I}\n\nstruct record {\n  {F}\n};\n\n{B}\n",
        import: "#include \"{N}.h\"",
        field: "int {N}[{V}];",
        decorator: "__attribute__(({N}))",
        function: "void {N}({V}) {\n  {B}\n}",
        parameter: "int {N}",
        ..JAVASCRIPT
    },
    JSON,
    Dialect {
        path: "main.yaml",
        separator: "",
        file: "imports:\n  {I}\n{F}\n{B}\n",
        import: "- {N}",
        field: "{N}: {V}",
        comment: "# note {N}",
        function: "{N}:\n  {B}",
        call: "{N}: [{V}]",
        condition: "{N}:\n  {B}",
        ..JSON
    },
    Dialect {
        path: "main.toml",
        separator: "",
        file: "imports = [\n  {I}\n]\n{F}\n\n{B}\n",
        import: "\"{N}\",",
        field: "{N} = {V}",
        comment: "# note {N}",
        function: "[{N}]\n{B}",
        call: "{N} = [{V}]",
        condition: "",
        ..JSON
    },
];

/// Each `{X}` gives way to its text, whose further lines are indented as the first.
pub fn fill(form: &str, texts: &[(&str, &str)]) -> String {
    let line = |line: &str| {
        let new_line = format!("\n{}", &line[..line.len() - line.trim_start().len()]);
        texts.iter().fold(line.to_owned(), |line, (mark, text)| {
            line.replace(&format!("{{{mark}}}"), &text.replace('\n', &new_line))
        })
    };
    let filled = Vec::from_iter(form.split('\n').map(line)).join("\n");
    Vec::from_iter(filled.split('\n').map(str::trim_end)).join("\n")
}
