//! Which interfaces an instance of the evaluator has. Fewer load faster.
//!
//! The build script reads this list too, and fails if the component lacks one of them. An export set must
//! also name each interface whose types its own interfaces use.

macro_rules! export_sets {
    ($($name:ident: $interfaces:expr),+ $(,)?) => {
        #[derive(Clone, Copy, Debug)]
        pub enum ExportSet {
            $($name),+
        }

        /// In the enum's order. No list means every interface.
        pub const EXPORT_SETS: &[(ExportSet, Option<&[&str]>)] = &[$((ExportSet::$name, $interfaces)),+];
    };
}

export_sets! {
    Whole: None,
    Decisions: Some(&["types", "actions"]),
    Commands: Some(&["types", "queries", "commands"]),
    Hooks: Some(&["types", "queries", "hooks"]),
}
