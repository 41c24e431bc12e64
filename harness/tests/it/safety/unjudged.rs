//! Success needs a result.

use super::{Desk, reply};

const NOTHING_JUDGED: &str = "no merge was judged";

#[test]
fn an_engine_that_supports_nothing_passes_no_command() {
    let desk = Desk::new();
    let engine = desk.adapter("1", &reply(r#""unsupported":"no module""#));
    desk.run_into("none", &format!("run --only 'text/bom-*' {engine}"))
        .exits(2)
        .says(NOTHING_JUDGED);
    desk.run_into("some", "run --only 'text/bom-*'").exits(0);
    for command in [
        format!("run --only text/bom-kept --engine gix {engine}"),
        format!("replay {} --pair main topic x {engine}", desk.stale_repository("r").display()),
        format!("fuzz --cases 20 --out found {engine}"),
        format!("show text/bom-kept {engine}"),
        "run --resummarize none".into(),
        "bless none".into(),
    ] {
        desk.run(&command).exits(2).says(NOTHING_JUDGED);
    }
    for runs in ["some none", "none some", "none none"] {
        desk.run(&format!("compare {runs}")).exits(2).says("nothing was compared");
    }
    desk.run("report none --junit junit.xml --markdown page.md").exits(0);
    assert!(desk.read("page.md").starts_with("# mergeproof: No merge was judged\n"));
    assert!(desk.read("junit.xml").contains(r#"errors="1""#));
}

#[test]
fn having_nothing_to_do_is_said() {
    let desk = Desk::new();
    desk.run("run --only text/bom-kept --shard 1/1000").exits(0).says("Nothing to do");
    desk.run("run --only text/bom-kept --resume run").exits(0);
    desk.run("run --only text/bom-kept --resume run").exits(0).says("Nothing to do");
    desk.stale_repository("r");
    desk.run("guard --repo r --base topic --head main").exits(0).says("Nothing to check");
    desk.run("audit --repo r main..main").exits(0).says("Nothing to check");
    desk.run("audit --repo r topic..main").exits(2).says("is it reversed?");
}

#[test]
fn a_shard_cut_short_shows_however_its_rows_are_joined() {
    let desk = Desk::new();
    let shard = |k: u8| format!("run --only 'matrix/rename-e*' --shard {k}/2");
    let [one, two] = [1, 2].map(|k| desk.run(&shard(k)).exits(0).stdout);
    let (first, planned) = (two.split_inclusive('\n').next().unwrap(), two.lines().count());
    let warning = format!("shard 2/2 is cut short, with 1 of {planned} rows");
    desk.write("whole", &[&*two, first, &*one].concat());
    desk.run("run --resummarize whole").exits(0);
    for joined in [[first, &one].concat(), one.clone() + &first.repeat(planned)] {
        desk.write("cut", &joined);
        desk.run("report cut --junit junit.xml").exits(0).says(&warning).says("Incomplete");
        assert!(desk.read("junit.xml").contains(r#"errors="1""#));
        desk.run("run --resummarize cut").exits(2).says(&warning);
        desk.run("compare cut cut").exits(2).says(&warning);
        assert!(desk.run("compare whole cut").exits(1).stdout.contains(&warning));
    }
    desk.write("one", &one);
    assert!(desk.run("compare whole one").exits(1).stdout.contains("shard 2/2 is missing"));

    desk.write("two", first);
    desk.run(&format!("{} --resume two", shard(2))).exits(0);
    assert!(!desk.run("report one two").exits(0).stderr.contains("warning"));
}

#[test]
fn a_driver_that_crashes_is_wrong_on_any_git() {
    let desk = Desk::new();
    // Stands in for a Git before 2.42, where the machine has none: it only claims to be one.
    desk.write(
        "old-git",
        "#!/bin/sh\n[ \"$1\" = --version ] && echo git version 2.41.0 || exec git \"$@\"\n",
    );
    crate::support::make_executable(&desk.path("old-git"));
    let gits = ["git", "./old-git", "/usr/bin/git"].into_iter();
    for git in gits.filter(|git| {
        !git.starts_with('/') || mergeproof_host::oracle::Git::locate(Some(git.as_ref())).is_ok()
    }) {
        for (ending, code) in
            [("kill -KILL $$", 1), ("exit 139", 1), ("exec sh -c \"exit 200\"", 1), ("exit 1", 0)]
        {
            let driver = format!("driver:git merge-file %A %O %B; {ending}");
            let args = format!(
                "run --only 'matrix/edit-top--edit-bottom' --only matrix/edit-top--chmod --git-bin {git} --engine '{driver}'"
            );
            let rows = desk.run(&args).exits(code).rows();
            let crashed = rows.iter().filter(|row| {
                row["reasons"][0].as_str().is_some_and(|it| it.starts_with("engine_error:"))
            });
            assert_eq!(crashed.count(), 2 * code as usize, "{git}: {ending}");
        }
    }
}

#[test]
fn a_conflict_without_a_tree_is_valid_and_measures_nothing() {
    let desk = Desk::new();
    let engine = desk.adapter("1", &reply(r#""conflicts":[{"path":"file"}]"#));
    let row = desk.run(&format!("run --only text/cr-only {engine}")).exits(0).rows().remove(0);
    assert_eq!(row["class"], "differs-but-valid");
    assert_eq!(row["allowances"][0], "conflict_not_shown:file");
    let unmeasured = ["no_lost_change", "conflicts_keep_content", "bystanders_untouched"];
    assert!(unmeasured.iter().all(|law| row["laws"][law].is_null()), "{}", row["laws"]);
    assert!(row["engine_result"]["tree_digest"].is_null());
}

#[test]
fn what_the_judge_cannot_decide_is_shown_and_fails_unless_allowed() {
    let desk = Desk::new();
    let mut rng = fastrand::Rng::with_seed(1);
    let base = Vec::from_iter((0..4000).map(|_| rng.choice(["0\n", "1\n", "}\n"]).unwrap()));
    let without = |gone: &dyn Fn(usize) -> bool| {
        String::from_iter((0..base.len()).filter(|at| !gone(*at)).map(|at| base[at]))
    };
    let [base, ours, theirs] = [99, 0, 25].map(|gone| without(&|at| at % 50 == gone));
    let commit = |id, parents, text| {
        format!(
            "[[commit]]\nid = '{id}'\nparents = [{parents}]\nedits = [{{ write = 'f', text = {text:?} }}]\n"
        )
    };
    let commits = [commit("O", "", base), commit("A", "'O'", ours), commit("B", "'O'", theirs)];
    desk.write(
        "case.toml",
        &format!("format = 1\nabout = 'x'\n{}[[merge]]\nsides = ['A', 'B']\n", commits.concat()),
    );
    // The lines are as many as they should be, and the last ones are in the wrong order.
    let merged = without(&|at| at % 25 == 0);
    desk.write("merged", &[&merged[..7000], &merged[7300..], &merged[7000..7300]].concat());
    let run = "run --scenarios case.toml --engine 'driver:cp ./merged %A'";
    desk.run_into("rows", run).exits(1).says("Undecided, so not shown to be valid");
    desk.run(&format!("{run} --allow-undecided")).exits(0).says("text_merge_undecided:f");
    desk.run("report rows --markdown page.md").exits(0);
    assert!(
        desk.read("page.md").starts_with("# mergeproof: No wrong merge found, and 2 undecided")
    );
}
