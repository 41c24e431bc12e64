//! Small programs and data files, and the edits that people make to them.

use super::dialects::{Dialect, fill};
use super::operations::Choice;

/// Names and values are numbers, so that each edit writes something new.
#[derive(Clone, Default)]
pub struct Program {
    imports: Vec<usize>,
    fields: Vec<[usize; 2]>,
    functions: Vec<Function>,
    last_number: usize,
}

#[derive(Clone, Default)]
struct Function {
    name: usize,
    comment: Option<usize>,
    decorators: Vec<usize>,
    parameters: Vec<usize>,
    body: Vec<Statement>,
}

#[derive(Clone, Default)]
struct Statement {
    name: usize,
    arguments: Vec<usize>,
    comment: Option<usize>,
    condition: Option<usize>,
}

/// The number of what both sides may add.
const SHARED: usize = 99;

impl Program {
    pub fn new(choice: &mut Choice) -> Self {
        let mut new = Self::default();
        new.imports = (0..1 + choice.below(3)).map(|_| new.number()).collect();
        new.fields = (0..1 + choice.below(3)).map(|_| [new.number(), new.number()]).collect();
        new.functions = (0..2 + choice.below(2)).map(|_| new.function(choice)).collect();
        new
    }

    /// The version of one side, which writes numbers that no other does.
    pub fn edited(&self, side: usize, choices: &[Choice]) -> Self {
        let mut edited = Self { last_number: 100 * side, ..self.clone() };
        choices.iter().for_each(|choice| edited.edit(&mut { *choice }));
        edited
    }

    fn edit(&mut self, choice: &mut Choice) {
        let (new, statement, added) =
            (self.number(), self.statement(choice), self.function(choice));
        let is_free =
            !self.imports.contains(&SHARED) && self.fields.iter().all(|it| it[0] != SHARED);
        let name = if is_free && choice.below(2) == 0 { SHARED } else { new };
        let at = choice.below(self.functions.len());
        let function = &mut self.functions[at];
        let line = choice.below(function.body.len());
        let call = &mut function.body[line];
        match choice.below(24) {
            0 | 1 => insert(&mut self.imports, name, choice),
            2 => _ = remove(&mut self.imports, choice),
            3 | 4 => insert(
                &mut self.fields,
                [name, if choice.below(2) == 0 { name } else { new }],
                choice,
            ),
            5 => _ = remove(&mut self.fields, choice),
            6 => pick(&mut self.fields, choice)[1] = new,
            7 => shift(&mut self.fields, choice),
            8 | 9 => insert(&mut self.functions, added, choice),
            10 => _ = remove(&mut self.functions, choice),
            11 | 12 => shift(&mut self.functions, choice),
            13 => function.name = new,
            14 => function.comment = Some(new),
            15 => insert(&mut function.decorators, new, choice),
            16 => insert(&mut function.parameters, new, choice),
            17 => insert(&mut function.body, statement, choice),
            18 => shift(&mut function.body, choice),
            19 => {
                // It goes, or goes to a function that may be another.
                let moved = remove(&mut function.body, choice).filter(|_| choice.below(2) == 0);
                moved.into_iter().for_each(|it| pick(&mut self.functions, choice).body.push(it));
            }
            20 => call.condition = call.condition.xor(Some(new)),
            21 => call.comment = call.comment.xor(Some(new)),
            22 => insert(&mut call.arguments, new, choice),
            _ => *pick(&mut call.arguments, choice) = new,
        }
    }

    fn number(&mut self) -> usize {
        self.last_number += 1;
        self.last_number
    }

    fn statement(&mut self, choice: &mut Choice) -> Statement {
        let arguments = (0..1 + choice.below(2)).map(|_| self.number()).collect();
        Statement { name: self.number(), arguments, ..Statement::default() }
    }

    fn function(&mut self, choice: &mut Choice) -> Function {
        Function {
            name: self.number(),
            comment: (choice.below(3) == 0).then(|| self.number()),
            decorators: (0..choice.below(4) / 3).map(|_| self.number()).collect(),
            parameters: (0..choice.below(3)).map(|_| self.number()).collect(),
            body: (0..1 + choice.below(3)).map(|_| self.statement(choice)).collect(),
        }
    }

    pub fn written_in(&self, dialect: &Dialect) -> String {
        let form = |form, letter: char, name: usize, values: &str, body: &str| {
            fill(form, &[("N", &format!("{letter}{name}")), ("V", values), ("B", body)])
        };
        let named = |text, letter, name: &usize| form(text, letter, *name, "", "");
        let joined =
            |parts: Vec<String>, gap: &str| parts.join(&format!("{}{gap}", dialect.separator));
        let below = |above: Vec<String>, own: String| {
            let lines = above.into_iter().filter(|line| !line.is_empty()).chain([own]);
            Vec::from_iter(lines).join("\n")
        };
        let comment = |it: &Option<usize>| {
            Vec::from_iter(it.iter().map(|it| named(dialect.comment, 'c', it)))
        };
        let statement = |it: &Statement| {
            let arguments = Vec::from_iter(it.arguments.iter().map(usize::to_string)).join(", ");
            let call =
                below(comment(&it.comment), form(dialect.call, 's', it.name, &arguments, ""));
            let condition = it.condition.filter(|_| !dialect.condition.is_empty());
            condition.map_or(call.clone(), |name| form(dialect.condition, 'w', name, "", &call))
        };
        let function = |it: &Function| {
            let mut above = comment(&it.comment);
            above.extend(it.decorators.iter().map(|it| named(dialect.decorator, 'd', it)));
            let parameters =
                Vec::from_iter(it.parameters.iter().map(|it| named(dialect.parameter, 'p', it)));
            let body = joined(it.body.iter().map(statement).collect(), "\n");
            below(above, form(dialect.function, 'f', it.name, &parameters.join(", "), &body))
        };
        let imports = self.imports.iter().map(|it| named(dialect.import, 'm', it));
        let fields = self
            .fields
            .iter()
            .map(|[name, value]| form(dialect.field, 'k', *name, &value.to_string(), ""));
        let [imports, fields] = [joined(imports.collect(), "\n"), joined(fields.collect(), "\n")];
        let functions = joined(self.functions.iter().map(function).collect(), "\n\n");
        fill(dialect.file, &[("I", &imports), ("F", &fields), ("B", &functions)])
    }
}

fn pick<'a, T>(list: &'a mut [T], choice: &mut Choice) -> &'a mut T {
    &mut list[choice.below(list.len())]
}

fn insert<T>(list: &mut Vec<T>, item: T, choice: &mut Choice) {
    list.insert(choice.below(list.len() + 1), item);
}

/// The last one stays, since not every language has an empty list.
fn remove<T>(list: &mut Vec<T>, choice: &mut Choice) -> Option<T> {
    (list.len() > 1).then(|| list.remove(choice.below(list.len())))
}

fn shift<T>(list: &mut Vec<T>, choice: &mut Choice) {
    if let Some(item) = remove(list, choice) {
        insert(list, item, choice);
    }
}
