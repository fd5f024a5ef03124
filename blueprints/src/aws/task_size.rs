//! The sizes of a Fargate task.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The CPU and memory of one task.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct TaskSize {
    /// CPU units, where 1024 is one core: 256, 512, 1024, 2048, 4096, 8192 or 16384.
    pub cpu: u32,
    /// Memory in MiB. Fargate allows from about twice to eight times `cpu`.
    pub memory_mib: u32,
}

impl Default for TaskSize {
    fn default() -> Self {
        Self::new(256, 512)
    }
}

impl TaskSize {
    /// The size is checked when its building block is added to a stack.
    pub fn new(cpu: u32, memory_mib: u32) -> Self {
        Self { cpu, memory_mib }
    }

    pub(super) fn problem(self) -> Option<String> {
        let (least, most, step) = match self.cpu {
            256 if self.memory_mib == 512 => return None,
            256 => (1, 2, 1),
            512 => (1, 4, 1),
            1024 => (2, 8, 1),
            2048 => (4, 16, 1),
            4096 => (8, 30, 1),
            8192 => (16, 60, 4),
            16384 => (32, 120, 8),
            cpu => {
                return Some(format!("Fargate does not support `cpu = {cpu}`; use a power of two from 256 to 16384"));
            }
        };
        let [least, most, step] = [least, most, step].map(|gibibytes| gibibytes * 1024);
        let (cpu, memory) = (self.cpu, self.memory_mib);
        (!(least..=most).contains(&memory) || memory % step != 0).then(|| {
            format!(
                "Fargate does not support `memory_mib = {memory}` with `cpu = {cpu}`; \
                 use {least} to {most}, in steps of {step}"
            )
        })
    }
}
