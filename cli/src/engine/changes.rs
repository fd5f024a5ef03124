//! What a plan would do. It holds addresses and attribute names, and never a value.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use terrane_common::StackPath;

use super::clouds::may_hold_data;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Changes {
    pub resources: Vec<ResourceChange>,
    /// `create`, `update` or `delete`, by the output's name.
    pub outputs: BTreeMap<String, String>,
    /// Resources that were changed or deleted outside the engine.
    pub changed_outside: Vec<String>,
    /// The Terraform actions that would be invoked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub invocations: Vec<Invocation>,
    /// Resources to destroy that were not found. They would only be removed from the state.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    /// Resources that would be created again because their provider configuration found none of its resources.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vanished: Vec<String>,
    /// Existing blocks that the state would start to list as protected.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub protect: Vec<String>,
    /// Those that it would stop listing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unprotect: Vec<String>,
    /// Whether the state says that the stack has been retired, and would stop saying so.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub revives: bool,
    /// Whether the engine found work to do that is none of the above.
    pub other: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ResourceChange {
    pub address: String,
    pub r#type: String,
    pub action: Action,
    /// Whether an existing object is imported, whatever the `action` is.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub imported: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    /// The engine's code for why, such as `tainted`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// The attributes that force a replacement.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forced_by: Vec<String>,
    /// How to keep the object, if its deletion looks like half of a rename.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rename: Option<Rename>,
    /// Whether it would destroy an object that had `prevent_destroy` at the last apply.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub protected: bool,
    /// Whether it would destroy an object of which the state does not tell that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_be_protected: bool,
    /// If the change would undo a `terrane move`, the direction of that move: `to STACK` or `from STACK`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earlier_move: Option<String>,
    /// For a deletion, the stack that would create this address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_stack: Option<StackPath>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Invocation {
    /// The action's address.
    pub address: String,
    /// The event of `resource` that triggers it, such as `AfterCreate`.
    pub event: Option<String>,
    pub resource: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Rename {
    /// The address that would be created.
    pub to: String,
    /// The id path of the value that needs the call. In HCL there is neither, since a `moved` block does that.
    pub id: Option<String>,
    /// The call to add.
    pub call: Option<String>,
    /// Where the new block is added.
    pub source: Option<String>,
}

/// In the order in which reports list them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Delete,
    Replace,
    /// An action that a later engine has added. It counts as destructive.
    Unknown,
    /// Dropped from state, and left in place.
    Forget,
    Update,
    Create,
    Import,
    Move,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.resources.is_empty() && self.missing.is_empty() && self.other_steps(str::to_owned).is_empty()
    }

    /// Each thing that the plan does, in words that stay the same from one plan to the next.
    pub fn steps(&self) -> BTreeSet<String> {
        let resources = self.resources.iter().map(|change| {
            let from = change.moved_from.as_ref().map(|old| format!(" (was {old})")).unwrap_or_default();
            format!("{} {}{from}", change.verb(), change.address)
        });
        let missing = self.missing.iter().map(|address| format!("drop {address}"));
        resources.chain(missing).chain(self.other_steps(str::to_owned)).collect()
    }

    /// What it does besides changing or dropping resources. `code` marks up names.
    pub fn other_steps(&self, code: fn(&str) -> String) -> Vec<String> {
        let mut steps = Vec::from_iter(self.invocations.iter().map(|Invocation { address, event, resource }| {
            let trigger =
                event.iter().zip(resource).map(|(event, resource)| format!(" ({event} of {})", code(resource)));
            format!("invoke {}{}", code(address), String::from_iter(trigger))
        }));
        steps.extend(self.revives.then(|| "bring back this retired stack".to_owned()));
        steps.extend(self.unprotect.iter().map(|block| format!("remove the protection of {}", code(block))));
        steps.extend(self.protect.iter().map(|block| format!("record in the state that {} is protected", code(block))));
        steps.extend(self.outputs.iter().map(|(name, action)| format!("{action} output {}", code(name))));
        steps.extend(self.other.then(|| "make other changes, which only the full plan shows (--details)".to_owned()));
        steps
    }

    pub fn count(&self, action: Action) -> usize {
        self.resources.iter().filter(|change| change.action == action).count()
    }

    pub fn destructive(&self) -> impl Iterator<Item = &ResourceChange> {
        self.resources.iter().filter(|change| change.action.is_destructive())
    }
}

impl ResourceChange {
    pub fn needs_approval(&self) -> bool {
        // If two stacks manage one object, the deletion may run after the creation, so it always needs approval.
        self.action.is_destructive() && (may_hold_data(&self.r#type) || self.other_stack.is_some())
    }

    /// The action's name, with `import and` before it if the object is also imported.
    pub fn verb(&self) -> String {
        let import = if self.imported && self.action != Action::Import { "import and " } else { "" };
        format!("{import}{}", self.action.name())
    }
}

impl Action {
    pub fn is_destructive(self) -> bool {
        self <= Self::Unknown
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Delete => "delete",
            Self::Replace => "replace",
            Self::Unknown => "unknown",
            Self::Forget => "forget",
            Self::Update => "update",
            Self::Create => "create",
            Self::Import => "import",
            Self::Move => "move",
        }
    }
}
