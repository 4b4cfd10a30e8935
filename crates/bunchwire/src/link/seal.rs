//! The sealed envelope. Its datagrams end in a zero byte, which none of Unreal's can:
//!
//! ```text
//! data:   connection id u32 · counter u64 · ciphertext · tag [16] · 0
//! setup:  0 u32 · version u8 · step u8 · body · 0
//! ```
//!
//! Numbers are little-endian.
//!
//! | Step | Datagram | Body | Bytes in all |
//! |---|---|---|---|
//! | 1 | Offer | `timestamp f64 · cookie [20] · handshake version u8 · network version u32 · Noise message 1` | 72 |
//! | 2 | Answer | `Noise message 2`, whose payload is the connection id and its reset token | 123 |
//! | 3 | Finish | `connection id u32 · Noise message 3` | 75 |
//! | 4 | Refusal | `cookie [20]`. The version is the server's, or 0 if the server is plain | 27 |
//! | 5 | Reset | `connection id u32 · token [16]` | 27 |
//!
//! Noise's prologue is `bunchwire`, the version byte and the cookie. The client repeats a step every 100 ms,
//! and sends Finish with each packet until the server has answered.
//!
//! Refusal, and Offer up to its cookie, keep their layout in every version, so that a mismatch can be
//! explained. For the same reason a sealed server completes a plain handshake, and refuses that client at
//! Hello. An Offer with another handshake or network version gets Unreal's version upgrade.
//!
//! Data is encrypted with AES-256-GCM, under one of Noise's two final keys for each direction. The nonce is
//! four zero bytes and then the counter, big-endian. The datagram's first 12 bytes are the associated data.
//! The connection id is random and never 0, and counters start at 1.
//!
//! | The counter's top bit | Content |
//! |---|---|
//! | 0 | One packet, as a plain connection would send it. Up to 12 zero bytes pad a nearly full one to 1,024 |
//! | 1 | A path frame: `1` for a challenge or `2` for a response, and then an 8-byte token |
//!
//! A datagram whose counter is 4,096 or more behind the newest is dropped. Within that window, duplicates
//! are recognised by their packet number.

use rand::RngExt;
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};

use super::reset::Token;
use super::{PublicKey, Random};
use crate::wire::{Cookie, Voucher};

/// The version of the envelope, and of what Bunchwire puts in packets.
pub const PROTOCOL_VERSION: u8 = 2;

const HEADER_BYTES: usize = 12;
/// What a seal adds: its header, the tag and the final zero.
pub(super) const OVERHEAD_BYTES: usize = HEADER_BYTES + 16 + 1;
/// Set in the counter of a datagram that is about the path and holds no packet.
pub(super) const PATH_FRAME: u64 = 1 << 63;
/// Older counters are refused, well before their 14-bit packet numbers could pass as new.
const REPLAY_WINDOW: u64 = 4096;

/// A datagram of the sealed envelope, before any key is applied.
#[derive(Debug, PartialEq)]
pub(super) enum Sealed<'a> {
    Data {
        id: u32,
    },
    /// The client returns its cookie. In our version, the rest is a [`Proposal`].
    Offer {
        version: u8,
        voucher: Voucher,
        rest: &'a [u8],
    },
    /// The second Noise message, whose payload is the connection id and its reset token.
    Answer {
        noise: &'a [u8],
    },
    /// The third.
    Finish {
        id: u32,
        noise: &'a [u8],
    },
    /// The server speaks another version of the envelope: 0 if it is plain.
    Refusal {
        version: u8,
        cookie: Cookie,
    },
    /// The server does not know this connection, whose id is 0 if it is plain.
    Reset {
        id: u32,
        token: Token,
    },
}

/// The client's versions, which the server has not kept from its first request, and the first Noise message.
pub(super) struct Proposal<'a> {
    pub handshake_version: u8,
    pub network_version: u32,
    pub noise: &'a [u8],
}

impl<'a> Proposal<'a> {
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let (&handshake_version, rest) = bytes.split_first()?;
        let (network_version, noise) = rest.split_first_chunk()?;
        Some(Self {
            handshake_version,
            network_version: u32::from_le_bytes(*network_version),
            noise,
        })
    }
}

impl<'a> Sealed<'a> {
    pub fn is_marked(datagram: &[u8]) -> bool {
        datagram.last() == Some(&0)
    }

    pub fn read(datagram: &'a [u8]) -> Option<Self> {
        let (id, rest) = datagram.strip_suffix(&[0])?.split_first_chunk()?;
        if let id @ 1.. = u32::from_le_bytes(*id) {
            return Some(Self::Data { id });
        }
        let (&[version, step], body) = rest.split_first_chunk()?;
        // Steps 1 and 4 keep their layout in every version, so that a mismatch can be explained.
        Some(match (step, version) {
            (1, _) => {
                let (timestamp, body) = body.split_first_chunk()?;
                let (cookie, rest) = body.split_first_chunk()?;
                let voucher = Voucher {
                    secret_index: false,
                    timestamp: f64::from_le_bytes(*timestamp),
                    cookie: Cookie(*cookie),
                };
                Self::Offer { version, voucher, rest }
            }
            // Captures hold earlier versions. In a live handshake, Noise's prologue rejects them.
            (2, 1..=PROTOCOL_VERSION) => Self::Answer { noise: body },
            (3, 1..=PROTOCOL_VERSION) => {
                let (id, noise) = body.split_first_chunk()?;
                Self::Finish { id: u32::from_le_bytes(*id), noise }
            }
            (4, _) => Self::Refusal { version, cookie: Cookie(body.try_into().ok()?) },
            (5, PROTOCOL_VERSION) => {
                let (id, token) = body.split_first_chunk()?;
                Self::Reset { id: u32::from_le_bytes(*id), token: Token(token.try_into().ok()?) }
            }
            _ => return None,
        })
    }

