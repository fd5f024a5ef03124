//! Whole stacks, for review. The engines judge them in the other modules.

use crate::project::app;

#[test]
fn output_is_as_reviewed() {
    for stack in ["demo/local/hello", "staging/dev/uploads", "production/eu/uploads"] {
        insta::assert_snapshot!(stack.replace('/', "-"), app().preview(stack).unwrap(), stack);
    }
}
