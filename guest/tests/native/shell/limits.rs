use holdshort_evaluator::commands::shell::{self, Context, Dialect, MAX_BYTES, MAX_DEPTH};

use super::{read, read_as, reason, show_directories, show_part};

const NESTS: [(&str, &str); 8] = [
    ("( ", " )"),
    ("{ ", "; }"),
    ("p $( ", " )"),
    ("p \"$( ", " )\""),
    ("p <( ", " )"),
    ("if p; then ", "; fi"),
    ("while p; do ", "; done"),
    ("case a in a) ", ";; esac"),
];

fn nest((open, close): (&str, &str), depth: usize) -> String {
    format!("{}p{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn nesting_is_read_up_to_its_limit() {
    for form in NESTS {
        assert_eq!(reason(&read(&nest(form, MAX_DEPTH))), None, "{form:?}");
        for depth in [MAX_DEPTH + 1, 10_000] {
            assert!(reason(&read(&nest(form, depth))).unwrap().contains("32 levels"), "{form:?}");
        }
    }
    for form in
        [("${x:-", "}"), ("$((", "))"), ("${a[", "]}"), ("x{a,", "}"), ("f() ", ""), ("! ", "")]
    {
        assert!(reason(&read(&format!("p; {}", nest(form, 10_000)))).is_some(), "{form:?}");
    }
}

#[test]
fn the_scripts_around_a_string_count_as_levels() {
    let is_read = |text, depth| {
        reason(&shell::read(text, &Context { depth, ..Context::new(None, "/") })).is_none()
    };
    assert!(is_read("p", MAX_DEPTH));
    assert!(!is_read("(p)", MAX_DEPTH));
    assert!(!is_read("p", MAX_DEPTH + 1));
}

#[test]
fn the_longest_string_is_read_whole() {
    let text = "p;".repeat(MAX_BYTES / 2);
    let parts = read(&text);
    assert_eq!((parts.len(), reason(&parts)), (MAX_BYTES / 2, None));
    assert!(reason(&read(&format!("{text}p"))).unwrap().contains("256 KiB"));
}

#[test]
fn a_short_string_cannot_expand_without_bound() {
    for text in [
        format!("p {}", "{a,b}".repeat(64)),
        format!("p {}", "{1..60000}".repeat(3)),
        format!("x=ab; {} p $x", "x=$x$x;".repeat(64)),
        nest(("for x in a b c; do ", "; done"), MAX_DEPTH),
        nest(("x=1; while p; do x=2; ", "; x=a; done"), MAX_DEPTH),
    ] {
        let parts = read(&text);
        assert!(reason(&parts).is_some_and(|reason| reason.contains("too much")), "{text}");
        assert!(parts.len() < 10_000);
    }
}

#[test]
fn braces_and_arithmetic_nest_as_deep_and_neighbours_do_not_add_up() {
    let arithmetic = |depth| format!("p $(( {} ))", nest(("(", ")"), depth).replace('p', "1"));
    let braces = |depth| format!("p {}", nest(("{a,", "}"), depth));
    for form in [arithmetic, braces] {
        assert_eq!(reason(&read(&form(MAX_DEPTH))), None);
        assert!(reason(&read(&form(MAX_DEPTH + 1))).is_some());
    }
    assert_eq!(reason(&read(&"(p);".repeat(40))), None);
    assert_eq!(show_part(&read(&format!("p $(({}1))", "(1)+".repeat(40)))[0]), "p 41");
}

#[test]
fn only_a_limit_is_told_as_one() {
    let is_limit = |text: &str| shell::is_limit(reason(&read(text)).unwrap());
    assert!(is_limit(&nest(NESTS[0], MAX_DEPTH + 1)) && !is_limit("p 'a"));
}

#[test]
fn past_its_limit_a_path_a_set_of_directories_or_a_list_is_unknown() {
    let is_known = |text: String| show_directories(&read(&text).last().unwrap().directories) != "?";
    let long = |bytes: usize| format!("cd {} && p", "a".repeat(bytes - "/app".len()));
    assert!(is_known(long(4_096)) && !is_known(long(4_097)));
    let many = |count: usize| String::from_iter((1..count).map(|n| format!("cd /{n};"))) + "p";
    assert!(is_known(many(16)) && !is_known(many(17)));
    let last_turn = |count: usize| {
        let text = format!("for f in {{1..{count}}}; do p \"$f\"; done");
        show_part(read_as(Dialect::Bash, &text).last().unwrap())
    };
    assert_eq!([last_turn(256), last_turn(257)], ["p 256", "p ‹O›"]);
}
