mod cli;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    mergeproof::engine::isolation::serve_if_asked(&[]);
    cli::main()
}
