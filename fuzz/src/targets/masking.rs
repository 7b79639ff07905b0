//! Masking: a credential in a command, and a secret file's value in output, do not come through.

use holdshort_evaluator::agents::log::mask::{MASK, holds_a_credential, mask};
use holdshort_evaluator::checks::verify::secrets::Secrets;
use serde_json::json;

use super::first_line;
use crate::quoting::{in_double_quotes, single_quoted};

const SECRET: &str = "made-up-7731";

/// The first line is a part of a credential, or a comment. The rest stands around it.
pub fn check(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    if text.contains("7731") {
        return false;
    }
    let (line, rest) = first_line(&text);
    in_a_command(line, rest, bytes.len());
    in_output(line, rest);
    true
}

fn in_a_command(start: &str, around: &str, choice: usize) {
    let (masked, _) = mask(around, "");
    assert_eq!(masked != around, holds_a_credential(around));
    let mut left = around;
    for kept in masked.split(MASK) {
        left = left.split_once(kept).expect("only text of the command is kept").1;
    }

    let value = format!("a{start}{SECRET}");
    let word = match choice % 2 {
        0 => single_quoted(&value),
        _ => format!("\"{}\"", in_double_quotes(&value)),
    };
    let gap = [" ", "  ", "\t", " \\\n  "][choice / 2 % 4];
    for command in [
        format!("PGPASSWORD={word} psql"),
        format!("tool --token{gap}{word}"),
        format!("curl -u{gap}{word}"),
        format!("mysql -p{word}"),
        format!("curl -H 'Authorization: Bearer {SECRET}'"),
        format!("git clone https://me:{SECRET}@example.com/a"),
        format!("tool ghp_0123456789{SECRET}"),
    ] {
        let subject = format!("{around}\n{command} {around}");
        let (subject, reason) = mask(&subject, &format!("`{command}`: no rule"));
        assert!(!subject.contains("7731") && !reason.contains("7731"), "{subject:?} {reason:?}");
    }
}

fn in_output(comment: &str, around: &str) {
    for line in [
        format!("PAY={SECRET} # {comment}"),
        format!("PAY={SECRET}\t#{comment}"),
        format!("export PAY=\"{SECRET}\" # {comment}"),
        format!("pay: '{SECRET}' # {comment}"),
        json!({"note": comment, "pay": SECRET}).to_string(),
        format!("  \"note\": {}, \"pay\": \"{SECRET}\",", json!(comment)),
    ] {
        let mut secrets = Secrets::default();
        secrets.add(&format!("{around}\n{line}\r\n{around}"));
        assert!(!secrets.mask(&format!("{around}{SECRET}{comment}")).contains(SECRET), "{line:?}");
    }
}
