//! The execution routes.
