use holdshort_evaluator::commands::shell::Dialect;

use super::{read, read_as, reason};

#[track_caller]
fn assert_opaque(cases: &[&str]) {
    for text in cases {
        assert!(reason(&read(text)).is_some(), "{text}");
    }
}

#[test]
fn syntax_errors_are_opaque() {
    assert_opaque(&[
        "p 'a",
        "p \"a",
        "p `a",
        "p $(a",
        "p ${a",
        "p $'a",
        "(p",
        "p)",
        "{ p }",
        "{ }",
        "()",
        ";",
        "p;;",
        "p & ;",
        "p &&",
        "p |",
        "| p",
        "p >",
        "p > >a",
        "p | ! q",
        "if p; fi",
        "if p; then q",
        "fi",
        "for 1 in a; do p; done",
        "for x in a; p",
        "while p; do done",
        "case a in b p;; esac",
        "{ p; } q",
        "{ (p) >a }",
        "p <<E",
        "p <<E\na",
        "[[ ]]",
        "[[ a b ]]",
        "[[ -a = b ]]",
        "!",
        "p\0",
    ]);
}

#[test]
fn whatever_can_evaluate_text_is_opaque() {
    assert_opaque(&[
        "$p",
        "\"$(q)\"",
        "p*",
        "<(p)",
        "eval p",
        "e\\val p",
        "x=eval; $x p",
        "command eval p",
        "builtin . f",
        "source f",
        "alias p=q",
        "trap p EXIT",
        "hash -p q p",
        "f() { p; }",
        "function f { p; }",
        "jobs -x p",
        "p $((x))",
        "p $[x]",
        "((x))",
        "let x",
        "for ((;;)); do p; done",
        "a[x]=1",
        "a[ x ]=1",
        "a=(b)",
        "x+=a",
        "p ${a[x]}",
        "p ${a[0]}",
        "p ${#x:-a}",
        "p ${1:-a}",
        "x=a$?; p $((x))",
        "x=$!; p $(($x + 1))",
        "p ${!x}",
        "p ${x@P}",
        "p ${x:y}",
        "p ${x:08}",
        "p ${x:=a}",
        "p ${x:?}",
        "p ${ q; }",
        "p ${x:-'a'}",
        "p $\"a\"",
        "declare -i x",
        "read 'a[x]'",
        "read -a x",
        "unset 'a[x]'",
        "export $x",
        "export x={a,b}",
        "wait -p x",
        "exit x",
        "shift x",
        "printf -v x a",
        "printf \"$x\" a",
        "printf %n x",
        "printf -- %n x",
        "printf %5% x",
        "printf \"a$x\" b",
        "x=1; q && x=-1; wait \"$x\"",
        "break x",
        "break 0",
        "printf - %d x",
        "test -v x",
        "[ -t x ]",
        "[ $x ]",
        "[ \"$x\" \"$y\" ]",
        "[ \"$x\" $! y ]",
        "[ * ]",
        "[[ -v x ]]",
        "[[ x -eq 1 ]]",
        "p >&'$(q)'",
        "p >&$x",
        "RANDOM=x",
        "COLUMNS=x p",
        "PS4=a",
        "p `q \\`r\\``",
    ]);
}

#[test]
fn changes_to_the_shell_are_opaque() {
    assert_opaque(&[
        "IFS=a",
        "IFS=a p",
        "export BASH_ENV=f",
        "read CDPATH",
        "HOME=/a",
        "unset PWD",
        "for IFS in a; do p; done",
        "set -f",
        "set -a",
        "set -o posix",
        "set -- a",
        "shopt -s dotglob",
        "exec -a p q",
        "command -p p",
        "x=1 :",
        "x=1 cd a",
        "x=1 read a",
        "set -o xtrace; p $TOKEN",
        "x=; y=1 $x",
        "cd a b",
        "command export x=1",
        "exit 1 2",
        "time x=1",
        "set -x; x=$TOKEN",
        "while p; do : $TOKEN; set -x; done",
    ]);
}

#[test]
fn a_redirection_that_is_more_than_it_seems_is_opaque() {
    assert_opaque(&[
        "p </dev/tcp/h/1",
        "x=/dev/udp; p >$x/h/1",
        "p 1<f >/dev/stdout",
        "p <f >&0 >/dev/stdout",
        "p >&1a",
    ]);
}

#[test]
fn forms_on_which_shells_differ_are_opaque() {
    assert_opaque(&[
        "p *(e:'q':)",
        "p =(q)",
        "p <()",
        "p \"`q \"{a,b}\"`\"",
        "p ${(e)x}",
        "p 12>f",
        "p {x}>f",
        "p 2&>f",
        "p <1-2>f",
        "p a\\",
        "p\\\nq",
        "p $\\\n(q)",
        "(\\\n(x))",
        "p {a,}",
        "p {a,b}}",
        "p a}b{c,d}",
        "p {1..'3'}",
        "p =\"q\"",
        "p a<(q)",
        "p <(q)a",
        "p \"$x\\\nq\"",
        "time { p; }",
        "p {01..3}",
        "p {1..$x}",
        "p $x{a,b}",
        "p {$,}x",
        "p $'\\u0041'",
        ">f ! p",
        "p | time q",
        "time -o f p",
        "p <<E\nE\\\n\nq\nE",
        "p \"$(cat <<'E'\nE)\nE\n)\"",
        "p <<E $(q\n)\nE",
        "p <<E\n$(q\n)\nE",
        "p <<$x\n$x",
        "p <<a,b\na,b",
        "p <<=a\n=a",
        "p <<a'\\'b\nab",
        "p <<E\na\\\nE\nE",
        "p $(q <<E\nE\nu\n)",
        "p $(q <<E; r\nE\n)",
    ]);
}

#[test]
fn what_only_dash_or_zsh_reads_differently_is_plain_in_a_bash_script() {
    for text in [
        "p =q",
        "p ''=q",
        "p ''~",
        "x=a:=q",
        "p $x:h",
        "p \"$x[1]\"",
        "p $=x",
        "p $#x",
        "p $xé",
        "p a}",
        "{p",
        "p >!f",
        "p &! q",
        "<f",
        "path=a",
        "for path in a; do p; done",
        "noglob p",
        "print a",
        "printf %d x",
        "p &>f q",
        "p $'a\\'b'",
        "[[ a || q ]]",
    ] {
        assert!(reason(&read(text)).is_some(), "{text}");
        assert_eq!(reason(&read_as(Dialect::Bash, text)), None, "{text}");
    }
}

#[test]
fn commands_in_and_around_an_opaque_form_are_still_listed() {
    for text in [
        "wipe\np 'a",
        "f() { wipe; }",
        "p $((1 + $(wipe)))",
        "p ${a[`wipe`]}",
        "a=(b $(wipe))",
        "a=(b); wipe",
        "a=(\")\" b); wipe",
        "a=(')' b); wipe",
        "function f { wipe; }",
        "program a\\\nb; wipe",
        "p *(.); wipe",
        "eval a; wipe",
        "((1)) && wipe",
        "for ((;;)); do wipe; done",
        "if wipe; then",
    ] {
        let parts = read(text);
        assert!(reason(&parts).is_some(), "{text}");
        assert!(parts.iter().any(|part| part.words == ["wipe".into()]), "{text}");
    }
}
