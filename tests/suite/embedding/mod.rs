//! Captures, replay and the conformance vectors.

mod capture;
mod replay;
mod vectors;
