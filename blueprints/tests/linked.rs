//! A program of its own, since the point is what the linker keeps when almost nothing of the crate is used.

use terrane::prelude::*;

#[test]
fn one_item_of_the_crate_turns_the_baseline_on() {
    let errors = terrane::testing::preview(|stack: &Stack| {
        let days = terrane_blueprints::TierDefaults::of(stack.tier()).backup_days;
        stack.add("db", Untyped::resource("aws_db_instance", |db| db.set("backup_retention_period", days)));
        Ok(())
    });
    let errors = errors.unwrap_err().to_string();
    assert!(errors.contains("`aws_db_instance.db` breaks policy `encrypted-storage`"), "{errors}");
}
