//! Captures, replay and the conformance vectors.
