//! IAM roles, and grants to them.

use terrane::prelude::*;
use terrane_aws as aws;
use typed_builder::TypedBuilder;

use super::{
    lookup,
    policy::{allow, document},
};
use crate::debug::debug_with_getters;

/// An IAM role. Give it access with a resource's grant methods, such as `bucket.grant_read(&role)`.
///
/// # Enforced
///
/// It starts with no permissions, and only the principal in `trust` can assume it.
///
/// # Testing
///
/// Applied on an emulator, which does not evaluate policies.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct Role {
    /// Who may assume it.
    pub trust: Trust,
    /// The last part of its name. Default: `role`.
    #[builder(default = "role".to_owned(), setter(into))]
    pub name: String,
    /// The ARN of the policy to use as its permissions boundary.
    #[builder(default, setter(strip_option, into))]
    pub permissions_boundary: Option<Expr<String>>,
}

/// Who may assume a role.
#[derive(Clone, Debug)]
pub struct Trust(Principal);

#[derive(Clone, Debug)]
enum Principal {
    Service { principal: String, checks_account: bool },
    Arn(Expr<String>),
    Pods { cluster_arn: Expr<String>, namespace: String, service_account: String },
}

/// A role in a stack.
#[derive(Clone)]
pub struct RoleRef {
    scope: Scope,
    name: String,
    role: aws::IamRole,
}

debug_with_getters!(RoleRef: name, arn);

/// What can be granted access: a role, or something that runs as one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be granted access",
    label = "not a role, or a service that runs as one"
)]
pub trait Grantee {
    /// The role that gets the policy.
    fn role(&self) -> &RoleRef;
}

impl Trust {
    /// ECS tasks of this account.
    pub fn ecs_tasks() -> Self {
        Self::service_for_this_account("ecs-tasks.amazonaws.com")
    }

    /// EC2 instances that have the role in their instance profile.
    pub fn ec2() -> Self {
        Self::service("ec2.amazonaws.com")
    }

    /// Lambda functions.
    pub fn lambda() -> Self {
        Self::service("lambda.amazonaws.com")
    }

    /// The AWS service with this principal, such as `states.amazonaws.com`.
    pub fn service(principal: &str) -> Self {
        Self(Principal::Service { principal: principal.to_owned(), checks_account: false })
    }

    /// An AWS service, only when it acts for this account. The service must set `aws:SourceAccount`, as
    /// `vpc-flow-logs.amazonaws.com` does.
    pub fn service_for_this_account(principal: &str) -> Self {
        Self(Principal::Service { principal: principal.to_owned(), checks_account: true })
    }

    /// The role or user with this ARN.
    pub fn principal(arn: impl IntoExpr<String>) -> Self {
        Self(Principal::Arn(arn.into_expr()))
    }

    /// The pods of one service account, through EKS Pod Identity.
    pub fn pods(cluster_arn: impl IntoExpr<String>, namespace: &str, service_account: &str) -> Self {
        let (namespace, service_account) = (namespace.to_owned(), service_account.to_owned());
        Self(Principal::Pods { cluster_arn: cluster_arn.into_expr(), namespace, service_account })
    }

    fn statement(self, scope: &Scope) -> Json {
        let assume = Json::new("sts:AssumeRole");
        let (action, principal, equal) = match self.0 {
            Principal::Service { principal, checks_account } => {
                let account = checks_account.then(|| json_expr!({ "aws:SourceAccount": lookup::account(scope) }));
                (assume, json_expr!({ "Service": principal }), account)
            }
            Principal::Arn(arn) => {
                if arn.known().is_some_and(|arn| arn == "*") {
                    scope.fail("a role that trusts `*` can be assumed from any AWS account; give an ARN");
                }
                (assume, json_expr!({ "AWS": arn }), None)
            }
            Principal::Pods { cluster_arn, namespace, service_account } => {
                let tags = json_expr!({
                    "aws:RequestTag/eks-cluster-arn": cluster_arn,
                    "aws:RequestTag/kubernetes-namespace": namespace,
                    "aws:RequestTag/kubernetes-service-account": service_account,
                });
                (
                    json_expr!([assume, "sts:TagSession"]),
                    json_expr!({ "Service": "pods.eks.amazonaws.com" }),
                    Some(tags),
                )
            }
        };
        let fields = [("Effect", Json::new("Allow")), ("Action", action), ("Principal", principal)];
        let condition = equal.map(|equal| ("Condition", json_expr!({ "StringEquals": equal })));
        Json::new(Expr::<Map<Any>>::new(fields.into_iter().chain(condition)))
    }
}

impl Component for Role {
    type Handle = RoleRef;

    fn add_to(self, scope: &Scope) -> RoleRef {
        let mut role = aws::IamRole::builder()
            .name(scope.name(&self.name))
            .assume_role_policy(document([self.trust.statement(scope)]));
        if let Some(boundary) = self.permissions_boundary {
            role = role.permissions_boundary(boundary);
        }
        RoleRef { role: scope.add("role", role.build()), scope: scope.clone(), name: self.name }
    }
}

impl RoleRef {
    /// Its ARN.
    pub fn arn(&self) -> Expr<String> {
        self.role.arn()
    }

    /// Its name.
    pub fn name(&self) -> Expr<String> {
        self.role.name()
    }

    /// Allows `actions` on `resources`, for access that no `grant_…` method covers. `id` must be unique within the
    /// role.
    #[track_caller]
    pub fn grant_actions(
        &self,
        id: &str,
        actions: impl IntoExpr<List<String>>,
        resources: impl IntoExpr<List<String>>,
    ) {
        self.add_policy(id, [allow(actions, resources)]);
    }

    /// Adds an inline policy with these statements. Use it when a statement needs a condition.
    #[track_caller]
    pub fn add_policy(&self, id: &str, statements: impl IntoExpr<Any>) -> aws::IamRolePolicy {
        self.inline_policy(&self.scope, id, id, statements.into_expr())
    }

    /// Attaches the policy that AWS manages under `name`, such as `AmazonSSMManagedInstanceCore`.
    #[track_caller]
    pub fn attach_aws_policy(&self, id: &str, name: &str) -> aws::IamRolePolicyAttachment {
        let scope = self.scope.scope(id);
        let arn = format_expr!("arn:{}:iam::aws:policy/{name}", lookup::partition(&scope));
        let attachment = aws::IamRolePolicyAttachment::builder().role(self.name()).policy_arn(arn);
        scope.add("attachment", attachment.build().same_provider_as(&self.name()))
    }

    /// Adds a grant to the `scope` of a resource. Its id has the role's name, so moving the role does not change the
    /// grant's address.
    #[track_caller]
    pub(crate) fn grant(&self, scope: &Scope, intent: &str, statements: impl IntoExpr<Any>) -> aws::IamRolePolicy {
        self.inline_policy(scope, &format!("{intent}_{}", self.name), intent, statements.into_expr())
    }

    #[track_caller]
    fn inline_policy(&self, scope: &Scope, id: &str, intent: &str, statements: Expr<Any>) -> aws::IamRolePolicy {
        // Two inline policies of one name would overwrite each other without an error, so the provider adds a unique
        // suffix.
        let policy = aws::IamRolePolicy::builder().name_prefix(format!("{intent}-")).role(self.name());
        scope.add(id, policy.policy(document(statements)).build().same_provider_as(&self.name()))
    }
}

impl Grantee for RoleRef {
    fn role(&self) -> &RoleRef {
        self
    }
}
