//! Long-term keys, and the Noise handshake that turns them into the keys of one connection.
//!
//! The pattern is XX: the client sees the server's key, and can refuse it, before it reveals its own.

use std::fmt;
use std::str::FromStr;

use rand::{Rng, RngExt, SeedableRng};
use ring::hmac;
use snow::params::{CipherChoice, DHChoice, HashChoice};
use snow::resolvers::{CryptoResolver, DefaultResolver, RingResolver};
use snow::types::{Cipher, Dh, Hash};

use super::Random;
use super::seal::{PROTOCOL_VERSION, Seal};
use crate::wire::{Cookie, Side};

const PROTOCOL: &str = "Noise_XX_25519_AESGCM_SHA256";
/// Room for the longest handshake message.
const MESSAGE_BYTES: usize = 128;

/// The private half of a server's or player's identity.
#[derive(Clone)]
pub struct SecretKey([u8; 32]);

impl SecretKey {
    /// A key made of 32 secret random bytes.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The half that peers see.
    pub fn public(&self) -> PublicKey {
        let mut curve =
            DefaultResolver.resolve_dh(&DHChoice::Curve25519).expect("the curve is compiled in");
        curve.set(&self.0);
        PublicKey(curve.pubkey().try_into().expect("a Curve25519 key has 32 bytes"))
    }

    /// A key for another `purpose`, which tells nothing of this one.
    pub(super) fn derive(&self, purpose: &[u8]) -> hmac::Key {
        let derived = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, purpose), &self.0);
        hmac::Key::new(hmac::HMAC_SHA256, derived.as_ref())
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SecretKey(..)")
    }
}

/// The public half of an identity, written as 64 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PublicKey(pub [u8; 32]);

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PublicKey({self})")
    }
}

/// Text that is not a [`PublicKey`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a key is 64 hex digits")]
#[non_exhaustive]
pub struct ParseKeyError;

impl FromStr for PublicKey {
    type Err = ParseKeyError;

    fn from_str(text: &str) -> Result<Self, ParseKeyError> {
        hex::FromHex::from_hex(text).map(Self).map_err(|_| ParseKeyError)
    }
}

/// A handshake in progress.
pub(super) struct Noise {
    state: Box<snow::HandshakeState>,
    token_seed: [u8; 32],
}

impl Noise {
    /// Starts a handshake that is bound to `cookie` and to this version of the envelope.
    pub fn new(side: Side, key: &SecretKey, cookie: &Cookie, random: &mut Random) -> Self {
        let prologue = [b"bunchwire".as_slice(), &[PROTOCOL_VERSION], &cookie.0].concat();
        let build = |seed| {
            let builder =
                snow::Builder::with_resolver(PROTOCOL.parse()?, Box::new(Primitives { seed }))
                    .local_private_key(&key.0)?
                    .prologue(&prologue)?;
            if side == Side::Client { builder.build_initiator() } else { builder.build_responder() }
        };
        let state = build(random.random()).expect("the protocol's primitives are compiled in");
        Self { state: Box::new(state), token_seed: random.random() }
    }

    pub fn write(&mut self, payload: &[u8]) -> Option<Vec<u8>> {
        let mut message = [0; MESSAGE_BYTES];
        let len = self.state.write_message(payload, &mut message).ok()?;
        Some(message[..len].to_vec())
    }

    /// The payload of the peer's next message. A bad message leaves the handshake as it was.
    pub fn read(&mut self, message: &[u8]) -> Option<Vec<u8>> {
        let mut payload = [0; MESSAGE_BYTES];
        let len = self.state.read_message(message, &mut payload).ok()?;
        Some(payload[..len].to_vec())
    }

    pub fn peer(&self) -> Option<PublicKey> {
        self.state.get_remote_static()?.try_into().ok().map(PublicKey)
    }

    /// The seal of a finished handshake.
    pub fn seal(&mut self, id: u32) -> Option<Seal> {
        // Snow's own transport copies each packet and has no associated data.
        let (from_client, from_server) = self.state.dangerously_get_raw_split();
        let (send, receive) = if self.state.is_initiator() {
            (from_client, from_server)
        } else {
            (from_server, from_client)
        };
        Some(Seal::new(id, self.peer()?, &send, &receive, Random::from_seed(self.token_seed)))
    }
}

/// Snow's primitives with our seeded generator, so that a simulation replays byte for byte.
struct Primitives {
    seed: [u8; 32],
}

struct Seeded(Random);

impl snow::types::Random for Seeded {
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), snow::Error> {
        self.0.fill_bytes(bytes);
        Ok(())
    }
}

impl CryptoResolver for Primitives {
    fn resolve_rng(&self) -> Option<Box<dyn snow::types::Random>> {
        Some(Box::new(Seeded(Random::from_seed(self.seed))))
    }

    fn resolve_dh(&self, choice: &DHChoice) -> Option<Box<dyn Dh>> {
        DefaultResolver.resolve_dh(choice)
    }

    fn resolve_hash(&self, choice: &HashChoice) -> Option<Box<dyn Hash>> {
        RingResolver.resolve_hash(choice)
    }

    fn resolve_cipher(&self, choice: &CipherChoice) -> Option<Box<dyn Cipher>> {
        RingResolver.resolve_cipher(choice)
    }
}
