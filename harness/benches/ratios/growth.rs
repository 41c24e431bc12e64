//! What ten times the size costs, in each dimension.

use mergeproof_engines::Capabilities;

use crate::inputs::Histories;
use crate::measure::{Cost, Work, best_of};

type AtSize = fn(&Work, usize) -> Cost;

pub fn measure(work: &Work) -> Result<(), String> {
    let dimensions: [(&str, usize, AtSize); 4] = [
        ("cases", 10_000, cases),
        ("files in a tree", 10_000, files),
        ("lines in a file", 100_000, lines),
        ("commits in a history", 10_000, commits),
    ];
    for (name, size, at_size) in dimensions {
        let [usual, larger] = [size, size * 10].map(|size| at_size(work, size));
        let factor = larger.seconds / usual.seconds;
        println!(
            "{name}: {size} take {usual}; ten times as many take {larger}, {factor:.1} times as long"
        );
    }
    Ok(())
}

fn cases(work: &Work, count: usize) -> Cost {
    Histories::generate(work, count / 2, Capabilities::default()).replay("gix")
}

/// One side renames a hundredth of the files, and the other edits one of those.
fn files(work: &Work, count: usize) -> Cost {
    let write = |n| format!(r#"{{ write = "d{}/f{n}", lines = 4 }}"#, n % 100);
    let base = (0..count).map(write).collect::<Vec<_>>().join(",");
    run(
        work,
        &base,
        "",
        r#"{ move = "d7", to = "moved" }"#,
        r#"{ change = "d7/f7", line = 1, text = "b" }"#,
    )
}

fn lines(work: &Work, count: usize) -> Cost {
    let change = |line: usize| format!(r#"{{ change = "f", line = {line}, text = "new {line}" }}"#);
    run(
        work,
        &format!(r#"{{ write = "f", lines = {count} }}"#),
        "",
        &change(count / 3),
        &change(count / 2),
    )
}

fn commits(work: &Work, count: usize) -> Cost {
    let parent = |n: usize| if n == 0 { "O".to_owned() } else { format!("{}", n - 1) };
    let commit = |n: usize| {
        let id = if n + 1 == count { "L".to_owned() } else { n.to_string() };
        format!(
            "[[commit]]\nid = \"{id}\"\nparents = [\"{}\"]\nedits = [{{ write = \"log\", text = \"{n}\" }}]\n",
            parent(n)
        )
    };
    let write = |name: &str| format!(r#"{{ write = "{name}", lines = 4 }}"#);
    run(work, &write("o"), &(0..count).map(commit).collect::<String>(), &write("a"), &write("b"))
}

/// `between` holds the commits from `O` up to A's parent, which is called `L`.
fn run(work: &Work, base: &str, between: &str, ours: &str, theirs: &str) -> Cost {
    let parent = if between.is_empty() { "O" } else { "L" };
    let scenario = format!(
        "format = 1\nabout = \"Large.\"\n[[commit]]\nid = \"O\"\nedits = [{base}]\n{between}\
         [[commit]]\nid = \"A\"\nparents = [\"{parent}\"]\nedits = [{ours}]\n\
         [[commit]]\nid = \"B\"\nparents = [\"O\"]\nedits = [{theirs}]\n\
         [[merge]]\nsides = [\"A\", \"B\"]\n"
    );
    std::fs::write(work.folder.join("large.toml"), scenario).unwrap();
    best_of(2, || work.mergeproof("run -j2 --scenarios large.toml"))
}
