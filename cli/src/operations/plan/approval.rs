//! Decides whether a plan may be applied, from the approval flags and from prompts.

use std::str::FromStr;

use anyhow::{Context, Result};
use terrane_common::{Selector, StackPath, address::AddressPattern};

use super::cross_stack;
use crate::{
    engine::changes::Changes,
    operations::guards::missing_state::Missing,
    project::Fleet,
    support::{
        console,
        text::{counted, shell_word, short_list},
    },
};

#[derive(clap::Args)]
#[command(next_help_heading = "Approval")]
pub struct ApprovalArgs {
    /// Allow deleting or replacing addresses that match, as in `aws_s3_bucket.old_*` or `staging/dev/orders:*.db`
    #[arg(long, value_name = "[SELECTOR:]GLOB")]
    allow_destroy: Vec<DestroyPattern>,
    /// Allow destroying every resource of this stack. Give its full path: globs are not accepted
    #[arg(long, value_name = "STACK")]
    allow_destroy_stack: Vec<String>,
    /// Continue although this stack's resources, or its local state, were not found. They may be in another account or clone
    #[arg(long, value_name = "STACK")]
    allow_missing: Vec<String>,
    /// Bring back this stack, although its state says that it has been retired
    #[arg(long, value_name = "STACK")]
    allow_retired: Vec<String>,
}

pub struct Approval<'a> {
    pub args: &'a ApprovalArgs,
    /// Whether to ask about what the flags do not cover.
    pub may_ask: bool,
    /// The flag that would replace the final confirmation prompt. `None` if it was given or is not needed.
    pub missing_flag: Option<String>,
    /// Whether a plan may undo a move.
    pub allow_behind: bool,
}

#[derive(Clone)]
struct DestroyPattern {
    stacks: Option<Selector>,
    addresses: AddressPattern,
}

impl ApprovalArgs {
    /// Fails if a stack is misspelt, before anything is planned.
    pub fn check(&self, fleet: &Fleet) -> Result<()> {
        let named = [
            ("--allow-destroy-stack", &self.allow_destroy_stack),
            ("--allow-missing", &self.allow_missing),
            ("--allow-retired", &self.allow_retired),
        ];
        named.iter().try_for_each(|(flag, stacks)| {
            stacks.iter().try_for_each(|stack| fleet.find(stack).map(drop).context(*flag))
        })
    }

    fn allows_destroying(&self, stack: &StackPath, address: &str) -> bool {
        self.allow_destroy.iter().any(|pattern| pattern.matches(stack, address))
    }

    fn allows_missing(&self, stack: &StackPath) -> bool {
        self.allow_missing.iter().any(|allowed| stack == allowed.as_str())
    }

    pub fn allows_destroying_stack(&self, stack: &StackPath) -> bool {
        self.allow_destroy_stack.iter().any(|allowed| stack == allowed.as_str())
    }
}

