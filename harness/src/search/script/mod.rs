//! A history as a shell script that needs only Git and the engine, for a bug report.

mod sighting;

use mergeproof_core::{BString, Mode, Operation};
use mergeproof_engines::{Engine, git_arguments};

pub use self::sighting::checks;
use super::Sketch;
use super::sketch::{File, Tree};

const EXITS: &str = "It exits with 1 while the engine does that, with 0 once it does not, and with 2 if it cannot tell.";
const BY_GIT: &str = r#"
echo "== $(git --version)"
checkout by-git
(cd by-git && { git $command $strategy || echo "exit code $?"; } && git status --short && git --no-pager grep --untracked -I -e '' || :)
"#;
const BY_ENGINE: &str = r#"
try() {
  rm -rf work files index && ending=failed
  [ -z "$operation" ] || checkout work
  attempt
  [ -f files ] || [ -z "$operation" ] || { list_folder work >files && list_index work >index; }
  echo "ending: $ending" && touch files index && cat files
}
try
"#;

/// `checks` is shell that ends the script unless the engine's result is the wrong one.
pub fn shell_script(
    sketch: &Sketch,
    engine: &dyn Engine,
    about: &str,
    checks: Option<&str>,
) -> String {
    let comments =
        String::from_iter(about.lines().chain([EXITS]).map(|line| format!("# {line}\n")));
    let (_, tools) = include_str!("tools.sh").split_once('\n').expect("the linter's line is first");
    let in_checkout = engine.capabilities().needs_checkout.then_some(Operation::Merge);
    let operation = sketch.operation.or(in_checkout).map_or(String::new(), |it| it.to_string());
    let command = git_arguments(sketch.operation.unwrap_or_default()).join(" ");
    let strategy = sketch.options.strategy_options().join(" ");
    let label = printf_literal(engine.identity().label().as_bytes());
    let trial = match (engine.shell_recipe(), checks) {
        (Some(recipe), Some(checks)) => {
            format!("{recipe}{BY_ENGINE}\n{checks}finish 1 'The bug is still there.'\n")
        }
        (Some(recipe), None) => format!("{recipe}{BY_ENGINE}finish 2 'Compare the two results.'\n"),
        (None, _) => "finish 2 'Merge theirs into ours in repo.git with the engine.'\n".into(),
    };
    format!(
        "#!/bin/sh\n{comments}{tools}{}\
        operation='{operation}' command='{command}' strategy='{strategy}'\n{BY_GIT}\n\
        printf '== ' && printf -- {label} && echo\n{trial}",
        history(sketch)
    )
}

fn history(sketch: &Sketch) -> String {
    let (mut script, scenario) = (String::new(), sketch.to_scenario(String::new()));
    for (at, (commit, spec)) in sketch.commits.iter().zip(&scenario.commits).enumerate() {
        let parents: String = spec.parents.iter().map(|parent| format!(" -p {parent}")).collect();
        script += &listing(&commit.files);
        script += &format!("commit {} {}{parents}\n", spec.id, spec.timestamp(at));
    }
    for (tree, name) in sketch.unsaved.iter().zip(["staged", "on-disk"]) {
        script += &format!("{}commit {name} 1700000000\n", listing(tree));
    }
    script += "\nrepo branch ours A && repo branch theirs B\n";
    let renames = ("merge.directoryRenames".into(), sketch.options.directory_renames.to_string());
    let settings = [renames].into_iter().chain(sketch.options.config());
    script + &String::from_iter(settings.map(|(key, value)| format!("repo config {key} {value}\n")))
}

fn listing(files: &Tree) -> String {
    let line = |(path, file): (&BString, &File)| {
        let function = if file.mode == Mode::Gitlink { "entry" } else { "file" };
        let [path, content] = [path, &file.content[..]].map(printf_literal);
        format!("{function} {} {path} {content}\n", file.mode.octal())
    };
    format!("\n{}", String::from_iter(files.iter().map(line)))
}

/// A shell word that `printf` turns back into the bytes.
fn printf_literal(bytes: &[u8]) -> String {
    let escaped = bytes.iter().map(|&byte| match byte {
        b'\n' => "\\n".to_owned(),
        b' '..=b'~' if !b"'\\%".contains(&byte) => (byte as char).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("'{}'", escaped.collect::<String>())
}
