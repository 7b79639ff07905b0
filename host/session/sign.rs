//! Signing with an OpenSSH Ed25519 key. The private key stays on this side of the boundary.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use ed25519_dalek::{Signer, SigningKey};
use ssh_key::{PrivateKey, PublicKey};

use crate::engine::wit::effects::{SignEffect, Signed};
use crate::engine::wit::types::Document;
use crate::observe::read_selected;

const MAX_KEY_BYTES: u32 = 64 << 10;

/// A public key, or a private one under a passphrase, is looked for in ssh-agent.
pub fn sign(SignEffect { key, message }: &SignEffect) -> Result<Signed> {
    let Document::Bytes(file) = read_selected(&fs::canonicalize(Path::new(key))?, MAX_KEY_BYTES)
    else {
        bail!("it is not a small, readable file");
    };
    let private = PrivateKey::from_openssh(&file).ok();
    let public = match &private {
        Some(private) => private.public_key().clone(),
        None => PublicKey::from_openssh(str::from_utf8(&file).unwrap_or_default().trim())
            .ok()
            .context("it is not an OpenSSH Ed25519 key")?,
    };
    let public_key =
        public.key_data().ed25519().context("it is not an OpenSSH Ed25519 key")?.0.to_vec();
    let signature = match private.as_ref().and_then(|it| it.key_data().ed25519()) {
        Some(pair) => SigningKey::from_bytes(pair.private.as_ref()).sign(message).to_bytes().into(),
        None => through_agent(&public.to_bytes()?, message)?,
    };
    Ok(Signed { public_key, signature })
}

/// One request of the agent's protocol. Its answer ends with the signature.
#[cfg(unix)]
fn through_agent(key: &[u8], message: &[u8]) -> Result<Vec<u8>> {
    use std::io::{Read, Write};
    const SIGN_REQUEST: u8 = 13;
    const SIGN_RESPONSE: u8 = 14;
    const MAX_ANSWER_BYTES: u32 = 1_024;
    /// An agent may first ask its user.
    const PATIENCE: std::time::Duration = std::time::Duration::from_secs(60);

    let socket = std::env::var_os("SSH_AUTH_SOCK");
    let socket = socket.context("it needs ssh-agent, and SSH_AUTH_SOCK is not set")?;
    let mut agent = std::os::unix::net::UnixStream::connect(socket).context("ssh-agent")?;
    agent.set_read_timeout(Some(PATIENCE))?;
    let sized = |bytes: &[u8]| [&(bytes.len() as u32).to_be_bytes(), bytes].concat();
    agent.write_all(&sized(
        &[vec![SIGN_REQUEST], sized(key), sized(message), vec![0; 4]].concat(),
    ))?;
    let mut length = [0; 4];
    agent.read_exact(&mut length).context("ssh-agent gave no answer")?;
    let mut answer = vec![0; u32::from_be_bytes(length).min(MAX_ANSWER_BYTES) as usize];
    agent.read_exact(&mut answer).context("ssh-agent gave no answer")?;
    match (answer.first(), answer.last_chunk::<64>()) {
        (Some(&SIGN_RESPONSE), Some(signature)) => Ok(signature.to_vec()),
        _ => bail!("ssh-agent does not hold this key, or would not use it"),
    }
}

#[cfg(not(unix))]
fn through_agent(_: &[u8], _: &[u8]) -> Result<Vec<u8>> {
    bail!("it needs ssh-agent, which is reached only on Unix")
}
