//! `Debug` for handles.

/// Implements `Debug` with the values of some getters. Deriving it would need `Debug` for the handle's whole scope.
macro_rules! debug_with_getters {
    ($handle:ident: $($getter:ident),+) => {
        impl std::fmt::Debug for $handle {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($handle))$(.field(stringify!($getter), &self.$getter()))+.finish_non_exhaustive()
            }
        }
    };
}
pub(crate) use debug_with_getters;
