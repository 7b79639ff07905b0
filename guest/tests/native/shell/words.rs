use holdshort_evaluator::commands::shell::Dialect;

use super::{assert_reads, read, read_as, show_part};

#[test]
fn quotes_are_removed() {
    assert_reads(&[
        ("", ""),
        (" # nothing; wipe\n", ""),
        ("git \t \"pu\"sh a#b # c", "git push a#b"),
        (r"p 'a\' b\ c \; '' é\é", r"p a\ 'b c' ; '' éé"),
        (r#"p "a\$b\"\\\n" "$" a$ "^$""#, r#"p a$b"\\n $ a$ ^$"#),
        ("p a \\\n  b\\\n c \"d\\\ne\"", "p a b c de"),
        ("p >\u{a0}", "p >\u{a0}"),
        ("p if then ! { = == [ ] .[]", "p if then ! { = == [ ] .[]"),
        (r"p $'a\tb\x41\101'", "p $a\\tb\\x41\\101; p a\tbAA"),
    ]);
}

#[test]
fn variables_that_the_string_set_are_known() {
    assert_reads(&[
        ("x=a; p $x ${x}b \"$x\"", "p a ab a"),
        ("x=; p $x \"$x\" $x''", "p '' ''"),
        ("x=a y=$x; p $y", "p a"),
        ("x=a; x=b p $x; p $x", "x=b p a; p a"),
        ("p $HOME/a \"$PWD\"; cd /b && p $PWD", "p /home/me/a /app; cd /b; p /b"),
        ("f=a.rs; p ${f%.rs} ${f#a} ${f:-b} ${f%.*}", "p a .rs a.rs ‹O›*"),
        ("x=-v; x=$x$x; p $x", "p -v-v"),
    ]);
}

#[test]
fn other_values_keep_what_is_certain() {
    assert_reads(&[
        ("p $T \"$T\" \"a$T\" \"$@\" $1", "p ‹I›* ‹I› ‹aI› ‹I›* ‹I›*"),
        ("p $? a$$ $?b \"${#T}\" \"${PIPESTATUS[0]}\"", "p ‹N› ‹aN› ‹O› ‹N› ‹N›"),
        ("p \"a$(q)\" `u` \"$(s)\"*", "q; u; s; p ‹aO› ‹O›* ‹O›*"),
        ("x=$T; y=\"a b$(q)\"; p \"$x\" \"$y\" $y", "q; p ‹I› ‹a bO› ‹aO›*"),
        ("p \"${T:+set}\" \"${T:-a}\" \"${x:+$@}\" ${x:-$(q)}", "q; p ‹O› ‹I› ‹I›* ‹I›*"),
        ("p <(q) > >(u)", "q; u; p pipe >pipe"),
    ]);
}

#[test]
fn globs_keep_their_patterns() {
    assert_reads(&[
        ("p *.rs 'a*'? ~/[a-c]x \\* \"*\"", r"p glob:*.rs glob:a\*? glob:/home/me/[a-c]x * *"),
        ("p a[^b] a[b\"-\"c] a/***/b a[[:alpha:]]", "p ‹aO›* ‹aO›* ‹a/O›* ‹aO›*"),
        ("x=*; p \"$x\"", "p *"),
    ]);
}

#[test]
fn a_tilde_is_home_only_where_a_path_starts() {
    assert_reads(&[
        ("p ~ ~/a '~' a~ --b=~ ~root", "p /home/me /home/me/a ~ a~ --b=~ ‹I›"),
        ("x=~/a:~; p $x", "p /home/me/a:/home/me"),
        ("export x=~/a", "x=/home/me/a"),
    ]);
}

#[test]
fn each_shells_reading_is_a_part() {
    assert_reads(&[
        ("x='a b'; p $x", "p 'a b'; p a b"),
        ("x='*'; p $x", "p *; p glob:*"),
        ("p a{b,c{d,}} {3..1}", "p a{b,c{d,}} {3..1}; p ab acd ac 3 2 1"),
        ("p {} HEAD@{1}..@{u} '{a,b}'", "p {} HEAD@{1}..@{u} {a,b}"),
        ("p a=~/b", "p a=~/b; p a=/home/me/b"),
        ("p >{a,b}", "p >a >b >{a,b}"),
        ("p >*.rs", "p >glob:*.rs >*.rs"),
        (">a", "cat >a"),
    ]);
    let shown = |dialect| {
        read_as(dialect, "x='a b'; p $x {c,d}").iter().skip(1).map(show_part).collect::<Vec<_>>()
    };
    assert_eq!(shown(Dialect::Bash), ["p a b c d"]);
    assert_eq!(shown(Dialect::Zsh), ["p 'a b' c d"]);
    assert_eq!(shown(Dialect::Dash), ["p a b {c,d}", "p a b c d"]);
}

#[test]
fn redirections_name_their_files() {
    assert_reads(&[
        ("p <a >b >>c >|d 2>e <>f 2>&1 >&2 3<&- >&g", "p <a >b >c >d >e <f >f >g"),
        (">a p b &>c", "p b >a >c"),
        ("{ p; } >a; (q) 2>b", ">a; p; >b; q"),
        ("p <<<\"a $T\"", "p <<‹a I›"),
        ("exec >a; exec p; command q; time -p u; command -v s", ">a; p; q; u; command -v s"),
    ]);
}

#[test]
fn here_documents_are_text_unless_they_substitute() {
    assert_reads(&[
        ("p <<'E' && q\n$(a) \\\nE\nu", "p <<'$(a) \\\n'; q; u"),
        ("p <<E\n\\$a \"`q`\" $(u)\nE", "q; u; p <<‹$a \"O›"),
        ("p <<-A <<\\B\n\ta\n\t\tb\n\tA\n\tA\nB", "p <<'a\nb\n' <<'\tA\n'"),
        ("p \"$(cat <<'E'\nIt's `a` )\n\nE\n)\"", "cat <<'It's `a` )\n\n'; p 'It's `a` )'"),
        ("p \"$(cat 3<<E\na\nE\n)\"", "cat <<'a\n'; p ‹O›"),
        ("p \"$(cat <<E | q\na\nE\n)\"", "cat <<'a\n'; q; p ‹O›"),
    ]);
}

#[test]
fn spans_hold_the_command_as_written() {
    let text = "é a >b && { c `d e`; } 2>f # g";
    let written: Vec<_> =
        read(text).iter().map(|part| text.get(part.span.start..part.span.end).unwrap()).collect();
    assert_eq!(written, ["é a >b", "{ c `d e`; } 2>f", "d e", "c `d e`"]);
}
