//! GitLab pipelines. Promotion is a child pipeline, so that one resource group can cover all its jobs.

use super::{
    File, Jobs, Settings,
    jobs::{Job, Step, by_environment},
};

/// The highest `parallel` that a job may have.
const PARALLEL_LIMIT: usize = 200;

pub fn files(jobs: &Jobs, settings: &Settings) -> Vec<File> {
    // GitLab gets a job for each environment.
    let run = |job: &Job, stage: &str, base: &str| -> String {
        let texts = by_environment(&job.stacks).into_iter().map(|(environment, size)| {
            let runners = if job.is_sharded { size.div_ceil(jobs.stacks_per_runner).min(PARALLEL_LIMIT) } else { 1 };
            let parallel = if runners > 1 { format!("\n  parallel: {runners}") } else { String::new() };
            let values = [
                ("NAME", &*job.name),
                ("STAGE", stage),
                ("BASE", base),
                ("ENVIRONMENT", environment),
                ("PARALLEL", &parallel),
                ("ARGUMENTS", &job.arguments),
            ];
            settings.fill(include_str!("templates/gitlab-job.yml"), &values)
        });
        texts.collect()
    };
    let checks = run(&jobs.plan, "test", "plan") + &run(&jobs.drift, "test", "drift");

    let (mut stages, mut promotion) = (vec!["build"], String::new());
    for step in &jobs.promotion {
        let (stage, text) = match step {
            Step::Run(job) => (&job.name, run(job, &job.name, job.access())),
            Step::Gate { name, environment } => {
                let values = [("NAME", &**name), ("ENVIRONMENT", environment)];
                (name, settings.fill(include_str!("templates/gitlab-gate.yml"), &values))
            }
        };
        stages.push(stage);
        promotion += &text;
    }

    let approvals = include_str!("templates/approvals.sh").trim_end().replace('\n', "\n    - ");
    let common = settings.fill(include_str!("templates/gitlab-common.yml"), &[("APPROVALS", &approvals)]);
    let file = |path, template, jobs: &str, is_users| {
        let values = [("COMMON", common.trim_end()), ("STAGES", &stages.join(", ")), ("JOBS", jobs.trim_end())];
        File { path, text: settings.fill(template, &values), is_users }
    };
    vec![
        file(".gitlab/terrane.yml", include_str!("templates/gitlab.yml"), &checks, false),
        file(".gitlab/terrane-promote.yml", include_str!("templates/gitlab-promote.yml"), &promotion, false),
        file(".gitlab/terrane-setup.yml", include_str!("templates/gitlab-setup.yml"), "", true),
        file(".gitlab-ci.yml", "include:\n  - local: .gitlab/terrane.yml\n", "", true),
    ]
}
