//! Generates the bindings from the snapshot beside this file.

fn main() -> std::process::ExitCode {
    terrane_gen::build()
}
