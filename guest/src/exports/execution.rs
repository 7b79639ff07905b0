//! The exports of `execution`.
