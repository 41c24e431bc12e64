//! Shell that repeats a merge without mergeproof. The other files here are whole programs that
//! recipes print; they are not modules.

/// Builds and runs `program` against one crate. It prints its result, if any, as `tree: ID`.
pub fn cargo_run(dependency: &str, program: &str) -> String {
    format!(
        "mkdir -p merge/src
cat >merge/Cargo.toml <<'END'
[package]
name = \"merge\"
edition = \"2024\"

[dependencies]
{dependency}

[workspace]
END
cat >merge/src/main.rs <<'END'
{program}END
cargo run --quiet --manifest-path merge/Cargo.toml | tee merged
tree=$(sed -n 's/^tree: //p' merged)
[ -z \"$tree\" ] || git --no-pager --git-dir=repo.git diff ours \"$tree\"
"
    )
}

/// Merges in a clone, where Git finds our side's attributes. `git` is a command, as shell, and the
/// variable `strategy` may hold `-X` options.
pub fn merge_tree(git: &str) -> String {
    format!(
        "git clone --quiet --branch ours repo.git work
git -C repo.git config --get-regexp '^merge[.]' | while read -r key value; do git -C work config \"$key\" \"$value\"; done
{git} -C work merge-tree --write-tree --allow-unrelated-histories ${{strategy:-}} ours origin/theirs | tee merged
git --no-pager -C work diff ours \"$(head -n 1 merged)\"
"
    )
}
