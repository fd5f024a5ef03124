//! The application. `infra/` says what it runs on.

fn main() {
    let bucket = std::env::var("FILES_BUCKET").unwrap_or_default();
    println!("Files go to the bucket `{bucket}`.");
}
