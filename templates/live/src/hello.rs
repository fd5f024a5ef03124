use schemars::JsonSchema;
use serde::Deserialize;
use terrane::prelude::*;
use terrane_local as local;
use terrane_random as random;

/// Writes a greeting to a file. It needs no cloud account.
#[derive(Deserialize, JsonSchema)]
pub struct Hello {
    /// The words before the name.
    greeting: String,
}

impl Blueprint for Hello {
    fn build(&self, stack: &Stack) -> Result<()> {
        let pet = stack.add("pet", random::Pet::builder().length(2).build());
        let text = format_expr!("{}, {}!\n", self.greeting, pet.id());
        let file = local::File::builder().filename("hello.txt").content(text);
        let file = stack.add("file", file.build());
        stack.output("greeting", file.content());
        Ok(())
    }
}
