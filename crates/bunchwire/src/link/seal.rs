//! The sealed envelope. Its datagrams end in a zero byte, which none of Unreal's can:
//!
//! ```text
//! data:   connection id u32 · counter u64 · ciphertext · tag · 0
//! setup:  0 u32 · version u8 · step u8 · body · 0
//! ```

use rand::RngExt;
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};

use super::{PublicKey, Random};
use crate::wire::{Cookie, Voucher};

pub(super) const VERSION: u8 = 1;

const HEADER_BYTES: usize = 12;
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
    /// The client returns its cookie with the first Noise message.
    Offer {
        version: u8,
        voucher: Voucher,
        noise: &'a [u8],
    },
    /// The second Noise message, whose payload is the connection id.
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
                let (cookie, noise) = body.split_first_chunk()?;
                let voucher = Voucher {
                    secret_index: false,
                    timestamp: f64::from_le_bytes(*timestamp),
                    cookie: Cookie(*cookie),
                };
                Self::Offer { version, voucher, noise }
            }
            (2, VERSION) => Self::Answer { noise: body },
            (3, VERSION) => {
                let (id, noise) = body.split_first_chunk()?;
                Self::Finish { id: u32::from_le_bytes(*id), noise }
            }
            (4, _) => Self::Refusal { version, cookie: Cookie(body.try_into().ok()?) },
            _ => return None,
        })
    }

    pub fn offer(voucher: &Voucher, noise: &[u8]) -> Vec<u8> {
        setup(VERSION, 1, &[&voucher.timestamp.to_le_bytes(), &voucher.cookie.0, noise])
    }

    pub fn answer(noise: &[u8]) -> Vec<u8> {
        setup(VERSION, 2, &[noise])
    }

    pub fn finish(id: u32, noise: &[u8]) -> Vec<u8> {
        setup(VERSION, 3, &[&id.to_le_bytes(), noise])
    }

    pub fn refusal(version: u8, cookie: &Cookie) -> Vec<u8> {
        setup(version, 4, &[&cookie.0])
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
