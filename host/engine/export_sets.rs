//! Which interfaces an instance of the evaluator has. Fewer load faster.
//!
//! The build script reads this list too, and fails if the component lacks one of them. A shell must
//! also name each interface whose types its own interfaces use.

macro_rules! shells {
    ($($name:ident: $interfaces:expr),+ $(,)?) => {
        #[derive(Clone, Copy, Debug)]
        pub enum Shell {
            $($name),+
        }

        /// In the enum's order. No list means every interface.
        pub const SHELLS: &[(Shell, Option<&[&str]>)] = &[$((Shell::$name, $interfaces)),+];
    };
}

shells! {
    Whole: None,
    Decisions: Some(&["types", "actions"]),
    Commands: Some(&["types", "queries", "commands"]),
    Hooks: Some(&["types", "queries", "hooks"]),
}
