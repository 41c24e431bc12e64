fn main() -> Result<(), git2::Error> {
    let repo = git2::Repository::open("repo.git")?;
    let commit = |name| repo.revparse_single(name)?.peel_to_commit();
    let (ours, theirs) = (commit("ours")?, commit("theirs")?);
    // libgit2 reads attributes from the index.
    repo.index()?.read_tree(&ours.tree()?)?;
    let mut merged = repo.merge_commits(&ours, &theirs, None)?;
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
