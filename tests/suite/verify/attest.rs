//! Signed evidence, with keys from `ssh-keygen` and a real `ssh-agent`.

use std::process::{Child, Command, Stdio};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};

use super::rig::{Rig, TEST, check, policy, with};

const ATTEST: &[&str] = &["attest", "--key", "../home/.ssh/id"];
const ACCEPT: &[&str] = &["status", "--attestation", "../run.json", "--signers", "../signers"];

/// Any machine can give this level.
fn lenient() -> Value {
    let extra = with(check("extra", "false"), "required", json!(false));
    let policy = policy(&[check("test", TEST), check("lint", "true"), extra]);
    with(with(policy, "pass_env", json!(["TOKEN"])), "confine", json!({"level": "none"}))
}

/// Verified and signed, or nothing on a machine without OpenSSH.
fn signed(policy: &Value) -> Option<Rig> {
    if Command::new("ssh-keygen").arg("-?").output().is_err() {
        eprintln!("skipped: ssh-keygen is not installed");
        return None;
    }
    let mut rig = Rig::with(policy);
    rig.set("TOKEN", "CANARY");
    rig.sh("rmdir out");
    rig.sh("mkdir ~/.ssh; for k in id other; do ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/$k; done");
    allow(&rig, "").says(2, ATTEST, "test is stale").expect(0, &["verify"]);
    rig.write("../run.json", rig.expect(0, ATTEST));
    Some(rig)
}

fn allow<'a>(rig: &'a Rig, options: &str) -> &'a Rig {
    let key = rig.read("../home/.ssh/id.pub");
    rig.write("../signers", format!("# the team\r\n\r\ndev@example.com {options} {key}"))
}

fn envelope(rig: &Rig) -> Value {
    serde_json::from_str(&rig.read("../run.json")).unwrap()
}

