use std::process::ExitCode;

fn main() -> ExitCode {
    for name in treeberth::git::MISLEADING_VARIABLES {
        // SAFETY: no other thread exists yet.
        unsafe { std::env::remove_var(name) };
    }
    treeberth::cli::main()
}
