use holdshort_evaluator::commands::shell::{self, Context, Dialect, Kind, Part};

use super::{assert_reads, context, read, reason, show_directories, show_part};

#[test]
fn every_command_is_a_part() {
    assert_reads(&[
        ("a | b |& c && ! d || e & f\ng", "a; b; c; d; e; f; g"),
        ("if a; then b; elif c; then d; else e; fi", "a; b; c; d; e"),
        ("until a; do b; done; for x in; do c; done", "a; b; c"),
        ("case $(a) in (x|$(b)) c;; y) d;& *) esac", "a; b; c; d"),
        ("exit; a", "a"),
        ("{ (a) }; time (b)", "a; b"),
        ("for f do a \"$f\"; done", "a ‹I›"),
        ("[[ 1 -eq -1 ]]", "test 1 -eq -1"),
        ("[[ $T == a* && ! -f b ]]", "test ‹I› = a*; test -f b"),
        (
            "set -euo pipefail; [ \"$(a)\" = b ]; printf '%s %d' a 1",
            "a; [ ‹O› = b ]; printf '%s %d' a 1",
        ),
    ]);
}

#[test]
fn a_value_is_known_only_if_every_way_gives_it() {
    assert_reads(&[
        ("x=a; q && x=b; p \"$x\"", "q; p ‹O›"),
        ("x=a; q && x=b && p $x", "q; p b"),
        ("q && x=b; p \"$x\"", "q; p ‹I›"),
        ("x=a; (x=b); x=c & y=$(x=d); x=e | q; p $x", "q; p a"),
        ("x=a; q | x=b; p \"$x\"", "q; p ‹O›"),
        ("x=a; if q; then x=b; exit 1; fi; p $x", "q; p a"),
        ("x=a; { x=b; } >f; p \"$x\"", ">f; p ‹O›"),
        ("x=a; case q in a) x=b;& b) p \"$x\";; esac", "p ‹O›"),
        ("x=a; read -r x && p \"$x\"; y=a; unset y; p \"$y\"", "p ‹O›; p ‹O›"),
        ("x=a; x=b y=$x p >\"$x\"", "x=b y=‹O› p >‹O›"),
        ("x=a; x=b y=$x p", "x=b y=‹O› p"),
        ("x=a; x=b >\"$x\"", ">‹O›"),
        ("x=1; q && x=a; p \"$x\"", "q; p ‹O›"),
        ("x=a; read -d : x; p \"$x\"", "p ‹O›"),
    ]);
}

#[test]
fn exported_variables_reach_later_programs() {
    assert_reads(&[
        ("export a=1 b; c=2; p", "a=1 b=‹I› p"),
        ("export a=1; a=2; b=3 p", "a=1; a=2 b=3 p"),
        ("(export a=1); p", "a=1; p"),
        ("x=1; if q; then export x; fi; p", "q; x=1 p"),
        (
            "export a=1 c=3; if q; then export b=2; fi; p $a $c",
            "a=1 c=3 q; b=2; a=1 b=‹I› c=3 p 1 3",
        ),
        ("PATH=.; FILE=a; p", "PATH=. p"),
        ("unset GIT_DIR; p", "GIT_DIR=‹O› p"),
        ("for PAGER in a; do p; done", "PAGER=a p"),
        ("p; for PAGER in a; do :; done", "p; PAGER=a"),
    ]);
}

#[test]
fn loops_cover_every_turn() {
    assert_reads(&[
        ("for f in a 'b c'; do p \"$f\"; done; p \"$f\"", "p a; p 'b c'; p 'b c'"),
        ("for f in s/*; do p \"$f\" \"$f.o\" $f; done", "p glob:s/* ‹s/O› ‹s/O›*"),
        ("for f in *; do (cd /a && p \"$f\"); done", "cd /a; p ‹O›"),
        ("for f in a$(q) $T; do p \"$f\"; done", "q; p ‹O›; p ‹I›"),
        ("x=a; y=a; while q; do p \"$y\"; y=$x; x=$T; done", "q; p ‹I›"),
        ("for f in a; do x=a; q && break; x=b; done; p \"$x\"", "q; p ‹O›"),
        ("while IFS= read -r line; do p \"$line\"; done <f", "<f; p ‹O›"),
        ("for f in a *; do p \"$f\"; cd /b || exit; done", "p a; cd /b; p ‹O›; cd /b"),
        ("x=a; for f in a; do break; done; x=b; for f in a; do :; done; p $x", "p b"),
        ("x=a; break; x=b; for f in a; do :; done; p $x", "p b"),
    ]);
}

