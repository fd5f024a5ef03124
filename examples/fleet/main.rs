//! The benchmark's workload: in each environment, one network stack and a stack of 12 resources for each service.
//!
//! Usage: fleet SERVICES ENVIRONMENTS OUT_DIR

mod blueprints;

use std::path::Path;

use terrane::prelude::*;
// Linking the library turns its baseline policies on.
use terrane_blueprints as _;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let count = |index: usize| arguments.get(index).and_then(|count| count.parse::<u32>().ok());
    let (Some(services), Some(environments), Some(out)) = (count(0), count(1), arguments.get(2)) else {
        eprintln!("usage: fleet SERVICES ENVIRONMENTS OUT_DIR");
        return ExitCode::from(2);
    };

    let stacks: Vec<_> = (0..services).map(|service| format!("svc{service}")).chain(["network".to_owned()]).collect();
    let provider = json_expr!({ "region": "us-east-1", "allowed_account_ids": ["123456789012"] });
    let shared = json_expr!({ "team": "platform", "stacks": stacks, "providers": { "aws": provider } });
    let mut app = App::new()
        .root(Path::new(out).join(".."))
        .blueprint::<blueprints::NetworkStack>("network")
        .blueprint::<blueprints::Service>("service")
        .settings("", json_expr!({ "terrane": shared }));
    for environment in 0..environments {
        app = app.settings(&format!("acme/env{environment}"), json_expr!({}));
    }
    for service in 0..services {
        let settings =
            json_expr!({ "image": format!("registry.example/svc{service}:1"), "terrane": { "blueprint": "service" } });
        app = app.settings(&format!("*/*/svc{service}"), settings);
    }
    // The lock file goes with the output, and a smaller fleet may follow a larger one there.
    app.run_with(["--out", out, "--lock", &format!("{out}/stacks.lock"), "--abandon", "acme"])
}
