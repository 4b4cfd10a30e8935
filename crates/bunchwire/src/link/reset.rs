//! The stateless reset, by which a server says that it does not know a connection (as in RFC 9000, 10.3).
//!
//! A client gets its connection's token inside the handshake. The server can make the token again from
//! the connection id alone, even after a restart.
//!
//! The token is an HMAC-SHA256 of the id and of the address that the server is bound to, under a key derived
//! from the server's. Servers that share a key and a wildcard address therefore make the same tokens. Even then
//! a reset does not end a connection whose server still answers, because the client asks first.
//!
//! A reset is shorter than any data, and nothing answers it.

use std::net::SocketAddr;

use ring::hmac;

use super::SecretKey;
use crate::wire::Cookie;

#[derive(Clone, Copy, Debug)]
pub(super) struct Token(pub [u8; 16]);

impl Token {
    /// A plain connection has no secret but its cookie.
    pub fn of_plain(cookie: &Cookie) -> Self {
        Self::cut_from(&cookie.0)
    }

    fn cut_from(bytes: &[u8]) -> Self {
        Self(std::array::from_fn(|at| bytes[at]))
    }
}

/// It takes the same time wherever two differ.
impl PartialEq for Token {
    fn eq(&self, other: &Self) -> bool {
        u128::from_le_bytes(self.0) == u128::from_le_bytes(other.0)
    }
}

pub(super) struct Tokens(hmac::Key);

impl Tokens {
    pub fn new(key: &SecretKey) -> Self {
        Self(key.derive(b"bunchwire reset"))
    }

    /// Anyone can ask a server for the token of an id that it does not know. So the token depends on where
    /// the server listens, or servers that share a key would give away each other's.
    pub fn of(&self, local: SocketAddr, id: u32) -> Token {
        let mut signed = hmac::Context::with_key(&self.0);
        signed.update(&id.to_le_bytes());
        signed.update(&super::cookie::address_bytes(local));
        Token::cut_from(signed.sign().as_ref())
    }
}