#[test]
fn cd_is_followed_and_so_is_its_failure() {
    for (text, expected) in [
        ("cd a && p", "/app/a"),
        ("cd a; p", "/app /app/a"),
        ("cd a || p", "/app"),
        ("! cd a || p", "/app/a"),
        ("cd a || exit 1; p", "/app/a"),
        ("cd a || exit >f; p", "/app /app/a"),
        ("cd a || (exit); p", "/app /app/a"),
        ("(cd a); cd b & cd c | q; p", "/app"),
        ("q | cd a && p", "/app /app/a"),
        ("time cd a && p", "/app /app/a"),
        ("command cd a && p", "/app /app/a"),
        ("cd && p", "/home/me"),
        ("cd /a/./b/ && p", "/a/b"),
        ("cd a/.. && p", "/app /app/a/.."),
        ("cd -P a && cd b && cd ../.. && p", "/app/a/./.. /app/a/./b/../.."),
        ("cd a && cd /b && cd - && p", "/app/a"),
        ("cd - && p", "?"),
        ("cd +1 && p", "?"),
        ("cd \"$(q)\" && cd a && p", "?"),
        ("cd \"$(q)\" && cd /a && p", "/a"),
        ("pushd a && p", "/app /app/a"),
        ("popd && p", "?"),
        ("while q; do cd a; done; p", "?"),
        ("while q; do cd /a; done; p", "/a /app"),
        ("x=a; y=a; while q; do y=$x; x=b; done; p", "/app"),
        ("cd a && popd && p", "?"),
        ("{ cd a & }; p", "/app"),
        ("cd a:b && p", "/app/a:b"),
        ("for d in a b; do cd /$d || continue; p; done", "/b"),
        // zsh sends only `exit` to the background.
        ("cd a && exit & p", "/app /app/a"),
        // dash sends `cd a && q` to the background.
        ("cd a && q &>f && p", "/app /app/a"),
        ("cd a && [[ -f b || ! -f c ]] && p", "/app /app/a"),
    ] {
        let parts = read(text);
        assert_eq!(reason(&parts), None, "{text}");
        assert_eq!(show_directories(&parts.last().unwrap().directories), expected, "{text}");
    }
}

#[test]
fn a_move_names_its_targets() {
    let targets = |text: &str, cd_path: bool| {
        let parts = shell::read(text, &Context { cd_path, ..Context::new(None, "/app") });
        let Kind::Move(targets) = &parts[0].kind else { panic!("{text} moves nothing") };
        show_directories(targets)
    };
    assert_eq!(targets("cd a", false), "/app/a");
    assert_eq!(targets("cd a", true), "?");
    assert_eq!(targets("cd ./a", true), "/app/a");
    assert_eq!(targets("cd", false), "?");
}

#[test]
fn parts_say_what_may_run_before_them() {
    let order =
        |text| read(text).iter().map(|part| (part.follows, part.repeats)).collect::<Vec<_>>();
    assert_eq!(order("a; b $(c)"), [(0, false), (1, false), (2, false)]);
    assert_eq!(order("a | b; c"), [(2, false), (2, false), (2, false)]);
    assert_eq!(order("a & b; c"), [(3, false), (1, false), (2, false)]);
    assert_eq!(order("a <(b); c"), [(3, false), (1, false), (2, false)]);
    assert_eq!(order("while a; do b; done; c"), [(2, true), (2, true), (2, false)]);
}

#[test]
fn a_script_inherits_the_directory_but_not_a_changed_home() {
    let context = Context::new(Some("/home/me"), "/app");
    let outer = shell::read("cd a && HOME=/b sh", &context);
    let inner = shell::read("p ~", &context.inside(&outer[1], Dialect::Any));
    assert_eq!(show_part(&inner[0]), "p ‹I›");
    assert_eq!(show_directories(&inner[0].directories), "/app/a");
}

#[test]
fn a_script_has_the_cdpath_and_the_temp_folder_that_it_is_given() {
    let outer = Context { fresh_temp: Some("/tmp/fresh"), ..context(Dialect::Any) };
    let inside = |text| {
        let inner = outer.inside(shell::read(text, &outer).last().unwrap(), Dialect::Any);
        (inner.cd_path, inner.fresh_temp, inner.depth)
    };
    assert_eq!(inside("sh"), (false, Some("/tmp/fresh"), 1));
    assert_eq!(inside("CDPATH=/a TMPDIR=/b sh"), (true, None, 1));
}

#[test]
fn in_git_bash_cd_may_name_a_drive() {
    let context = Context { has_drives: true, ..Context::new(None, "C:/app") };
    for (text, expected) in [
        ("cd D:/x && p", "D:/x"),
        (r"cd 'D:\x' && p", "D:/x"),
        ("cd ab/c && p", "C:/app/ab/c"),
        ("cd D:x && p", "?"),
        (r"cd 'a\b' && p", "?"),
        ("cd //host/x && p", "?"),
    ] {
        assert_eq!(
            show_directories(&shell::read(text, &context)[1].directories),
            expected,
            "{text}"
        );
    }
}

#[test]
fn the_harmless_forms_of_builtins_are_followed() {
    assert_reads(&[
        ("shift 1; wait 1 $!; for f in a; do break 1; done", ""),
        ("set -e; p $T", "p ‹I›*"),
        ("export; jobs -l; COLUMNS=80 p", "export; jobs -l; COLUMNS=80 p"),
        ("[ -t 1 -a x ]", "[ -t 1 -a x ]"),
        ("printf \"a$T\"; printf %%%s a", "printf ‹aI›; printf %%%s a"),
        ("printf %d -1.5 $?", "printf %d -1.5 ‹N›"),
    ]);
}

#[test]
fn parts_say_where_their_input_comes_from_and_whether_they_only_append() {
    let each = |text, ask: fn(&Part<'_>) -> bool| Vec::from_iter(read(text).iter().map(ask));
    assert_eq!(each("a | b >f | c <f", |part| part.is_piped), [false, true, false]);
    assert_eq!(each("a | b $(c)", |part| part.is_piped), [false, false, true]);
    assert_eq!(each("a >f | b; c <f", |part| part.has_input()), [false, true, true]);
    assert_eq!(each("a >>f; b >>f >g; c <>f", |part| part.only_appends), [true, false, false]);
    assert!(read("{ a; } >>f")[0].only_appends && !read("{ a; } >f")[0].only_appends);
}
