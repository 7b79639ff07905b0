//! The names of commands and variables that mean something to a shell.

/// The builtins that are followed, and never given as a program.
pub fn changes_shell(name: &str) -> bool {
    matches!(
        name,
        ":" | "break"
            | "cd"
            | "continue"
            | "exec"
            | "exit"
            | "export"
            | "popd"
            | "pushd"
            | "read"
            | "return"
            | "set"
            | "shift"
            | "unset"
            | "wait"
    )
}

/// Why a command of this name cannot be seen through, if it cannot.
pub fn opaque_command(name: &str, in_zsh: bool) -> Option<&'static str> {
    const CHANGES_SHELL: &str = "this builtin changes the shell in a way that is not followed";
    Some(match name {
        "eval" | "source" | "." | "trap" | "fc" => "this builtin runs text that cannot be seen",
        "alias" | "unalias" | "hash" | "enable" => "this builtin changes what later commands mean",
        "let" | "declare" | "typeset" | "local" | "readonly" | "mapfile" | "readarray"
        | "getopts" => "this builtin can evaluate text as it sets a variable",
        "shopt" | "bind" | "compgen" | "complete" | "compopt" | "history" | "fg" | "bg"
        | "times" | "logout" | "suspend" | "chdir" => CHANGES_SHELL,
        "!" | "{" | "}" | "[[" | "]]" | "case" | "coproc" | "do" | "done" | "elif" | "else"
        | "esac" | "fi" | "for" | "function" | "if" | "in" | "select" | "then" | "time"
        | "until" | "while" => "shells differ in whether this is a reserved word here",
        "-" | "autoload" | "bindkey" | "bye" | "dirs" | "disable" | "echotc" | "echoti"
        | "emulate" | "end" | "float" | "foreach" | "functions" | "getln" | "integer" | "limit"
        | "nocorrect" | "noglob" | "print" | "private" | "pushln" | "r" | "rehash" | "repeat"
        | "sched" | "setopt" | "ttyctl" | "unfunction" | "unhash" | "unlimit" | "unsetopt"
        | "vared" | "zcompile" | "zformat" | "zle" | "zmodload" | "zparseopts" | "zregexparse"
        | "zstyle"
            if in_zsh =>
        {
            "in zsh this is a builtin or a reserved word, which is not followed"
        }
        "[" => return None,
        _ if name.starts_with('%')
            || (name.contains(['=', '[']) && !name.starts_with(['/', '.'])) =>
        {
            "a shell may read this name as an assignment or a job"
        }
        _ => return None,
    })
}

/// Whether setting the variable changes how bash or dash reads or runs commands, or evaluates the value.
pub fn is_special(name: &str) -> bool {
    name.starts_with("BASH")
        || name.starts_with("COMP_")
        || name.starts_with("HIST")
        || name.starts_with("PROMPT")
        || matches!(
            name,
            "_" | "CDPATH"
                | "COLUMNS"
                | "DIRSTACK"
                | "ENV"
                | "EPOCHREALTIME"
                | "EPOCHSECONDS"
                | "EUID"
                | "EXECIGNORE"
                | "FUNCNAME"
                | "FUNCNEST"
                | "GLOBIGNORE"
                | "GLOBSORT"
                | "GROUPS"
                | "HOME"
                | "IFS"
                | "LINENO"
                | "LINES"
                | "MAILCHECK"
                | "OLDPWD"
                | "OPTARG"
                | "OPTERR"
                | "OPTIND"
                | "PIPESTATUS"
                | "POSIXLY_CORRECT"
                | "PPID"
                | "PS0"
                | "PS1"
                | "PS2"
                | "PS3"
                | "PS4"
                | "PWD"
                | "RANDOM"
                | "SECONDS"
                | "SHELLOPTS"
                | "SHLVL"
                | "SRANDOM"
                | "TMOUT"
                | "UID"
        )
}

/// The same for zsh, where `path` is `PATH` and `commands` is the table of programs.
pub fn is_special_in_zsh(name: &str) -> bool {
    ["ZSH_", "ZLE_", "zsh_", "dis_", "TRY_BLOCK_"].iter().any(|prefix| name.starts_with(prefix))
        || matches!(
            name,
            "ARGC"
                | "ARGV0"
                | "DIRSTACKSIZE"
                | "EGID"
                | "ERRNO"
                | "FIGNORE"
                | "FPATH"
                | "GID"
                | "KEYBOARD_HACK"
                | "KEYTIMEOUT"
                | "LISTMAX"
                | "LOGCHECK"
                | "MATCH"
                | "MBEGIN"
                | "MEND"
                | "MODULE_PATH"
                | "NULLCMD"
                | "PSVAR"
                | "READNULLCMD"
                | "REPORTMEMORY"
                | "REPORTTIME"
                | "SAVEHIST"
                | "STTY"
                | "TMPPREFIX"
                | "TMPSUFFIX"
                | "TTYIDLE"
                | "USERNAME"
                | "WATCH"
                | "ZDOTDIR"
                | "aliases"
                | "argv"
                | "builtins"
                | "cdpath"
                | "commands"
                | "dirstack"
                | "fignore"
                | "fpath"
                | "funcfiletrace"
                | "funcsourcetrace"
                | "funcstack"
                | "functions"
                | "functions_source"
                | "functrace"
                | "galiases"
                | "histchars"
                | "history"
                | "historywords"
                | "jobdirs"
                | "jobstates"
                | "jobtexts"
                | "keymaps"
                | "mailpath"
                | "manpath"
                | "mapfile"
                | "match"
                | "mbegin"
                | "mend"
                | "module_path"
                | "modules"
                | "nameddirs"
                | "options"
                | "parameters"
                | "patchars"
                | "path"
                | "pipestatus"
                | "prompt"
                | "psvar"
                | "reswords"
                | "saliases"
                | "signals"
                | "status"
                | "termcap"
                | "terminfo"
                | "userdirs"
                | "usergroups"
                | "watch"
                | "widgets"
        )
}

/// Whether the shell may well have inherited the variable. Then a plain assignment reaches
/// programs, as if it were exported.
pub fn is_often_exported(name: &str) -> bool {
    const STARTS: &str = "AWS_ BUN_ BUNDLE_ CARGO CGO_ CMAKE_ CONDA_ COREPACK_ CURL_ DENO_ DOCKER_ DOTNET_ \
        DYLD_ GCC_ GEM_ GH_ GITHUB_ GIT_ GNUPG GO GRADLE_ GREP_ JAVA JDK_ JUST_ KUBE LC_ LD_ LESS MAKE MAN \
        MAVEN_ MISE_ NODE_ NPM_ NVM_ PERL PIP_ PNPM_ POETRY_ PYENV_ PYTEST_ PYTHON RBENV_ RIPGREP_ RUBY RUST \
        SSH_ SSL_ SUDO_ UV_ XDG_ YARN_ _JAVA npm_";
    const ENDS: &str =
        "ASKPASS EDITOR FLAGS PAGER PATH _COMMAND _CONFIG _HOME _OPTIONS _OPTS _PROXY _proxy";
    const WHOLE: &str = "AR BROWSER CC CPP CXX DISPLAY LANG LANGUAGE LD SHELL TERM TERMINFO TMPDIR TZ \
        VIRTUAL_ENV VISUAL";
    (name.contains('_') || !name.contains(|letter: char| letter.is_ascii_lowercase()))
        && (STARTS.split(' ').any(|start| name.starts_with(start))
            || ENDS.split(' ').any(|end| name.ends_with(end))
            || WHOLE.split(' ').any(|whole| name == whole))
}
