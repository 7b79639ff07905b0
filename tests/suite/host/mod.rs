//! What the host observes, and faults while it does.
