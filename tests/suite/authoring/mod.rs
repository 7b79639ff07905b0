//! Writing and debugging documents.
