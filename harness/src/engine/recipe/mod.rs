//! Shell that repeats a merge without mergeproof. The other files here are whole programs that
//! recipes print; they are not modules.

/// Builds and runs `program` against one crate.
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
cargo run --quiet --manifest-path merge/Cargo.toml
"
    )
}

/// Merges in a clone, where Git finds our side's attributes. `git` is a command, as shell.
pub fn merge_tree(git: &str) -> String {
    format!(
        "git clone --quiet --branch ours repo.git work
{git} -C work merge-tree --write-tree --allow-unrelated-histories ours origin/theirs | tee merged
git -C work ls-tree -r \"$(head -n 1 merged)\"
"
    )
}
