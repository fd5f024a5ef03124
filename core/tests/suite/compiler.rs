//! Compiler messages are interface: one mistake gives one error that names its cause.

#[test]
fn each_mistake_has_its_message() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
