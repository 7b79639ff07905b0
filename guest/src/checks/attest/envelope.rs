//! A DSSE envelope with Ed25519 signatures, bare or in a Sigstore bundle.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use ed25519_dalek::{Signature, VerifyingKey};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::json::{self, Node};

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";
const BUNDLE_TYPE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";
const MAX_SIGNATURES: usize = 4;
/// How SSH writes an Ed25519 key, up to the key's own 32 bytes.
const SSH_PREFIX: &[u8] = b"\0\0\0\x0bssh-ed25519\0\0\0\x20";

#[derive(Clone, Copy)]
pub struct PublicKey(pub [u8; 32]);

impl PublicKey {
    /// From the base64 of a `.pub` line.
    pub fn from_ssh(text: &str) -> Option<Self> {
        STANDARD.decode(text).ok()?.strip_prefix(SSH_PREFIX)?.try_into().ok().map(Self)
    }

    /// As `ssh-keygen -l` prints it.
    pub fn fingerprint(self) -> String {
        let digest = Sha256::new_with_prefix(SSH_PREFIX).chain_update(self.0).finalize();
        format!("SHA256:{}", STANDARD_NO_PAD.encode(digest))
    }
}

pub struct Envelope {
    pub payload: Vec<u8>,
    pub signatures: Vec<Vec<u8>>,
}

/// What is signed in place of the bare payload.
pub fn message(payload: &[u8]) -> Vec<u8> {
    let header = format!("DSSEv1 {} {PAYLOAD_TYPE} {} ", PAYLOAD_TYPE.len(), payload.len());
    [header.as_bytes(), payload].concat()
}

impl Envelope {
    pub fn is_signed_by(&self, key: PublicKey) -> bool {
        let (Ok(key), message) = (VerifyingKey::from_bytes(&key.0), message(&self.payload)) else {
            return false;
        };
        let mut signatures = self.signatures.iter().flat_map(|bytes| Signature::from_slice(bytes));
        signatures.any(|signature| key.verify_strict(&message, &signature).is_ok())
    }

    pub fn text(&self, key: PublicKey, as_bundle: bool) -> String {
        let keyid = key.fingerprint();
        let signatures = self.signatures.iter();
        let envelope = json!({
            "payloadType": PAYLOAD_TYPE,
            "payload": STANDARD.encode(&self.payload),
            "signatures": Vec::from_iter(signatures.map(|signature| json!({"keyid": keyid, "sig": STANDARD.encode(signature)}))),
        });
        if !as_bundle {
            return json::line(&envelope);
        }
        json::line(&json!({
            "mediaType": BUNDLE_TYPE,
            "verificationMaterial": {"publicKey": {"hint": keyid}},
            "dsseEnvelope": envelope,
        }))
    }
}

/// The schema. A `keyid` is only a hint, so it is not read.
pub fn envelope(root: Node<'_>) -> Option<Envelope> {
    let bundled = root.get("dsseEnvelope");
    let node = if bundled.value().is_some() { bundled } else { root };
    let [kind, payload, signatures] = node.fields(["payloadType", "payload", "signatures"]);
    kind.one_of(&[PAYLOAD_TYPE]);
    let signature = |node: Node<'_>| base64(node.fields_and(["sig"], &["keyid"])[0]);
    let payload = base64(payload);
    let signatures = signatures.list(1..=MAX_SIGNATURES, signature);
    Some(Envelope { payload: payload?, signatures: signatures? })
}

/// DSSE allows both alphabets.
fn base64(node: Node<'_>) -> Option<Vec<u8>> {
    let standard = node.text()?.trim_end_matches('=').replace('-', "+").replace('_', "/");
    let bytes = STANDARD_NO_PAD.decode(standard).ok();
    bytes
        .or_else(|| node.refuse("expected base64", "use the file as `holdshort attest` printed it"))
}
