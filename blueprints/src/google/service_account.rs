//! Service accounts, and grants to them.

use terrane::prelude::*;
use terrane_google as google;
use typed_builder::TypedBuilder;

use crate::debug::debug_with_getters;

/// A service account. Give it access with a resource's grant methods, such as `bucket.grant_read(&account)`.
///
/// # Enforced
///
/// It starts with no role and has no key. Each grant adds one IAM member, and does not change the other members.
///
/// # Testing
///
/// Applied with a mock provider.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct ServiceAccount {
    /// The last part of its name. The whole name can have at most 30 characters. Default: `app`.
    #[builder(default = "app".to_owned(), setter(into))]
    pub name: String,
}

/// A service account in a stack.
#[derive(Clone)]
pub struct ServiceAccountRef {
    scope: Scope,
    pub(super) name: String,
    account: google::ServiceAccount,
}

debug_with_getters!(ServiceAccountRef: email);

/// What can be granted access: a service account, or something that runs as one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be granted access on Google Cloud",
    label = "not a service account, or a service that runs as one"
)]
pub trait Grantee {
    /// The account that gets the role.
    fn service_account(&self) -> &ServiceAccountRef;
}

impl Component for ServiceAccount {
    type Handle = ServiceAccountRef;

    fn add_to(self, scope: &Scope) -> ServiceAccountRef {
        let name = scope.name(&self.name);
        let account =
            scope.add("account", google::ServiceAccount::builder().account_id(&name).display_name(&name).build());
        ServiceAccountRef { scope: scope.clone(), name: self.name, account }
    }
}

impl ServiceAccountRef {
    /// Its email address.
    pub fn email(&self) -> Expr<String> {
        self.account.email()
    }

    /// `serviceAccount:<email>`, as IAM resources take it.
    pub fn member(&self) -> Expr<String> {
        self.account.member()
    }

    /// Gives it `role` on the whole project, for access that no `grant_…` method covers. `id` must be unique within the
    /// account.
    #[track_caller]
    pub fn grant_project_role(&self, id: &str, role: &str) -> google::ProjectIamMember {
        self.scope.add(
            id,
            google::ProjectIamMember::builder()
                .project(self.account.project())
                .role(role)
                .member(self.member())
                .build(),
        )
    }

    /// The id of a grant in a resource's scope. It has the account's name, so moving the account does not change the
    /// grant's address.
    pub(super) fn grant_id(&self, intent: &str) -> String {
        format!("{intent}_{}", self.name)
    }

    pub(super) fn resource_name(&self) -> Expr<String> {
        self.account.name()
    }
}

impl Grantee for ServiceAccountRef {
    fn service_account(&self) -> &ServiceAccountRef {
        self
    }
}
