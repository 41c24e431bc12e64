//! A history as a shell script that needs only Git and the engine, for a bug report.

use mergeproof_core::{BString, Mode, Operation};
use mergeproof_engines::{Engine, git_arguments};

use super::Sketch;
use super::sketch::{File, Tree};

const PREAMBLE: &str = r#"set -eu
unset $(git rev-parse --local-env-vars) GIT_NAMESPACE GIT_QUARANTINE_PATH
cd "$(mktemp -d)"
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
git init --quiet --bare repo.git
repo() { git -C repo.git -c user.name=mergeproof -c user.email=mergeproof@example.invalid "$@"; }
# entry MODE PATH ID and file MODE PATH CONTENT, with PATH and CONTENT as printf reads them.
entry() { printf "$1 $3\t$2\0" | repo update-index -z --index-info; }
file() { entry "$1" "$2" "$(printf -- "$3" | repo hash-object -w --stdin)"; }
# commit NAME TIME [-p PARENT]... takes the files listed since the last commit.
commit() {
  name=$1 when="$2 +0000" && shift 2
  id=$(export GIT_AUTHOR_DATE="$when" GIT_COMMITTER_DATE="$when" && repo commit-tree -m "$name" "$@" "$(repo write-tree)")
  repo branch "$name" "$id" && rm -f repo.git/index
}
"#;

pub fn shell_script(sketch: &Sketch, engine: &dyn Engine, about: &str) -> String {
    let comments = about.lines().map(|line| format!("# {line}\n"));
    let mut script = format!("#!/bin/sh\n{}{PREAMBLE}", comments.collect::<String>());
    let scenario = sketch.to_scenario(String::new());
    for (at, (commit, spec)) in sketch.commits.iter().zip(&scenario.commits).enumerate() {
        script += &listing(&commit.files);
        let parents: String = spec.parents.iter().map(|parent| format!(" -p {parent}")).collect();
        script += &format!("commit {} {}{parents}\n", spec.id, spec.timestamp(at));
    }
    let renames = sketch.options.directory_renames;
    let config = sketch.options.config().into_iter();
    let config =
        String::from_iter(config.map(|(key, value)| format!("repo config {key} {value}\n")));
    let strategy = sketch.options.strategy_options().join(" ");
    script += &format!(
        r#"repo branch ours A && repo branch theirs B
repo config merge.directoryRenames {renames}
{config}strategy='{strategy}'
"#
    );
    if let Some(operation) = sketch.operation {
        return script + &in_checkout(sketch, operation);
    }
    script += r#"
echo "== $(git --version)"
repo merge-tree --write-tree --allow-unrelated-histories --name-only $strategy ours theirs >merged && echo clean || tail -n +2 merged
tree=$(head -n 1 merged)
[ -z "$tree" ] || { repo ls-tree -r "$tree" && repo --no-pager grep -I -e '' "$tree" | cut -d : -f 2-; }
"#;
    let label = printf_literal(engine.identity().label().as_bytes());
    let recipe = engine
        .shell_recipe()
        .map(|recipe| format!("\nprintf '== ' && printf -- {label} && echo\n{recipe}"));
    script
        + &recipe.unwrap_or_else(|| {
            "\n# Now merge `theirs` into `ours` in repo.git with the engine.\npwd\n".into()
        })
}

fn listing(files: &Tree) -> String {
    let line = |(path, file): (&BString, &File)| {
        let function = if file.mode == Mode::Gitlink { "entry" } else { "file" };
        let [path, content] = [path, &file.content[..]].map(printf_literal);
        format!("{function} {} {path} {content}\n", file.mode.octal())
    };
    format!("\n{}", String::from_iter(files.iter().map(line)))
}

/// Makes the checkout twice: one for Git, and one for the engine.
fn in_checkout(sketch: &Sketch, operation: Operation) -> String {
    let layers = sketch.unsaved.iter().zip(["staged", "on-disk"]);
    let layers = String::from_iter(
        layers.map(|(tree, name)| format!("{}commit {name} 1700000000\n", listing(tree))),
    );
    let stash = match operation {
        Operation::StashPop => {
            "git checkout --quiet theirs^ && git read-tree -u --reset theirs && git stash --quiet && git checkout --quiet ours"
        }
        _ => ":",
    };
    let command = git_arguments(operation).join(" ");
    format!(
        r#"{layers}
checkout() (
  git clone --quiet --branch ours repo.git "$1" && cd "$1" && git branch --quiet --no-track theirs origin/theirs
  git config user.name operator && git config user.email operator@example.invalid
  git -C ../repo.git config --get-regexp '^merge[.]' | while read -r key value; do git config "$key" "$value"; done
  {stash}
  git read-tree -u --reset origin/on-disk && git read-tree --reset origin/staged
)
checkout by-git && checkout work

echo "== $(git --version)"
(cd by-git && {{ git {command} $strategy || echo "exit code $?"; }} && git status --short && git --no-pager grep --untracked -I -e '' || true)

# Now do the same in work with the engine.
echo "$PWD/work"
"#
    )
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
