//! CI pipelines: the jobs that a project needs, and their text for each CI system.

pub mod github;
pub mod gitlab;
pub mod jobs;
pub mod settings;
pub mod template;
