//! An independent model of the rules.
