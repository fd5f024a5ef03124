//! Writes every stack of the example company.

fn main() -> std::process::ExitCode {
    terrane_examples::app().run()
}
