//! Digests and their framing. The expected values come from Python's hashlib.

use holdshort_evaluator::base::digest::Digest;

pub const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

#[test]
fn every_form_of_a_digest_is_the_same_text() {
    let digest = Digest::of(b"abc");
    let text = format!("sha256:{ABC}");
    assert_eq!([digest.as_str(), &digest.to_string()], [&text; 2]);
    assert_eq!((digest.hex(), digest.as_bytes()), (ABC, text.as_bytes()));
    assert_eq!(serde_json::to_value(digest).unwrap(), *text);
    assert!(Digest::parse(&text) == Some(digest) && Digest::from_hex(ABC) == Some(digest));
}

#[test]
fn a_frame_fixes_the_domain_and_where_each_field_ends() {
    for (domain, fields, expected) in [
        ("d", &["ab", "c"][..], "afb3ee11a4402c35367c5f5b5f9ff4f598d558fd63b48f02e3dd67dfd4b49085"),
        ("d", &["a", "bc"][..], "7fee1368087a4821174e73a45459622a225cebc26af074214fc103de8b5f3fe9"),
        ("e", &["a", "bc"][..], "1c25d4f320a7d90999f8b255fb6af97371666d9f42c814b06695a2ccce0a1deb"),
        ("d", &[""][..], "05b2456fcfd6b268775628f868f44d44ced26543e5ea33ebb55d4d4b486ff336"),
        ("d", &[][..], "4658d6abbbaf7748c172ed5a3e003cdb8997648f88724834e41f75e54520e142"),
    ] {
        assert_eq!(Digest::frame(domain, fields.iter().map(|it| it.as_bytes())).hex(), expected);
    }
}

#[test]
fn only_64_lowercase_hex_digits_parse() {
    let zeros = "0".repeat(63);
    for digit in '\0'..='\x7f' {
        for hex in [format!("{digit}{zeros}"), format!("{zeros}{digit}")] {
            assert_eq!(
                Digest::from_hex(&hex).is_some(),
                "0123456789abcdef".contains(digit),
                "{hex}"
            );
        }
    }
    for text in
        [ABC, &format!("sha256:{zeros}"), &format!("sha256:{ABC}0"), &format!("SHA256:{ABC}")]
    {
        assert!(Digest::parse(text).is_none(), "{text}");
    }
}
