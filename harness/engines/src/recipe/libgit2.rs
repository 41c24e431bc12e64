fn main() -> Result<(), git2::Error> {
    let repo = git2::Repository::open("repo.git")?;
    let commit = |name| repo.revparse_single(name)?.peel_to_commit();
    let (ours, theirs) = (commit("ours")?, commit("theirs")?);
    // libgit2 reads attributes from the index.
    repo.index()?.read_tree(&ours.tree()?)?;
    let config = repo.config()?;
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
    let mut merged = repo.merge_commits(&ours, &theirs, Some(&options))?;
    println!("conflicts: {}", merged.has_conflicts());
    for entry in merged.iter() {
        let (stage, path) = (entry.flags >> 12 & 3, String::from_utf8_lossy(&entry.path));
        println!("{:o} {} {stage}\t{path}", entry.mode, entry.id);
    }
    if !merged.has_conflicts() {
        println!("tree: {}", merged.write_tree_to(&repo)?);
    }
    Ok(())
}
