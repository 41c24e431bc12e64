use gix::merge::{blob::builtin_driver::text::Labels, commit::Options, tree::TreatAsUnresolved};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // gix reads attributes from HEAD.
    std::fs::write("repo.git/HEAD", "ref: refs/heads/ours\n")?;
    let repo = gix::open_opts("repo.git", gix::open::Options::isolated())?;
    let (ours, theirs) = (repo.rev_parse_single("ours")?, repo.rev_parse_single("theirs")?);
    let labels = Labels { ancestor: None, current: Some("ours".into()), other: Some("theirs".into()) };
    let options = Options::from(repo.tree_merge_options()?).with_allow_missing_merge_base(true);
    let mut merged = repo.merge_commits(ours, theirs, labels, options)?.tree_merge;
    println!("conflicts: {}", merged.has_unresolved_conflicts(TreatAsUnresolved::git()));
    let index = merged.index(TreatAsUnresolved::git(), None)?;
    for entry in index.entries() {
        println!("{:o} {} {}\t{}", entry.mode, entry.id, entry.stage_raw(), entry.path(&index));
    }
    println!("tree: {}", merged.tree.write()?);
    Ok(())
}
