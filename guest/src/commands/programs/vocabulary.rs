//! The words that a description may use. The build script and the evaluator share this file.

/// Declares an enum whose variants have names in the data files.
macro_rules! named {
    ($(#[$doc:meta])* $kind:ident { $($(#[$about:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $kind { $($(#[$about])* $variant,)* }

        #[allow(dead_code, reason = "the build script reads names, and the manual prints some")]
        impl $kind {
            pub fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

named! {
    /// What a word is to the program: an operand, or the value of an option.
    Role {
        /// Text that names no file and starts nothing.
        Text = "text",
        /// The same, as the value of an option that takes it even if it starts with `-`.
        AnyText = "any",
        /// Digits. As the value of an option it may be left out, as in `make -j test`.
        Number = "number",
        /// Letters, digits and `-_.@/`, with no `..`: a name that may become part of a path.
        Name = "name",
        /// A path whose names and metadata are seen.
        List = "list",
        ListTree = "list-tree",
        Read = "read",
        /// A folder that is searched.
        ReadTree = "read-tree",
        /// A folder whose files are shown or packed whole, so that each is judged.
        ReadAll = "read-all",
        /// A file that is read, unless it is `@FILE`, which holds more options.
        Object = "object",
        /// A file that is read, unless it is `HOST:FILE`.
        Archive = "archive",
        /// A file that is read, or if it is missing, the one with `.gz` or the like added.
        Gzipped = "gzipped",
        /// The same with `.zip`, and the program matches wildcards in it.
        Zip = "zip",
        /// Text that is sent, in which `@FILE` and `file:` URLs read a file.
        Request = "request",
        /// A script that the shell itself runs. Only a Python environment's `activate` is covered.
        Sourced = "sourced",
        Write = "write",
        WriteTree = "write-tree",
        /// A file that is read, then written.
        Edit = "edit",
        Remove = "remove",
        /// A path that is made a link, or may become one.
        Link = "link",
        /// Code or configuration that is run, and so must be the project's.
        Code = "code",
        /// The same, and rewritten by a formatter.
        Formatted = "formatted",
        /// The folder that the program enters first.
        Folder = "folder",
        Copied = "copied",
        /// The same, but a folder's entries go into the target itself.
        Contents = "contents",
        Moved = "moved",
        /// Where the copied or moved paths go.
        Target = "target",
        /// A program in one of these languages. Only plain forms are covered.
        Sed = "sed",
        Awk = "awk",
        Jq = "jq",
        Yq = "yq",
        /// A file that is read, unless it is gawk's `/inet/…`.
        AwkInput = "awk-input",
        /// The name of a task, which must say build, test, lint or the like, and nothing else.
        Task = "task",
        /// The same, after the path of a Gradle project, or one of Gradle's usual tasks.
        GradleTask = "gradle-task",
        /// A word that a task runner hands on to the task.
        TaskArgument = "task-argument",
        /// A Go package: a folder of the project, or an import path with no version.
        GoPackage = "go-package",
        /// A test for `unittest`, by its file or its module, which must be the project's.
        PythonTest = "python-test",
        /// A git revision, `REVISION:PATH` or pathspec whose content may be shown.
        Revision = "revision",
        /// The same for `git diff`, which outside a working tree compares files on disk.
        Compared = "compared",
        /// A pathspec whose changes are taken out of the working tree.
        Stashed = "stashed",
        /// The key of a setting of git's that is printed.
        GitKey = "git-key",
        /// A repository whose settings are printed: all of them, unless a key is given.
        GitSettings = "git-settings",
        /// A repository whose remotes' URLs are printed.
        GitUrls = "git-urls",
        /// A word that makes `git config` write.
        Setting = "setting",
        /// The plain name of a branch or commit.
        Branch = "branch",
        /// The same, and the working tree is changed to it.
        CheckedOut = "checked-out",
        /// The same again, where git would also take a path.
        BranchNotPath = "branch-not-path",
        Remote = "remote",
        /// A format of git's that checks no signature, which would start gpg.
        GitFormat = "git-format",
        /// A repository, item or endpoint on github.com.
        Github = "github",
        /// A field of a GraphQL request that changes nothing.
        GraphqlField = "graphql-field",
        /// The same, where `@FILE` and placeholders are filled in, so it may not be the query.
        GraphqlVariable = "graphql-variable",
        /// A command, to the end of the words.
        Command = "command",
        /// The same, after any `NAME=VALUE` words.
        EnvCommand = "env-command",
        /// The same, with words from the standard input filled in.
        XargsCommand = "xargs-command",
        /// The text that those words replace.
        Placeholder = "placeholder",
        /// A command whose program must be in `node_modules/.bin`.
        NodeCommand = "node-command",
        /// A Python module and its arguments, read as the program of that name.
        Module = "module",
        /// A shell script's text.
        Script = "script",
        /// The same, in all the remaining words.
        JoinedScript = "joined-script",
        /// The file that a shell reads its script from.
        ScriptFile = "script-file",
        /// The remaining words, which go to code that is not described.
        Rest = "rest",
    }
}

impl Role {
    /// Whether it takes all the words that are left, options included.
    pub fn takes_the_rest(self) -> bool {
        use Role::{Command, EnvCommand, JoinedScript, Module, NodeCommand, Rest, XargsCommand};
        matches!(
            self,
            Command | EnvCommand | XargsCommand | NodeCommand | Module | JoinedScript | Rest
        )
    }
}

named! {
    /// How a program tells its options from its operands.
    Syntax {
        /// `-abc`, `-ofile` and `--name=value`. After an operand, GNU's version of the program
        /// takes them as options and BSD's as operands, so they are judged as both.
        Posix = "posix",
        /// The same, anywhere before `--`.
        Gnu = "gnu",
        /// Each option is a word of its own, as in `-race` and `-o=file`.
        Words = "words",
        /// The same, and `--name` is `-name`.
        Go = "go",
        /// As `Posix`, but `-ab` is no bundle: it is `-a`, or an option of its own.
        Unbundled = "unbundled",
        /// As `Gnu`, but the values of a bundle's options are the words after it.
        Detached = "detached",
        /// No option matters, so every word is an operand.
        Operands = "operands",
        /// These have a grammar of their own.
        Find = "find",
        Test = "test",
        Printf = "printf",
        /// As `Posix`, with both readings of `-i`.
        Sed = "sed",
    }
}

named! {
    /// Which list an option is in.
    Standing {
        Covered = "options",
        Uncovered = "uncovered",
        /// With choices, those values are covered and the others launch.
        Launches = "launches",
    }
}

named! {
    /// How an option takes its value, by what follows its name in a description.
    Takes {
        Nothing = "",
        /// Attached, or in the next word.
        Value = "=",
        /// Attached, or not at all.
        Optional = "[=]",
        /// Whatever follows the name in the same word, as in `-Wall`.
        Suffix = "*=",
    }
}

named! {
    /// How many operands fill a slot.
    Count {
        One = "",
        Optional = "?",
        Any = "*",
        Many = "+",
    }
}

impl Count {
    pub fn repeats(self) -> bool {
        matches!(self, Self::Any | Self::Many)
    }
}

named! {
    /// What a command needs, and the sandbox does not give it.
    Lack {
        /// `sandbox.network` gives this, and none of the others.
        Network = "network",
        Credentials = "credentials",
        /// To write git's configuration or hooks.
        GitSettings = "git-settings",
        Folder = "folder",
        /// The machine's services, desktop or installed programs.
        Machine = "machine",
        /// Holdshort's own files.
        State = "state",
    }
}

named! {
    /// What must be true for a command to have a need.
    Circumstance {
        /// It names a host other than the loopback.
        RemoteHost = "remote-host",
        /// Its first operand is a URL.
        RemoteRepository = "remote-repository",
        /// The tool that it starts is not in `node_modules/.bin`.
        MissingTool = "missing-tool",
        /// Git's configuration asks for a signature.
        SignedCommits = "signed-commits",
        SignedTags = "signed-tags",
        /// It makes or deletes a branch that tracks a remote one.
        TrackedBranch = "tracked-branch",
        /// The working tree that it makes or removes is not at a writable path.
        UnwritableFolder = "unwritable-folder",
    }
}
