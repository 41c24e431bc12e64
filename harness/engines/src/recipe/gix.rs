use gix::merge::tree::{FileFavor, TreatAsUnresolved};
use gix::merge::{blob::builtin_driver::text::Labels, commit::Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // gix reads attributes from HEAD.
    std::fs::write("repo.git/HEAD", "ref: refs/heads/ours\n")?;
    let repo = gix::open_opts("repo.git", gix::open::Options::isolated())?;
    let (ours, theirs) = (repo.rev_parse_single("ours")?, repo.rev_parse_single("theirs")?);
    let labels = Labels { ancestor: None, current: Some("ours".into()), other: Some("theirs".into()) };
    let config = repo.config_snapshot();
    let favor = config.string("merge.favor").map(|side| if side.starts_with(b"ours") { FileFavor::Ours } else { FileFavor::Theirs });
    let mut options = repo.tree_merge_options()?.with_file_favor(favor);
    if let Some(percent) = config.integer("merge.renameThreshold") {
        options = options.with_rewrites(Some(gix::diff::Rewrites { percentage: Some(percent as f32 / 100.0), ..Default::default() }));
    }
    let options = Options::from(options).with_allow_missing_merge_base(true);
    let mut merged = repo.merge_commits(ours, theirs, labels, options)?.tree_merge;
    std::fs::write("ending", if merged.has_unresolved_conflicts(TreatAsUnresolved::git()) { "stopped" } else { "done" })?;
    let index = merged.index(TreatAsUnresolved::git(), None)?;
    for entry in index.entries() {
        println!("{:o} {} {}\t{}", entry.mode, entry.id, entry.stage_raw(), entry.path(&index));
    }
    std::fs::write("tree", merged.tree.write()?.to_string())?;
    Ok(())
}
