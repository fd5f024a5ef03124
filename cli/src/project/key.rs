//! The secret key for what is sent to other machines: the digests in a plan's record, and a state that could not be
//! saved.

use std::env;

use anyhow::{Result, anyhow, ensure};
use chacha20poly1305::{
    KeyInit, XChaCha20Poly1305, XNonce,
    aead::{Aead, Generate},
};
use hmac::{Hmac, Mac};
use sha2::Sha256;

use super::fleet::Fleet;
use crate::support::files;

pub const VARIABLE: &str = "TERRANE_KEY";
/// How to make a key.
pub const ADVICE: &str = "`openssl rand -hex 32` makes one";
/// A shorter key could be found by brute force.
const MIN_LENGTH: usize = 32;
const NONCE_BYTES: usize = 24;

pub struct Key(Vec<u8>);

impl Key {
    /// The key that machines share through the environment, if one is set.
    pub fn shared() -> Result<Option<Self>> {
        // CI systems expand an undefined secret to an empty string.
        let given = env::var_os(VARIABLE).unwrap_or_default();
        let text = given.as_encoded_bytes().trim_ascii();
        ensure!(
            text.is_empty() || text.len() >= MIN_LENGTH,
            "{VARIABLE} must be {MIN_LENGTH} or more random characters. {ADVICE}"
        );
        Ok((!text.is_empty()).then(|| Self(text.to_vec())))
    }

    /// A random key that never leaves this checkout.
    pub fn private(fleet: &Fleet) -> Result<Self> {
        let file = fleet.private_path("key");
        if !file.exists() {
            files::write_private(&file, chacha20poly1305::Key::try_generate()?)?;
        }
        files::read(&file).map(Self)
    }

    /// The key for data that has no secrets.
    pub fn public() -> Self {
        Self(Vec::new())
    }

    /// Identifies the key without revealing it.
    pub fn id(&self) -> String {
        self.digest("id")
    }

    /// A digest of `text` that nobody without the key can test a guess against.
    pub fn digest(&self, text: &str) -> String {
        hex::encode(&self.mac(&format!("digest {text}"))[..16])
    }

    pub fn encrypt(&self, plain: &[u8]) -> Result<Vec<u8>> {
        let nonce = XNonce::try_generate()?;
        let sealed = self.cipher().encrypt(&nonce, plain).map_err(|_| anyhow!("it is too large to encrypt"))?;
        Ok([&nonce[..], &sealed].concat())
    }

    pub fn decrypt(&self, sealed: &[u8]) -> Result<Vec<u8>> {
        let parts = sealed.split_first_chunk::<NONCE_BYTES>();
        let plain = parts.and_then(|(nonce, sealed)| self.cipher().decrypt(nonce.into(), sealed).ok());
        plain.ok_or_else(|| anyhow!("{VARIABLE} is not the key that it was encrypted with"))
    }

    fn cipher(&self) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new(&self.mac("cipher"))
    }

    fn mac(&self, text: &str) -> hmac::digest::Output<Sha256> {
        let mac = Hmac::<Sha256>::new_from_slice(&self.0).expect("HMAC takes a key of any length");
        mac.chain_update(text).finalize().into_bytes()
    }
}
