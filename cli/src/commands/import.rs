//! `terrane import`.

use anyhow::{Result, ensure};
use terrane_common::address::is_name;

use crate::{
    engine::{Engine, EngineArgs, Workdir},
    operations::{
        convert::sample,
        get::{fetch::Fetcher, workspace::Workspace},
        import::{self, Object},
    },
    project::{Fleet, Project, Stacks},
    support::exit::{Exit, Usage},
};

#[derive(clap::Args)]
pub struct Args {
    /// The stack whose providers and credentials can read the object
    stack: String,
    /// The type of resource, such as `aws_s3_bucket`
    r#type: String,
    /// The id that the provider imports it by
    id: String,
    /// The resource's name
    #[arg(long, default_value = "imported")]
    name: String,
    /// Read it through an alias, such as `aws.us`
    #[arg(long, value_name = "PROVIDER.ALIAS")]
    provider: Option<String>,
    #[command(flatten)]
    engine: EngineArgs,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    ensure!(is_name(&args.r#type) && is_name(&args.name), Usage("a type or name has letters, digits, `_` and `-`"));
    let workspace = Workspace::find(&project.working_dir)?;
    let fetcher = Fetcher::new(args.engine.choice.clone(), &workspace.root);
    let fleet = Fleet::lock(project)?;
    let stack = fleet.find(&args.stack)?;
    fleet.check_synth_errors(&Stacks::from([stack.clone()]))?;
    let engine = Engine::new(&fleet, &args.engine, "import")?;
    let object =
        Object { address: &format!("{}.{}", args.r#type, args.name), id: &args.id, provider: args.provider.as_deref() };
    let hcl = fetcher.step("read the object", || import::describe(&mut Workdir::open(&engine, &stack)?, &object))?;
    sample::print(hcl.as_bytes(), "the generated HCL", &workspace, &fetcher)?;
    Ok(Exit::Success)
}