fn payload(envelope: &Value) -> Value {
    let bytes = BASE64_STANDARD.decode(envelope["payload"].as_str().unwrap()).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

/// Signs any statement with the listed key, as a signer with a tool of their own could.
fn sign(rig: &Rig, statement: &Value) {
    let key = ssh_key::PrivateKey::from_openssh(rig.read("../home/.ssh/id")).unwrap();
    let key = SigningKey::from_bytes(key.key_data().ed25519().unwrap().private.as_ref());
    let (kind, body) = ("application/vnd.in-toto+json", statement.to_string());
    let signature =
        key.sign(format!("DSSEv1 {} {kind} {} {body}", kind.len(), body.len()).as_bytes());
    let encode = |bytes: &[u8]| BASE64_URL_SAFE_NO_PAD.encode(bytes);
    let signatures = [json!({"sig": encode(&signature.to_bytes())})];
    let envelope =
        json!({"payloadType": kind, "payload": encode(body.as_bytes()), "signatures": signatures});
    rig.write("../run.json", envelope.to_string());
}

#[test]
fn another_machine_needs_no_tool_store_or_trust() {
    let Some(mut rig) = signed(&with(lenient(), "versions", json!([["sh", "-c", "true"]]))) else {
        return;
    };
    let statement = payload(&envelope(&rig));
    assert_eq!(statement["predicate"]["passedTests"], json!(["test", "lint"]));
    for private in ["CANARY", "looking", rig.scratch.root().to_str().unwrap()] {
        assert!(!statement.to_string().contains(private), "{statement}");
    }
    rig.write("../bundle.json", rig.expect(0, &[ATTEST, &["--bundle"]].concat()));
    rig.sh("git clone -q . ../ci; mkdir ../bin; ln -s \"$(command -v git)\" ../bin");
    rig.folder = rig.scratch.path("ci");
    rig.env = vec![("PATH".into(), rig.scratch.path("bin").display().to_string())];
    rig.says(0, ACCEPT, "2 checks passed on these bytes, as dev@example.com signed");
    rig.expect(0, &["status", "--attestation", "../bundle.json", "--signers", "../signers"]);
    rig.says(3, &[ACCEPT, &["extra"]].concat(), "it was not signed for");
    rig.write("src/a", "bad\n").says(3, ACCEPT, "other bytes were signed");
    rig.expect(0, &[ACCEPT, &["--commit", "HEAD"]].concat());
}

#[test]
fn the_attestation_may_be_saved_in_the_project() {
    let Some(rig) = signed(&lenient()).filter(|_| cfg!(target_os = "linux")) else { return };
    rig.sh("holdshort attest --key ~/.ssh/id > run.json").commit();
    rig.expect(0, &["status", "--attestation", "run.json", "--signers", "../signers"]);
    rig.expect(3, ACCEPT);
}

#[test]
fn only_a_pass_is_signed_and_only_with_a_fit_key() {
    let Some(rig) = signed(&lenient()) else { return };
    rig.sh("mkdir out; cp ~/.ssh/id out/id; ssh-keygen -q -t ecdsa -N '' -f ~/.ssh/ecdsa");
    for (key, words) in [
        ("out/id", "it lies in the project"),
        ("../home/.ssh/ecdsa", "not an OpenSSH Ed25519 key"),
        ("../signers", "not an OpenSSH Ed25519 key"),
        ("../missing", "No such file"),
        ("../home/.ssh/id.pub", "SSH_AUTH_SOCK is not set"),
    ] {
        rig.says(2, &["attest", "--key", key], words);
    }
    assert_eq!(rig.sh("rm -r out").run(ATTEST).stderr, "");
    if cfg!(target_os = "linux") {
        rig.sh("cp ~/.ssh/id ../exposed");
        rig.says(0, &["attest", "--key", "../exposed"], "every check can read ../exposed");
    }
    rig.write("src/a", "bad\n").expect(1, &["verify"]);
    let refused = rig.run(ATTEST);
    assert!(
        refused.status == 2
            && refused.stdout.is_empty()
            && refused.stderr.contains("test is failed")
    );
}

struct Agent(Child);

impl Drop for Agent {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn ssh_agent_gives_the_same_signature() {
    let Some(mut rig) = signed(&lenient()) else { return };
    let socket = rig.scratch.path("agent").display().to_string();
    let agent = rig.program("ssh-agent", &["-D", "-a", &socket]).stdout(Stdio::null()).spawn();
    let _agent = Agent(agent.unwrap());
    rig.wait_for("../agent");
    rig.set("SSH_AUTH_SOCK", &socket);
    rig.sh("ssh-add -q ~/.ssh/id; ssh-keygen -q -p -N passphrase -f ~/.ssh/id");
    for key in ["../home/.ssh/id.pub", "../home/.ssh/id"] {
        assert_eq!(rig.expect(0, &["attest", "--key", key]), rig.read("../run.json"));
    }
    rig.says(2, &["attest", "--key", "../home/.ssh/other.pub"], "does not hold this key");
}

#[test]
fn a_changed_payload_or_a_signer_who_may_not_sign_is_refused() {
    let Some(rig) = signed(&lenient()) else { return };
    for options in
        ["namespaces=\"git,hold*\"", "valid-after=\"20200101\",VALID-BEFORE=\"299901011200Z\""]
    {
        allow(&rig, options).expect(0, ACCEPT);
    }
    for (options, words) in [
        ("valid-before=\"20200229\"", "signers:3: the key has expired"),
        ("valid-after=\"29990101\"", "not valid yet"),
        ("valid-before=\"2999\"", "is not YYYYMMDD"),
        ("namespaces=\"git\"", "not for the namespace"),
        ("namespaces=\"*,!holdshort\"", "not for the namespace"),
        ("cert-authority", "not supported"),
    ] {
        allow(&rig, options).says(2, ACCEPT, words);
    }
    let in_an_hour =
        |sign| format!("valid-before=\\\"$(date -u -d '{sign}1 hour' +%Y%m%d%H%M%SZ)\\\"");
    for (sign, status) in [('+', 0), ('-', 2)].into_iter().filter(|_| cfg!(target_os = "linux")) {
        rig.sh(&format!("echo \"dev {} $(cat ~/.ssh/id.pub)\" > ../signers", in_an_hour(sign)))
            .expect(status, ACCEPT);
    }
    rig.sh("echo dev $(cat ~/.ssh/other.pub) > ../signers").says(2, ACCEPT, "no Ed25519 key in");
    rig.sh("echo '# dev' $(cat ~/.ssh/id.pub) > ../signers").says(
        2,
        ACCEPT,
        "it lists no Ed25519 key",
    );

    let mut changed = envelope(&rig);
    changed["payload"] = BASE64_STANDARD.encode(format!("{} ", payload(&changed))).into();
    allow(&rig, "").write("../run.json", changed.to_string()).says(2, ACCEPT, "no Ed25519 key in");
}

#[test]
fn a_valid_signature_on_the_wrong_statement_is_refused() {
    let Some(rig) = signed(&lenient()) else { return };
    let statement = payload(&envelope(&rig));
    sign(&rig, &statement);
    rig.expect(0, ACCEPT);
    for (pointer, value, words) in [
        ("/predicate/result", json!("FAILED"), "only a pass is evidence"),
        ("/predicateType", json!("https://slsa.dev/provenance/v1"), "predicateType"),
        ("/_type", json!("https://in-toto.io/Statement/v0.1"), "_type"),
        ("/predicate/configuration/0/digest/sha256", json!("0".repeat(64)), "another policy"),
        ("/predicate/passedTests", json!(["test"]), "leaves out the required check lint"),
        ("/predicate/holdshort/checks", json!([]), "leaves out the required check test"),
        ("/predicate/holdshort/format_version", json!(2), "upgrade"),
    ] {
        let mut changed = statement.clone();
        *changed.pointer_mut(pointer).unwrap() = value;
        sign(&rig, &changed);
        rig.says(2, ACCEPT, words);
    }
}

#[test]
fn a_lower_level_than_the_policys_is_refused() {
    let Some(rig) = signed(&with(lenient(), "confine", json!({"level": "isolated"}))) else {
        return;
    };
    let mut statement = payload(&envelope(&rig));
    for (level, status) in [("isolated", 0), ("restricted", 2), ("none", 2)] {
        for check in statement["predicate"]["holdshort"]["checks"].as_array_mut().unwrap() {
            check["confinement"] = level.into();
        }
        sign(&rig, &statement);
        rig.says(status, ACCEPT, level);
    }
}

#[test]
#[ignore = "needs cosign"]
fn cosign_accepts_the_envelope_and_the_bundle_offline() {
    let mut rig = signed(&lenient()).unwrap();
    rig.write("../bundle.json", rig.expect(0, &[ATTEST, &["--bundle"]].concat()));
    // The subject's digest, made as docs/checks.md says.
    let inputs = rig.run(&["checks", "plan"]).json()["inputs"].as_array().unwrap().clone();
    let line = |it: &Value| {
        let [digest, kind, path] = ["digest", "kind", "path"].map(|key| it[key].as_str().unwrap());
        format!("{} {kind} {path}\n", &digest["sha256:".len()..])
    };
    rig.write("../manifest", String::from_iter(inputs.iter().map(line)));
    rig.set("PATH", &std::env::var("PATH").unwrap());
    rig.sh(r#"cd ..
        { echo "-----BEGIN PUBLIC KEY-----"
          echo "MCowBQYDK2VwAyEA$(cut -d' ' -f2 ~/.ssh/id.pub | base64 -d | tail -c32 | base64)"
          echo "-----END PUBLIC KEY-----"; } > key.pem
        check() { cosign verify-blob-attestation --key key.pem --insecure-ignore-tlog --type https://in-toto.io/attestation/test-result/v0.1 "$@"; }
        check --signature run.json manifest
        check --bundle bundle.json manifest
        echo >> manifest
        if check --signature run.json manifest || check --bundle bundle.json manifest; then exit 1; fi"#);
}

#[test]
fn a_check_that_reads_git_is_signed_for_one_commit() {
    let checks = [check("test", "! git log -1 | grep WIP")];
    let Some(rig) = signed(&with(lenient(), "checks", json!(checks))) else { return };
    rig.expect(0, ACCEPT);
    rig.sh("git tag old; git commit -q --amend -m WIP").says(
        3,
        ACCEPT,
        "another commit was signed",
    );
    rig.expect(0, &[ACCEPT, &["--commit", "old"]].concat());
    rig.sh("git reset -q old; git rm -q --cached src/a").expect(3, ACCEPT);
    rig.expect(0, &["verify"]);
    rig.says(2, ATTEST, "with nothing staged");
}

#[test]
fn what_a_clone_lacks_is_refused_or_named() {
    let Some(rig) = signed(&lenient()) else { return };
    rig.write("NOTES", "").expect(0, &["verify"]);
    rig.says(0, ATTEST, "only once they are committed: NOTES\n");
    rig.write("out/made", "").write("src/b", "").expect(0, &["verify"]);
    rig.says(2, ATTEST, "a clone lacks: out/made").says(2, ATTEST, "holdshort verify --clean");
}

#[test]
fn a_file_that_lists_no_signer_is_blamed() {
    let Some(rig) = signed(&lenient()) else { return };
    let key = rig.read("../home/.ssh/id.pub");
    for (text, words) in [
        ("", "../signers: it lists no Ed25519 key"),
        ("# nobody\n", "../signers: it lists no Ed25519 key"),
        (&format!("# the team\rdev {key}"), "../signers: a line ends in CR alone"),
        (&key, "../signers:1: the line names no principal"),
        (&format!("dev {}", &key[..40]), "../signers:1: its key is damaged"),
    ] {
        rig.write("../signers", text).says(2, ACCEPT, words);
    }
}
