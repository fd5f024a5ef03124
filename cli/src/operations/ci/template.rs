//! Renders the pipeline templates in `templates/`.
//!
//! They are Jinja templates with `<< value >>` and `<% statement %>`, because GitHub's own syntax uses `{{ }}`. Text that
//! comes from the user is either checked by [`Settings::check`] or passed through the `quoted` filter.

use anyhow::Result;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, context, syntax::SyntaxConfig, value::Serde};
use serde_json::Value;

use super::settings::{HEADER, Settings};
use crate::support::text::shell_word;

macro_rules! templates {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("templates/", $name)))),*]
    };
}

const TEMPLATES: &[(&str, &str)] = templates![
    "code.sh",
    "github/drift.yml",
    "github/gate.yml",
    "github/job.yml",
    "github/plan.yml",
    "github/promote.yml",
    "github/setup.yml",
    "github/workflow.yml",
    "gitlab/checks.yml",
    "gitlab/common.yml",
    "gitlab/gate.yml",
    "gitlab/job.yml",
    "gitlab/promote.yml",
    "gitlab/root.yml",
    "gitlab/setup.yml",
];

/// Renders the template `name` with the `settings` and the members of the object `values`.
pub fn render(name: &str, settings: &Settings, values: Value) -> Result<String> {
    let mut syntax = SyntaxConfig::builder();
    syntax.variable_delimiters("<<", ">>").block_delimiters("<%", "%>").comment_delimiters("<#", "#>");
    let mut environment = Environment::new();
    environment.set_syntax(syntax.trim_blocks(true).keep_trailing_newline(true).build()?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    // A JSON string is a YAML string too.
    environment.add_filter("quoted", |text: String| Value::from(text).to_string());
    environment.add_filter("shell_word", |text: String| shell_word(&text));
    for (name, source) in TEMPLATES {
        // Git may have changed the line ends when it checked out these files.
        environment.add_template_owned(*name, source.replace("\r\n", "\n"))?;
    }
    let [approvals, installing, building] = [
        include_str!("templates/approvals.sh"),
        include_str!("templates/install.sh"),
        include_str!("templates/build.sh"),
    ]
    .map(|script| Vec::from_iter(script.lines()));
    let (settings, values) = (minijinja::Value::from(Serde(settings)), minijinja::Value::from(Serde(values)));
    let common = context! { header => HEADER, approvals, installing, building };
    Ok(environment.get_template(name)?.render(context! { ..common, ..settings, ..values })?)
}
