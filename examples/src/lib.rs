//! One company's blueprints. `live/` says where each runs.

mod hello;

use terrane::prelude::*;

/// The company's whole project.
pub fn app() -> App {
    App::new()
        .live("examples/live")
        .blueprint::<hello::Hello>("hello")
        .blueprint::<terrane_blueprints::aws::Inbox>("uploads")
}
