//! The client's half of the handshake: the cookie, and then Noise if the envelope is sealed.

use std::net::SocketAddr;
use std::time::Duration;

use rand::RngExt;

use super::noise::Noise;
use super::seal::{self, Sealed};
use super::{Outbox, Path, PublicKey, Random, SecretKey};
use crate::wire::{Datagram, Framing, Handshake, HandshakeStep, Prefix, Side, Voucher};

pub(super) const RESEND_INTERVAL: Duration = Duration::from_millis(100);
/// A cookie that goes unanswered this long may be for an address that we no longer have, so we ask
/// for another. The wait doubles each time, so that a slow path gets through too.
pub(super) const FIRST_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DialError {
    NetworkVersion { server: u32 },
    HandshakeVersion { server: u8 },
    ServerIsPlain,
    EnvelopeVersion { server: u8 },
    ServerKey { expected: PublicKey, actual: PublicKey },
}

enum Step {
    AskingForCookie,
    ReturningCookie(Voucher),
    Offering { voucher: Voucher, noise: Noise, offer: Vec<u8> },
}

pub(crate) struct Dialer {
    server: SocketAddr,
    framing: Framing,
    prefix: Prefix,
    network_version: u32,
    /// Our key and the one that we expect of the server. `None` for a plain connection.
    keys: Option<(SecretKey, Option<PublicKey>)>,
    step: Step,
    sends: u8,
    next_send: Duration,
    start_over_at: Duration,
    patience: Duration,
    random: Random,
}

impl Dialer {
    pub fn new(
        server: SocketAddr,
        framing: Framing,
        network_version: u32,
        keys: Option<(SecretKey, Option<PublicKey>)>,
        mut random: Random,
    ) -> Self {
        Self {
            server,
            framing,
            prefix: Prefix { client_id: random.random_range(1..8), ..Prefix::default() },
            network_version,
            keys,
            step: Step::AskingForCookie,
            sends: 0,
            next_send: Duration::ZERO,
            start_over_at: Duration::ZERO,
            patience: FIRST_PATIENCE,
            random,
        }
    }

    #[cfg(feature = "host")]
    pub fn has_cookie(&self) -> bool {
        !matches!(self.step, Step::AskingForCookie)
    }

    /// Sends the current step, if it is due.
    pub fn flush(&mut self, now: Duration, outbox: &mut Outbox) {
        if now < self.next_send {
            return;
        }
        self.next_send = now + RESEND_INTERVAL;
        if now >= self.start_over_at && !matches!(self.step, Step::AskingForCookie) {
            self.step = Step::AskingForCookie;
            self.patience *= 2;
        }
        let (step, voucher) = match &self.step {
            Step::AskingForCookie => (HandshakeStep::Initial, Voucher::default()),
            Step::ReturningCookie(voucher) => (HandshakeStep::Response, *voucher),
            Step::Offering { offer, .. } => return outbox.push(self.server, offer),
        };
        let padding = (0..self.random.random_range(9..=16)).map(|_| self.random.random()).collect();
        let message = Handshake::new(self.framing.layout, step, self.network_version);
        let message = Handshake { count: self.sends, voucher, padding, ..message };
        self.sends = self.sends.wrapping_add(1);
        outbox.push(self.server, &message.to_datagram(self.framing, self.prefix));
    }

    /// The handshake's outcome, if this datagram decides it.
    pub fn receive(&mut self, now: Duration, bytes: &[u8]) -> Option<Result<Path, DialError>> {
        if Sealed::is_marked(bytes) {
            return self.receive_sealed(Sealed::read(bytes)?);
        }
        let datagram = Datagram::read(self.framing, bytes)
            .ok()
            .filter(|datagram| datagram.prefix.handshake)?;
        let message = Handshake::read(self.framing.layout, Side::Server, datagram.body).ok()?;
        match (&self.step, message.step) {
            (Step::AskingForCookie, HandshakeStep::Challenge) => {
                self.prefix.travel_count = datagram.prefix.travel_count;
                self.step = self.answer_challenge(message.voucher)?;
                (self.next_send, self.start_over_at) = (now, now + self.patience);
                None
            }
            (Step::AskingForCookie, HandshakeStep::VersionUpgrade) => {
                self.mismatch(&message).map(Err)
            }
            (Step::ReturningCookie(voucher), HandshakeStep::Ack)
                if voucher.cookie == message.voucher.cookie =>
            {
                Some(Ok(Path::plain(self.server, voucher.cookie, self.framing, self.prefix)))
            }
            _ => None,
        }
    }

    /// What the server objects to. If it speaks what we do, our request was damaged on the way.
    fn mismatch(&self, server: &Handshake) -> Option<DialError> {
        let ours = Handshake::new(self.framing.layout, server.step, self.network_version);
        if server.network_version != ours.network_version {
            return Some(DialError::NetworkVersion { server: server.network_version });
        }
        (!(server.lowest_version..=server.version).contains(&ours.version))
            .then_some(DialError::HandshakeVersion { server: server.version })
    }

    fn answer_challenge(&mut self, voucher: Voucher) -> Option<Step> {
        let Some((key, _)) = &self.keys else { return Some(Step::ReturningCookie(voucher)) };
        let mut noise = Noise::new(Side::Client, key, &voucher.cookie, &mut self.random);
        let offer = Sealed::offer(&voucher, &noise.write(&[])?);
        Some(Step::Offering { voucher, noise, offer })
    }

    fn receive_sealed(&mut self, message: Sealed<'_>) -> Option<Result<Path, DialError>> {
        let Step::Offering { voucher, noise, .. } = &mut self.step else { return None };
        match message {
            Sealed::Refusal { version: seal::VERSION, .. } => None,
            Sealed::Refusal { version, cookie } if cookie == voucher.cookie => {
                Some(Err(if version == 0 {
                    DialError::ServerIsPlain
                } else {
                    DialError::EnvelopeVersion { server: version }
                }))
            }
            Sealed::Answer { noise: answer } => {
                let id = u32::from_le_bytes(noise.read(answer)?.try_into().ok()?);
                let actual = noise.peer()?;
                if let Some(expected) = self.keys.as_ref()?.1.filter(|&expected| expected != actual)
                {
                    return Some(Err(DialError::ServerKey { expected, actual }));
                }
                let mut path =
                    Path::plain(self.server, voucher.cookie, self.framing, Prefix::default());
                path.finish = Some(Sealed::finish(id, &noise.write(&[])?));
                Some(Ok(path.sealed(noise.seal(id)?)))
            }
            _ => None,
        }
    }
}
