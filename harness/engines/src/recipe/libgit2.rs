mod operations;

use operations::Ending;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let operation = std::env::args().nth(1).unwrap_or_default();
    let mut repo = git2::Repository::open(if operation.is_empty() { "repo.git" } else { "work" })?;
    let options = options(&repo.config()?);
    let is_done = match &*operation {
        "" => merge_commits(&repo, options)?,
        "abort" => operations::abort(&repo).map(|()| true)?,
        _ => match operations::operate(&mut repo, &operation, options)? {
            Ending::Done => true,
            Ending::Stopped => false,
            Ending::Refused(why) => {
                eprintln!("{why}");
                false
            }
        },
    };
    Ok(std::fs::write("ending", if is_done { "done" } else { "stopped" })?)
}

fn merge_commits(repo: &git2::Repository, options: git2::MergeOptions) -> Result<bool, git2::Error> {
    let commit = |name| repo.revparse_single(name)?.peel_to_commit();
    let (ours, theirs) = (commit("ours")?, commit("theirs")?);
    // libgit2 reads attributes from the index.
    repo.index()?.read_tree(&ours.tree()?)?;
    let merged = repo.merge_commits(&ours, &theirs, Some(&options))?;
    for entry in merged.iter() {
        let (stage, path) = (entry.flags >> 12 & 3, String::from_utf8_lossy(&entry.path));
        println!("{:o} {} {stage}\t{path}", entry.mode, entry.id);
    }
    Ok(!merged.has_conflicts())
}

fn options(config: &git2::Config) -> git2::MergeOptions {
    let setting = |key| config.get_string(&format!("merge.{key}")).unwrap_or_default();
    let mut options = git2::MergeOptions::new();
    options
        .find_renames(setting("renames") != "false")
        .rename_threshold(setting("renameThreshold").parse().unwrap_or(0))
        .ignore_whitespace(setting("whitespace") == "ignore-all-space")
        .ignore_whitespace_change(setting("whitespace") == "ignore-space-change")
        .ignore_whitespace_eol(setting("whitespace") == "ignore-space-at-eol")
        .file_favor(match &*setting("favor") {
            "ours" => git2::FileFavor::Ours,
            "theirs" => git2::FileFavor::Theirs,
            _ => git2::FileFavor::Normal,
        });
    options
}
