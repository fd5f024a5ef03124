//! GitLab pipelines. Promotion is a child pipeline, so that one resource group can cover all its jobs.

use super::{File, Jobs, Settings, by_environment};
use crate::fleet::Stacks;

/// The highest `parallel` that a job may have.
const PARALLEL_LIMIT: usize = 200;
const SHARD: &str = "--shard \"${CI_NODE_INDEX:-1}/${CI_NODE_TOTAL:-1}\"";

pub fn files(jobs: &Jobs, settings: &Settings) -> Vec<File> {
    // A job for each environment of `stacks`.
    let run = |name: &str, stage: &str, base: &str, stacks: &Stacks, is_sharded: bool, arguments: &str| -> String {
        let texts = by_environment(stacks).into_iter().map(|(environment, size)| {
            let runners = if is_sharded { size.div_ceil(jobs.stacks_per_runner).min(PARALLEL_LIMIT) } else { 1 };
            let parallel = if runners > 1 { format!("\n  parallel: {runners}") } else { String::new() };
            let values = [
                ("NAME", name),
                ("STAGE", stage),
                ("BASE", base),
                ("ENVIRONMENT", environment),
                ("PARALLEL", &parallel),
                ("ARGUMENTS", arguments),
            ];
            settings.fill(include_str!("templates/gitlab-job.yml"), &values)
        });
        texts.collect()
    };
    let plan = format!("plan --details {SHARD}");
    let checks = run("plan", "test", ".terrane-plan", &jobs.all, true, &plan)
        + &run("drift", "test", ".terrane-drift", &jobs.all, true, &format!("drift {SHARD}"));

    let (mut stages, mut promotion) = (vec!["build".to_owned()], String::new());
    let mut add = |stage: &str, text: String| {
        stages.extend((!text.is_empty()).then(|| stage.to_owned()));
        promotion += &text;
    };
    for stage in &jobs.stages {
        let number = stage.number;
        if stage.is_gated {
            let (preview, gate) = (format!("plan-{number}"), format!("confirm-{number}"));
            add(&preview, run(&preview, &preview, ".terrane-read", &stage.stacks, true, &plan));
            add(&gate, settings.fill(include_str!("templates/gitlab-gate.yml"), &[("STAGE", &gate)]));
        }
        let confirm = if stage.is_gated { " --confirm \"$TERRANE_ENVIRONMENT\"" } else { "" };
        for (wave, stacks) in &stage.waves {
            let (name, flags) = stage.applying(*wave);
            let arguments = format!("promote --allow-dirty {flags} {SHARD}{confirm} \"$@\"");
            add(&name, run(&name, &name, ".terrane-write", stacks, wave.is_some(), &arguments));
        }
        let name = format!("accept-{number}");
        let arguments = format!("promote --allow-dirty --stage {number} --step accept");
        add(&name, run(&name, &name, ".terrane-write", &stage.accepted, false, &arguments));
    }

    let common = settings.fill(include_str!("templates/gitlab-common.yml"), &[]);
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
