//! Ansible, run by a provisioner.

use terrane::prelude::*;
use typed_builder::TypedBuilder;

/// Values reach the shell as variables, so none of them is ever read as a command.
const COMMAND: &str =
    r#"ansible-playbook --inventory="$PLAY_HOST," --user="$PLAY_USER" --extra-vars="$PLAY_VARIABLES" "$PLAY_FILE""#;

/// Runs an Ansible playbook on one machine, and again whenever one of its files, a variable or the machine changes.
///
/// The computer that runs the apply needs `ansible-playbook`, a POSIX shell and SSH access. If a run fails, the next
/// apply tries again.
///
/// # Enforced
///
/// - Variables fill the playbook's Jinja templates as plain text: `{{ … }}` in a value is not evaluated.
/// - A new machine's host key is accepted, and a changed host key is refused.
///
/// # Testing
///
/// Applied with real Ansible on a local connection.
#[derive(Clone, Debug, TypedBuilder)]
#[builder(mutators(
    /// Sets a variable of the playbook.
    pub fn variable(&mut self, name: &str, value: impl IntoExpr<String>) {
        self.variables.push((name.to_owned(), value.into_expr()));
    }
))]
#[non_exhaustive]
pub struct Playbook {
    /// The folder with `playbook.yml` and every file that it uses, relative to the project's root.
    #[builder(setter(into))]
    pub folder: String,
    /// The machine's address.
    #[builder(setter(into))]
    pub host: Expr<String>,
    /// The user to log in as.
    #[builder(setter(into))]
    pub user: Expr<String>,
    /// Something that changes when the machine is replaced, such as its id.
    #[builder(setter(into))]
    pub machine_id: Expr<String>,
    /// The playbook's variables. Set them with `variable(name, value)`. They are kept in state, so none may be
    /// sensitive.
    #[builder(via_mutators)]
    pub variables: Vec<(String, Expr<String>)>,
}

impl Component for Playbook {
    type Handle = TerraformData;

    fn add_to(self, scope: &Scope) -> TerraformData {
        for (name, _) in self.variables.iter().filter(|(_, value)| value.is_sensitive()) {
            scope.fail(format!(
                "the variable `{name}` is sensitive, and would be kept in state; look it up in the playbook"
            ));
        }
        let files = scope.add("files", Asset::path(&self.folder));
        let as_text = |(name, value): (String, Expr<String>)| (name, json_expr!({ "__ansible_unsafe": value }));
        let variables = Json::new(Expr::<Map<Any>>::new(self.variables.into_iter().map(as_text))).encode();
        let triggers = json_expr!({ "files": files.hash(), "machine": self.machine_id, "variables": variables });
        let run = Provisioner::local_exec(COMMAND).environment([
            ("ANSIBLE_SSH_COMMON_ARGS", Expr::new("-o StrictHostKeyChecking=accept-new")),
            ("PLAY_FILE", format_expr!("{}/playbook.yml", files.path())),
            ("PLAY_HOST", self.host),
            ("PLAY_USER", self.user),
            ("PLAY_VARIABLES", variables),
        ]);
        scope.add("run", TerraformData::builder().triggers_replace(triggers).build().provisioner(|_| run))
    }
}
