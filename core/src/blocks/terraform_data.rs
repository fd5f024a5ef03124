//! The engine's built-in resource.

use super::{Managed, Resource, ResourceType, body::Body};
use crate::{
    Any, Expr, IntoExpr, Value,
    expr::Object,
    schema::{BlockKind, ResourceInfo, Tags},
};

/// `terraform_data`: keeps a value in state, triggers replacements and holds provisioners, with no provider.
#[derive(Clone, Debug)]
#[repr(transparent)]
#[doc(alias = "terraform_data")]
pub struct TerraformData(Expr<Any>);

/// Builds a [`TerraformData`].
#[derive(Clone, Debug)]
#[must_use]
pub struct TerraformDataBuilder(Body);

impl TerraformData {
    /// Starts one. It has no required argument.
    pub fn builder() -> TerraformDataBuilder {
        TerraformDataBuilder(Body::new())
    }

    /// A string that changes whenever the resource is replaced.
    pub fn id(&self) -> Expr<String> {
        Expr::of(self.0.0.attribute("id".into(), Some(0)))
    }

    /// The value that it was given.
    pub fn input(&self) -> Expr<Any> {
        Expr::of(self.0.0.attribute("input".into(), Some(0)))
    }

    /// The input, known once it is applied.
    pub fn output(&self) -> Expr<Any> {
        Expr::of(self.0.0.attribute("output".into(), Some(0)))
    }

    /// The value whose change replaces it.
    pub fn triggers_replace(&self) -> Expr<Any> {
        Expr::of(self.0.0.attribute("triggers_replace".into(), Some(0)))
    }
}

impl TerraformDataBuilder {
    /// A value to keep in state.
    pub fn input(self, value: impl IntoExpr<Any>) -> Self {
        Self(self.0.set("input", 0, value))
    }

    /// A value whose change replaces the resource.
    pub fn triggers_replace(self, value: impl IntoExpr<Any>) -> Self {
        Self(self.0.set("triggers_replace", 0, value))
    }

    /// Finishes the arguments.
    pub fn build(self) -> Resource<TerraformData> {
        Resource::new(self.0)
    }
}

// SAFETY: the type is transparent over `Expr<Any>`.
unsafe impl Object for TerraformData {}
impl Managed for TerraformData {}

impl ResourceType for TerraformData {
    type Builder = TerraformDataBuilder;
    type Provider = ();
    const INFO: &'static ResourceInfo = &ResourceInfo {
        kind: BlockKind::Resource,
        type_name: "terraform_data",
        provider: None,
        tags: Tags::None,
        holds_sensitive: false,
    };

    fn editor() -> TerraformDataBuilder {
        Self::builder()
    }

    fn handle(reference: Expr<Any>) -> Self {
        Self(reference)
    }
}

impl Value for TerraformData {
    type Type = Self;
    fn into_value(self) -> Expr<Self> {
        self.0.cast()
    }
}
