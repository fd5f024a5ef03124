//! The baseline policies' rules for Kubernetes and Helm. They are compiled even without the `kubernetes` feature, so
//! they use no bindings.

pub mod names;
