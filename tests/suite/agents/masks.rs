//! No token or password reaches the log, or leaves it.

use serde_json::json;

use super::{guarded, on};

const LOG: &str = "../home/.local/state/holdshort/v1/log/latest.jsonl";

#[test]
fn credentials_are_masked_in_commands_and_reasons() {
    let rig = guarded();
    let long_url =
        format!("fetch {} https://bot:madeup1madeup1madeup1@example.invalid", "x".repeat(70));
    for command in [
        r#"curl -H "Authorization: Bearer madeup1" https://example.invalid/"#,
        "curl -H 'X-Api-Key: madeup1' -H 'Cookie: a=madeup2; b=madeup3' example.invalid",
        "curl -u bot:madeup1 'https://example.invalid/?access_token=madeup2&page=2'",
        r#"curl -d '{"password": "madeup1 madeup2"}' -d "{\"token\":\"madeup3\"}" example.invalid"#,
        "PGPASSWORD=madeup1 psql",
        "export STRIPE_KEY='madeup1 madeup2'",
        "git clone https://bot:madeup1@example.invalid/a.git",
        "mysql -u root -pmadeup1",
        "deploy --token madeup1 --client-secret=madeup2",
        "aws configure set aws_secret_access_key madeup1",
        "echo madeup1 | docker login --password-stdin",
        "use ghp_madeup1madeup1madeup1",
        "use '-----BEGIN RSA PRIVATE KEY-----\nmadeup1\n-----END RSA PRIVATE KEY-----'",
        &long_url,
    ] {
        on(&rig, "claude", command);
        let log = rig.read(LOG);
        let line = log.lines().last().unwrap();
        assert!(line.contains("[masked]") && !line.contains("madeup"), "{line}");
    }
    assert!(!rig.expect(0, &["log", "--suggest"]).contains("masked"));
}

#[test]
fn ordinary_commands_are_kept_whole() {
    let rig = guarded();
    for command in [
        "cargo test token::tests --max-tokens=5",
        "mkdir -p out && npm run auth:build",
        "API_TOKEN=$TOKEN deploy --password-file x",
        "curl http://localhost:8080",
        "git clone ssh://git@example.invalid/a.git",
    ] {
        on(&rig, "claude", command);
        rig.says(0, &["log", "-n", "1"], command);
    }
}

#[test]
fn lines_that_were_stored_unmasked_are_shown_masked_and_never_suggested() {
    let rig = guarded();
    let entry = json!({
        "at_ms": 0, "agent": "claude", "project": rig.folder, "cwd": rig.folder, "tool": "shell",
        "subject": "deploy --token=madeup1", "decision": "defer", "reason": "`madeup1` is unknown",
    });
    rig.write(LOG, entry.to_string()).says(0, &["log"], "deploy --token=[masked]");
    assert!(!rig.expect(0, &["log"]).contains("madeup"));
    rig.says(0, &["log", "--suggest"], "No narrow rule");
}
