//! A cherry-pick over unsaved work on Git, beside a script that starts a process for each step.

use std::fs;
use std::process::Command;

use crate::measure::{Work, best_of};
use crate::report;

const CASES: usize = 200;

/// It builds the case, picks, and reads the checkout. It has no oracle and judges nothing.
const SCRIPT: &str = r#"
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@example.invalid GIT_COMMITTER_NAME=a GIT_COMMITTER_EMAIL=a@example.invalid
save() { git add --all && git commit --quiet --message "$1"; }
look() { git rev-parse HEAD theirs && git ls-files --stage && git hash-object plan notes draft; }
folder=$(mktemp -d) && cd "$folder" && git init --quiet --initial-branch ours
printf '%s\n2\n3\n4\n5\n' "$1" >plan && echo notes >notes && save O
git checkout --quiet -b theirs && printf 'B\n2\n3\n4\n5\n' >plan && save B
git checkout --quiet ours && printf "$2" >plan && save A
echo unsaved >notes && echo draft >draft
if git cherry-pick theirs; then look; else look && git cherry-pick --abort && look; fi
rm -rf "$folder"
"#;

pub fn measure(work: &Work) -> Result<(), String> {
    let (mut scenario, mut arguments) =
        (String::from("format = 1\nabout = \"Picks.\"\n"), String::new());
    for number in 0..CASES {
        let top = format!("{}-{number}", work.seed);
        // Every other one conflicts.
        let ours = if number % 2 == 0 {
            format!(r"{top}\n2\n3\n4\nA\n")
        } else {
            r"A\n2\n3\n4\n5\n".into()
        };
        scenario += &format!(
            r#"[[commit]]
id = "O{number}"
edits = [{{ write = "plan", text = "{top}\n2\n3\n4\n5\n" }}, {{ write = "notes", text = "notes\n" }}]
[[commit]]
id = "A{number}"
parents = ["O{number}"]
edits = [{{ write = "plan", text = "{ours}" }}]
[[commit]]
id = "B{number}"
parents = ["O{number}"]
edits = [{{ write = "plan", text = "B\n2\n3\n4\n5\n" }}]
[[merge]]
name = "{number}"
sides = ["A{number}", "B{number}"]
operation = "cherry-pick"
worktree = {{ unstaged = [{{ write = "notes", text = "unsaved\n" }}], untracked = [{{ write = "draft", text = "draft\n" }}] }}
"#
        );
        arguments += &format!("{top}\0{ours}\0");
    }
    let [file, list] = ["picks.toml", "arguments"].map(|name| work.folder.join(name));
    fs::write(file, scenario).and_then(|()| fs::write(&list, arguments)).unwrap();
    let mut script = Command::new("xargs");
    script.args(["-0", "-n2", "-P2", "sh", "-ec", SCRIPT, "sh"]).env("TMPDIR", work.folder);
    let baseline = best_of(3, || work.time(&mut script, Some(&list)));
    let ours = best_of(3, || work.mergeproof("run -j2 --engine git --scenarios picks.toml"));
    report("Git, 200 picks over unsaved work", ours, "one process per step", baseline);
    Ok(())
}
