use holdshort_evaluator::commands::shell::{Context, Dialect};

use super::{assert_reads, assert_reads_in, context, read, read_as, show_part, show_word};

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
        ("p a \\\n-b $x\\\n c", "p a -b ‹I›* c"),
        ("\\\n(p)", "p"),
        (r#"p "$'a'" "$x\a" 'a'=b 'a'~ 'a:'=b"#, "p $'a' ‹I› a=b a~ a:=b"),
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
        ("x={a,b}; p \"$x\"", "p {a,b}"),
        ("cd a; p \"$PWD\"", "cd a; p ‹O›"),
        ("cd -P a && p \"$PWD\"", "cd -P a; p ‹O›"),
        ("x=; p \"${x:-a}\"", "p ‹O›"),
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
        ("p $# $?'' \"a$@\"", "p ‹N› ‹N› ‹aI›*"),
        ("x=\"$@\"; p \"$x\"", "p ‹I›"),
        ("x=\"a b$?\"; y=\"a b$T\"; p $x $y", "p ‹aO›* ‹aI›*"),
        ("n=$?; x=\"a b$((n + 1))\"; p $x", "p ‹aO›*"),
        ("p $(nproc) $(nproc >f) $(q; u)", "nproc; nproc >f; q; u; p ‹N›* ‹O›* ‹O›*"),
    ]);
}

#[test]
fn globs_keep_their_patterns() {
    assert_reads(&[
        ("p *.rs 'a*'? ~/[a-c]x \\* \"*\"", r"p glob:*.rs glob:a\*? glob:/home/me/[a-c]x * *"),
        ("p a[^b] a[b\"-\"c] a/***/b a[[:alpha:]]", "p ‹aO›* ‹aO›* ‹a/O›* ‹aO›*"),
        ("x=*; p \"$x\"", "p *"),
        ("p *'a'[b] [a]'b'", "p glob:*a[b] glob:[a]b"),
    ]);
}

#[test]
fn a_tilde_is_home_only_where_a_path_starts() {
    assert_reads(&[
        ("p ~ ~/a '~' a~ --b=~ ~root", "p /home/me /home/me/a ~ a~ --b=~ ‹I›"),
        ("x=~/a:~; p $x", "p /home/me/a:/home/me"),
        ("export x=~/a", "x=/home/me/a"),
        ("p a:~/b", "p a:~/b"),
        ("x='a'b:~/c; y=~:a; z=~root; p $x $y \"$z\"", "p ab:/home/me/c /home/me:a ‹I›"),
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
        ("p {a..c} {1..3}", "p {a..c} {1..3}; p a b c 1 2 3"),
        ("p 'a'{b,c} {a'b'}", "p a{b,c} {ab}; p ab ac {ab}"),
        ("x='a b'; p \"$T\"$x", "p ‹I›; p ‹I›*"),
        ("x=a; p \"$T\"$x", "p ‹I›"),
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
        ("p a>f 3<g 0<h 3>&4", "p a >f <g <h"),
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
        ("p \"$(q <<E\na\nE\n)\"", "q <<'a\n'; p ‹O›"),
        ("p $(cat <<E\na b\nE\n)", "cat <<'a b\n'; p ‹O›*"),
        ("p <<1 <<E>f\na\n1\nb\nE", "p <<'a\n' <<'b\n' >f"),
    ]);
}

#[test]
fn spans_hold_the_command_as_written() {
    let text = "é a >b && { c `d e`; } 2>f # g";
    let written: Vec<_> =
        read(text).iter().map(|part| text.get(part.span.start..part.span.end).unwrap()).collect();
    assert_eq!(written, ["é a >b", "{ c `d e`; } 2>f", "d e", "c `d e`"]);
}

#[test]
fn escapes_give_control_characters() {
    let cases = [(r"p $'\a\b\e\f\n\r\v'", "p '\x07\x08\x1b\x0c\n\r\x0b'")];
    assert_reads_in(&context(Dialect::Bash), &cases);
}

#[test]
fn plain_arithmetic_is_worked_out() {
    assert_reads(&[
        ("x=5; p $((x + 1)) $(($x / 2)) $((7 % 2)) $(((1 + 2) * 3))", "p 6 2 1 9"),
        ("x=0; p $((1-$x))", "p 1"),
        ("x=$?; p $((x + 1))", "p ‹N›"),
        ("x=$!; p $((x + 1))", "p ‹N›"),
    ]);
}

#[test]
fn only_a_plain_mktemp_gives_a_fresh_path() {
    assert_reads_in(
        &Context { fresh_temp: Some("/tmp/fresh"), ..context(Dialect::Any) },
        &[
            ("p \"$(mktemp -d)\"", "mktemp -d; p /tmp/fresh"),
            ("p \"$(A=a mktemp)\"", "A=a mktemp; p /tmp/fresh"),
            ("p \"$(TMPDIR=a mktemp)\"", "TMPDIR=a mktemp; p ‹O›"),
            ("p \"$(mktemp -p a)\"", "mktemp -p a; p ‹O›"),
            ("p \"$(q -d)\"", "q -d; p ‹O›"),
        ],
    );
}

#[test]
fn the_words_of_a_loop_and_of_a_failed_expansion_are_kept() {
    let words =
        |text| read(text).iter().flat_map(|part| part.words.iter().map(show_word)).collect();
    let [listed, failed]: [Vec<_>; 2] = ["for f in /a/*; do :; done", "p {01..3}"].map(words);
    assert_eq!(listed, ["glob:/a/*", ":"]);
    assert_eq!(failed.last().unwrap(), "‹O›*");
}
