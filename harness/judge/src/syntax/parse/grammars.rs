//! What the judge knows of each programming language, beyond its tree-sitter grammar.

use tree_sitter::Language;

use crate::syntax::node::Role;

pub struct Grammar {
    endings: &'static str,
    pub language: fn() -> Language,
    pub separator: Separator,
    /// The kinds of node that a formatter may sort.
    imports: &'static str,
    /// The kinds of node whose order does not matter, wherever they stand.
    declarations: &'static str,
    /// The kinds of node whose children's order does not.
    sets: &'static str,
}

/// What ends a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Separator {
    Semicolon,
    /// A semicolon is optional.
    Line,
    /// The same, and blocks are indented.
    Indentation,
}

impl Grammar {
    pub fn role(&self, kind: &str, parent: &str) -> Role {
        if lists(self.imports, kind) {
            Role::Sortable
        } else if lists(self.declarations, kind) || lists(self.sets, parent) {
            Role::Loose
        } else {
            Role::Fixed
        }
    }
}

pub fn for_ending(ending: &[u8]) -> Option<&'static Grammar> {
    GRAMMARS.iter().find(|it| str::from_utf8(ending).is_ok_and(|name| lists(it.endings, name)))
}

fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

const JAVASCRIPT: Grammar = Grammar {
    endings: "js jsx mjs cjs",
    language: || tree_sitter_javascript::LANGUAGE.into(),
    separator: Separator::Line,
    imports: "import_statement",
    declarations: "export_statement function_declaration class_declaration \
        interface_declaration type_alias_declaration enum_declaration jsx_attribute",
    sets: "object object_pattern class_body named_imports export_clause interface_body \
        object_type enum_body",
};

static GRAMMARS: [Grammar; 8] = [
    Grammar {
        endings: "rs",
        language: || tree_sitter_rust::LANGUAGE.into(),
        separator: Separator::Semicolon,
        imports: "use_declaration",
        declarations: "function_item",
        sets: "source_file declaration_list use_list field_declaration_list enum_variant_list \
            field_initializer_list trait_bounds where_clause",
    },
    Grammar {
        endings: "py pyi",
        language: || tree_sitter_python::LANGUAGE.into(),
        separator: Separator::Indentation,
        imports: "import_statement import_from_statement",
        declarations: "function_definition class_definition \
            decorated_definition keyword_argument pair",
        sets: "import_from_statement set",
    },
    JAVASCRIPT,
    Grammar {
        endings: "ts mts cts",
        language: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        ..JAVASCRIPT
    },
    Grammar {
        endings: "tsx",
        language: || tree_sitter_typescript::LANGUAGE_TSX.into(),
        ..JAVASCRIPT
    },
    Grammar {
        endings: "java",
        language: || tree_sitter_java::LANGUAGE.into(),
        separator: Separator::Semicolon,
        imports: "import_declaration",
        declarations: "marker_annotation annotation",
        sets: "program class_body interface_body enum_body_declarations throws type_list \
            annotation_argument_list",
    },
    Grammar {
        endings: "go",
        language: || tree_sitter_go::LANGUAGE.into(),
        separator: Separator::Line,
        imports: "import_spec",
        declarations: "keyed_element",
        sets: "source_file import_spec_list field_declaration_list interface_type",
    },
    Grammar {
        endings: "c h",
        language: || tree_sitter_c::LANGUAGE.into(),
        separator: Separator::Semicolon,
        imports: "",
        declarations: "function_definition preproc_include preproc_def",
        sets: "translation_unit field_declaration_list enumerator_list",
    },
];