    /// Whether a datagram that reads as data can be a connection's. Answering another protocol's could loop.
    pub fn is_plausible_data(datagram: &[u8]) -> bool {
        const SHORTEST_CONTENT: usize = 9;
        let counter =
            datagram.get(4..).and_then(<[u8]>::first_chunk).copied().map(u64::from_le_bytes);
        datagram.len() >= OVERHEAD_BYTES + SHORTEST_CONTENT
            && counter.is_some_and(|counter| counter & !PATH_FRAME < 1 << 40)
    }

    pub fn offer(voucher: &Voucher, proposal: &Proposal<'_>) -> Vec<u8> {
        let (timestamp, cookie) = (voucher.timestamp.to_le_bytes(), voucher.cookie.0);
        let (handshake, network) =
            ([proposal.handshake_version], proposal.network_version.to_le_bytes());
        setup(PROTOCOL_VERSION, 1, &[&timestamp, &cookie, &handshake, &network, proposal.noise])
    }

    pub fn answer(noise: &[u8]) -> Vec<u8> {
        setup(PROTOCOL_VERSION, 2, &[noise])
    }

    pub fn finish(id: u32, noise: &[u8]) -> Vec<u8> {
        setup(PROTOCOL_VERSION, 3, &[&id.to_le_bytes(), noise])
    }

    pub fn refusal(version: u8, cookie: &Cookie) -> Vec<u8> {
        setup(version, 4, &[&cookie.0])
    }

    /// It is shorter than anything that it answers, and nothing answers it.
    pub fn reset(id: u32, token: Token) -> Vec<u8> {
        setup(PROTOCOL_VERSION, 5, &[&id.to_le_bytes(), &token.0])
    }
}

fn setup(version: u8, step: u8, body: &[&[u8]]) -> Vec<u8> {
    [&[0, 0, 0, 0, version, step], body.concat().as_slice(), &[0]].concat()
}

/// What a seal is around.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Packet,
    PathFrame,
}

/// An authentic datagram's plaintext.
pub(super) struct Unsealed<'a> {
    pub content: Content,
    pub bytes: &'a [u8],
    /// No datagram that the peer sent later has arrived, and neither has this one before.
    pub is_newest: bool,
}

/// The keys and counters of one connection.
pub(super) struct Seal {
    pub id: u32,
    pub peer: PublicKey,
    send_key: LessSafeKey,
    receive_key: LessSafeKey,
    sent: u64,
    newest: u64,
    tokens: Random,
}

impl Seal {
    pub fn new(
        id: u32,
        peer: PublicKey,
        send: &[u8; 32],
        receive: &[u8; 32],
        tokens: Random,
    ) -> Self {
        let key = |bytes| {
            LessSafeKey::new(UnboundKey::new(&AES_256_GCM, bytes).expect("the key has 32 bytes"))
        };
        Self {
            id,
            peer,
            send_key: key(send),
            receive_key: key(receive),
            sent: 0,
            newest: 0,
            tokens,
        }
    }

    /// A number that the peer cannot guess.
    pub fn token(&mut self) -> [u8; 8] {
        self.tokens.random()
    }

    /// Appends the sealed form of `plaintext` and of `padding` zeros.
    pub fn seal(&mut self, content: Content, plaintext: &[u8], padding: usize, out: &mut Vec<u8>) {
        self.sent += 1;
        let counter =
            if content == Content::PathFrame { self.sent | PATH_FRAME } else { self.sent };
        let start = out.len();
        out.extend(self.id.to_le_bytes());
        out.extend(counter.to_le_bytes());
        out.extend_from_slice(plaintext);
        out.resize(out.len() + padding, 0);
        let (header, body) = out[start..].split_at_mut(HEADER_BYTES);
        let tag = self.send_key.seal_in_place_separate_tag(nonce(counter), Aad::from(header), body);
        out.extend_from_slice(tag.expect("a packet is far below the cipher's limit").as_ref());
        out.push(0);
    }

    pub fn unseal<'a>(
        &mut self,
        datagram: &[u8],
        scratch: &'a mut Vec<u8>,
    ) -> Option<Unsealed<'a>> {
        let (header, body) = datagram.strip_suffix(&[0])?.split_first_chunk::<HEADER_BYTES>()?;
        let counter = u64::from_le_bytes(*header.last_chunk()?);
        let number = counter & !PATH_FRAME;
        if number + REPLAY_WINDOW <= self.newest {
            return None;
        }
        scratch.clear();
        scratch.extend_from_slice(body);
        let bytes =
            self.receive_key.open_in_place(nonce(counter), Aad::from(header), scratch).ok()?;
        let is_newest = number > self.newest;
        self.newest = self.newest.max(number);
        Some(Unsealed {
            content: if counter == number { Content::Packet } else { Content::PathFrame },
            bytes,
            is_newest,
        })
    }
}

/// Noise's nonce for AES-GCM: four zero bytes and a big-endian counter.
fn nonce(counter: u64) -> Nonce {
    let mut bytes = [0; 12];
    bytes[4..].copy_from_slice(&counter.to_be_bytes());
    Nonce::assume_unique_for_key(bytes)
}
