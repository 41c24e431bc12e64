//! Shell that repeats a merge without mergeproof, as [`Engine::shell_recipe`](crate::Engine) asks.
//! The `.rs` files here are whole programs that recipes print; they are not modules.

/// Builds a program of these files against one crate. It gets `$operation`, or `abort`, writes the
/// file `ending`, and after a plain merge prints its index.
pub fn cargo_run(dependency: &str, files: &[(&str, &str)]) -> String {
    let files =
        files.iter().map(|(name, text)| format!("cat >merge/src/{name} <<'END'\n{text}END\n"));
    format!(
        r#"mkdir -p merge/src
cat >merge/Cargo.toml <<'END'
[package]
name = "merge"
edition = "2024"

[dependencies]
{dependency}

[workspace]
END
{}cargo build --quiet --manifest-path merge/Cargo.toml
program() {{ cargo run --quiet --manifest-path merge/Cargo.toml -- "$1"; }}
attempt() {{
  program "$operation" >index || return 0
  ending=$(cat ending)
  [ -n "$operation" ] || if [ -f tree ]; then list_tree "$(cat tree)"; else grep -a ' 0	' index || :; fi >files
}}
abort() {{ program abort; }}
"#,
        String::from_iter(files)
    )
}

/// `git` is a command, and `prepare` runs in a plain merge's checkout. Both are shell.
pub fn git(git: &str, prepare: &str) -> String {
    format!(
        "engine() {{ (cd work && {prepare} && {git} \"$@\"); }}\n{}",
        body(include_str!("git.sh"))
    )
}

/// `command` starts an adapter for the exec protocol.
pub fn exec(command: &str) -> String {
    format!("adapter() {{\n{command}\n}}\n{}", body(include_str!("exec.sh")))
}

pub fn jj(program: &str) -> String {
    format!("program={program}\n{}", body(include_str!("jj.sh")))
}

/// Without the first line, which is for the linter.
fn body(file: &str) -> &str {
    file.split_once('\n').map_or(file, |(_, body)| body)
}
