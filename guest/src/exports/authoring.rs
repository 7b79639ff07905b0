//! The exports of `authoring`.
