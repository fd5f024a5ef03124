//! Refactoring keeps state.

use terrane::prelude::*;
use terrane_random as random;
use terrane_rig::ENGINES;

use crate::project::{Project, STACK, assert_says, data};

/// A blueprint whose second version renamed a resource, and ships the move.
struct Store(u8);

impl Component for Store {
    type Handle = ();

    fn add_to(self, scope: &Scope) {
        scope.add("index", count(2, data));
        if self.0 == 1 {
            scope.add("disk", data(1))
        } else {
            scope.add("volume", data(1).moved_from("disk"))
        };
    }
}

struct Wrapper;

impl Component for Wrapper {
    type Handle = ();

    fn add_to(self, scope: &Scope) {
        scope.add("inner", Store(2).moved_from("."));
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_state_follows_any_history_of_moves() {
    let histories: [fn(&Stack); 4] = [
        |stack| stack.add("db", Store(1)),
        |stack| stack.add("db", Store(2)),
        |stack| stack.add("store", Store(1)),
        |stack| stack.add("db", Wrapper),
    ];
    for (program, earlier) in ENGINES.into_iter().flat_map(|program| histories.map(|earlier| (program, earlier))) {
        let project = Project::new();
        project.with(move |stack| {
            earlier(stack);
            Ok(())
        });
        let engine = project.engine(program, STACK);
        engine.apply();
        project.with(|stack| {
            stack.scope("data").add("main", Wrapper.moved_from("/db").moved_from("../store"));
            Ok(())
        });
        assert_says(&engine.apply(), &["0 added, 0 changed, 0 destroyed"]);
        assert_says(&engine.run(&["state", "list"]), &["data__main__inner__volume", "data__main__inner__index[1]"]);
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn resources_are_adopted_rekeyed_and_removed() {
    for program in ENGINES {
        let project = Project::new();
        project.with(|stack| {
            for id in ["app_table_A1B2C3D4", "single", "kept", "dropped", "by_address"] {
                stack.add(id, data(1));
            }
            stack.add("pet", random::Pet::builder().build());
            Ok(())
        });
        let engine = project.engine(program, STACK);
        engine.apply();
        project.with(|stack| {
            let table = stack.scope("blueprint").add("table", data(1));
            stack.edit::<TerraformData>("blueprint/table", |table| {
                table.build().pin_address("terraform_data.app_table_A1B2C3D4")
            });
            stack.output("table", table.output());
            stack.moved("terraform_data.single", stack.add("single", for_each(["${a}\""], |_| data(1))).get("${a}\""));
            stack.add("renamed", data(1).moved_from("terraform_data.by_address"));
            stack.add("kept", Removed::forget("terraform_data.kept"));
            stack.add("dropped", Removed::destroy("terraform_data.dropped"));
            stack.add("pet", random::Pet::builder().build());

            let number =
                |id: Expr<String>| random::Integer::builder().min(1).max(9).build().import_id(format_expr!("{id},1,9"));
            let one = stack.add("one", number(Expr::new("7")));
            let keyed = stack.add("keyed", for_each([("a", "5")], |(_, id)| number(id)));
            let counted = stack.add("counted", count(2, |index| number(func::tostring(index + 2))));
            stack.output("numbers", [one.result(), keyed.get("a").result(), counted.get(1).result()]);
            Ok(())
        });
        assert_says(
            &engine.apply(),
            &["4 imported, 0 added, 0 changed, 1 destroyed", "terraform_data.dropped: Destroying"],
        );
        assert_eq!(engine.outputs(), serde_json::json!({ "table": 1, "numbers": [7, 5, 3] }));

        project.write("live/acme/dev/app.toml", "terrane.retired = true");
        project.synth(App::new());
        engine.run(&["init"]);
        assert_says(&engine.apply(), &["0 added, 0 changed, 8 destroyed"]);
    }
}