impl Approval<'_> {
    /// Why one stack's plan must not be applied, or `None` if it may be.
    pub fn refusal(&self, stack: &StackPath, changes: &Changes, destroys_stack: bool) -> Result<Option<String>> {
        let protected: Vec<_> = changes.destructive().filter(|change| change.protected).map(|c| &c.address).collect();
        let tainted = changes.destructive().find(|it| it.protected && it.cause.as_deref() == Some("tainted"));
        if let Some(address) = tainted.map(|change| shell_word(&change.address)) {
            return Ok(Some(format!(
                "it would destroy {address}, which is tainted and which `prevent_destroy` protects. To keep it, run \
                 `terrane exec {stack} -- untaint {address}`. To replace it, do that, apply with `prevent_destroy` \
                 off, and `taint` it again"
            )));
        }
        if !protected.is_empty() {
            return Ok(Some(format!(
                "it would destroy {}, which `prevent_destroy` protects. To remove the protection, keep the block, turn \
                 `prevent_destroy` off, and apply that first",
                short_list(&protected)
            )));
        }
        let unknown: Vec<_> = changes.destructive().filter(|it| it.may_be_protected).map(|it| &it.address).collect();
        if !unknown.is_empty() {
            return Ok(Some(format!(
                "it would destroy {}, which `prevent_destroy` may protect. The engine alone made the last apply, and \
                 did not record that. Put the module back as it was then, and run `terrane apply` first",
                short_list(&unknown)
            )));
        }
        if let Some(reason) = self.refusal_of_reviving(stack, changes)? {
            return Ok(Some(reason));
        }
        let mut undoing = changes.resources.iter().filter_map(|change| Some((change, change.earlier_move.as_ref()?)));
        if let Some((change, note)) = undoing.next().filter(|_| !self.allow_behind) {
            return Ok(Some(format!(
                "{} has been moved {note}, and this code would {} it here. Update your checkout to a commit that has that \
                 move. If this is intended, pass --allow-behind",
                change.address,
                change.verb()
            )));
        }
        match self.refusal_of_missing(stack, changes)? {
            None if destroys_stack => self.refusal_of_destroy(stack, changes),
            None => self.refusal_of_changes(stack, changes),
            refusal => Ok(refusal),
        }
    }

    /// Why `stack` must not create `address`, or `None` if it may. `holder` has that address in its state but no longer
    /// in its code.
    pub fn refusal_of_copy(&self, stack: &StackPath, address: &str, holder: &StackPath) -> Result<Option<String>> {
        let question = format!("{stack}: create {address}, though {holder} has one that could be moved here?");
        let is_allowed = self.args.allows_destroying_stack(holder)
            || self.args.allows_destroying(holder, address)
            || (self.may_ask && console::ask(&question, "create")?);
        let (advice, flag) = (cross_stack::advice(holder, stack, address), destroy_flag(holder, address));
        Ok((!is_allowed).then(|| {
            format!("it would create {address}, which {holder} has and would delete. {advice}. If the two are unrelated, pass {flag}")
        }))
    }

    /// Why `stack`, whose local state is missing, must not start from no state here, or `None` if it may.
    pub fn refusal_of_new_state(&self, stack: &StackPath, missing: Missing) -> Result<Option<String>> {
        let (warning, remedy) = (missing.problem(), missing.remedy());
        let question = format!("{stack}: {warning}. Start from an empty state?");
        let is_allowed = self.args.allows_missing(stack) || (self.may_ask && console::ask(&question, "start")?);
        Ok((!is_allowed).then(|| {
            format!("{warning}. {remedy}. To start from an empty state, pass --allow-missing {}", shell_word(stack))
        }))
    }

    fn refusal_of_reviving(&self, stack: &StackPath, changes: &Changes) -> Result<Option<String>> {
        let warning = "its state says that it has been retired";
        let is_allowed = !changes.revives
            || self.args.allow_retired.iter().any(|allowed| stack == allowed.as_str())
            || (self.may_ask && console::ask(&format!("{stack}: {warning}. Bring it back?"), stack)?);
        let flag = format!("--allow-retired {}", shell_word(stack));
        Ok((!is_allowed).then(|| format!("{warning}. Update your checkout. To bring the stack back, pass {flag}")))
    }

    fn refusal_of_missing(&self, stack: &StackPath, changes: &Changes) -> Result<Option<String>> {
        let missing = [&changes.missing[..], &changes.vanished].concat();
        let (count, names) = (counted(missing.len(), "resource"), short_list(&missing));
        let warning =
            format!("{count} of its state cannot be found ({names}), which happens with the wrong account or region");
        let question = format!("{stack}: {warning}. Remove them from the state?");
        let is_allowed =
            missing.is_empty() || self.args.allows_missing(stack) || (self.may_ask && console::ask(&question, "drop")?);
        let flag = format!("--allow-missing {}", shell_word(stack));
        Ok((!is_allowed).then(|| {
            format!(
                "{warning}. Check the providers' settings and your credentials. If they really no longer exist, pass {flag}"
            )
        }))
    }

    fn refusal_of_changes(&self, stack: &StackPath, changes: &Changes) -> Result<Option<String>> {
        let is_allowed = |address: &str| self.args.allows_destroying(stack, address);
        let open: Vec<_> = changes.destructive().filter(|c| c.needs_approval() && !is_allowed(&c.address)).collect();
        for (index, change) in open.iter().enumerate() {
            let (action, address) = (change.action.name(), &change.address);
            if !self.may_ask || !console::ask(&format!("{stack}: {action} {address}, and lose its data?"), action)? {
                let others = match open.len() - index - 1 {
                    0 => String::new(),
                    more => format!(" (and {more} more)"),
                };
                let flag = destroy_flag(stack, address);
                return Ok(Some(match &change.other_stack {
                    Some(to) => {
                        let advice = cross_stack::advice(stack, to, address);
                        format!(
                            "it would {action} {address}{others}, which {to} would create. {advice}. If the two are unrelated, pass {flag}"
                        )
                    }
                    None => format!("it would {action} {address}{others}. If that is intended, pass {flag}"),
                }));
            }
        }
        Ok(None)
    }

    fn refusal_of_destroy(&self, stack: &StackPath, changes: &Changes) -> Result<Option<String>> {
        let lost = counted(changes.destructive().count(), "resource");
        let is_allowed = changes.destructive().next().is_none()
            || self.args.allows_destroying_stack(stack)
            || (self.may_ask && console::ask(&format!("Destroy this stack, with {lost}?"), stack)?);
        let flag = format!("--allow-destroy-stack {}", shell_word(stack));
        Ok((!is_allowed).then(|| format!("it would destroy the stack's {lost}. If that is intended, pass {flag}")))
    }

    /// Asks for the final confirmation of `stacks` plans. Returns the reason if it is not given.
    pub fn refusal_of_applying(&self, stacks: usize) -> Result<Option<String>> {
        let Some(flag) = &self.missing_flag else { return Ok(None) };
        if !self.may_ask {
            return Ok(Some(format!("there is no terminal to confirm on. Pass {flag}")));
        }
        let agreed = console::ask(&format!("Apply {}?", counted(stacks, "plan")), "yes")?;
        Ok((!agreed).then(|| "it was not confirmed".to_owned()))
    }
}

fn destroy_flag(stack: &StackPath, address: &str) -> String {
    format!("--allow-destroy {}", shell_word(&format!("{stack}:{address}")))
}

impl DestroyPattern {
    fn matches(&self, stack: &StackPath, address: &str) -> bool {
        self.stacks.as_ref().is_none_or(|stacks| stacks.matches(stack)) && self.addresses.matches(address)
    }
}

impl FromStr for DestroyPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // A colon after a quote belongs to an instance key.
        Ok(match text.split_once(':').filter(|(stacks, _)| !stacks.contains('"')) {
            Some((stacks, glob)) => Self { stacks: Some(stacks.parse()?), addresses: AddressPattern::new(glob) },
            None => Self { stacks: None, addresses: AddressPattern::new(text) },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selector_may_go_before_the_addresses() {
        let matches = |pattern: &str, address| {
            pattern.parse::<DestroyPattern>().unwrap().matches(&"o/dev/app".parse().unwrap(), address)
        };
        assert!(matches("t.a[\"x:y\"]", "t.a[\"x:y\"]") && matches("o/dev:t.a[*]", "t.a[\"x:y\"]"));
        assert!(matches("**/app:*", "t.a") && !matches("o/live:*", "t.a") && !matches("", "t.a"));
    }
}
