use holdshort_evaluator::commands::shell::{self, Context, MAX_BYTES, MAX_DEPTH};

use super::{read, reason};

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
