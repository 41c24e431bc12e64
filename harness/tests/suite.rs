//! The whole catalog on the embedded engines and on both supported Oak releases.

fn main() -> std::process::ExitCode {
    let engines = ["gix", "libgit2", "oak@0.102.1", "oak@0.109.0", "oak-hosted@0.109.0"];
    engines
        .into_iter()
        .fold(mergeproof::suite::Suite::new(), |suite, spec| suite.named_engine(spec))
        .main()
}
