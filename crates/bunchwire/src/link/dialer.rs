//! The client's half of the handshake: the cookie, and then Noise if the envelope is sealed.

use std::net::SocketAddr;
use std::time::Duration;

use rand::RngExt;

use super::noise::Noise;
use super::reset::Token;
use super::seal::{self, Proposal, Sealed};
use super::{Mismatch, Outbox, Path, PublicKey, Random, SecretKey};
use crate::wire::{Datagram, Framing, Handshake, HandshakeStep, Prefix, Side, Voucher};

pub(super) const RESEND_INTERVAL: Duration = Duration::from_millis(100);
/// A cookie that goes unanswered this long may be for an address that we no longer have, so we ask
/// for another. The wait doubles each time, so that a slow path gets through too.
pub(super) const FIRST_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DialError {
    Mismatch(Mismatch),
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

    pub fn server(&self) -> SocketAddr {
        self.server
    }

    pub fn has_cookie(&self) -> bool {
        !matches!(self.step, Step::AskingForCookie)
    }

    /// Sends the current step, if it is due.
    pub fn flush(&mut self, now: Duration, outbox: &mut Outbox) {
        if now < self.next_send {
            return;
        }
        self.next_send = now + RESEND_INTERVAL;
        if now >= self.start_over_at && self.has_cookie() {
            self.step = Step::AskingForCookie;
            self.patience *= 2;
        }
        let (step, voucher) = match &self.step {
            Step::AskingForCookie => (HandshakeStep::Initial, Voucher::default()),
            Step::ReturningCookie(voucher) => (HandshakeStep::Response, *voucher),
            Step::Offering { offer, .. } => return outbox.push(self.server, offer),
        };
        let padding = (0..self.random.random_range(9..=16)).map(|_| self.random.random()).collect();
        let message = Handshake { count: self.sends, voucher, padding, ..self.message(step) };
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
            (_, HandshakeStep::VersionUpgrade) => {
                // If the server speaks what we do, our request was damaged on the way.
                let ours = self.message(message.step);
                let mismatch = Mismatch::between(&message, ours.version, ours.network_version)?;
                Some(Err(DialError::Mismatch(mismatch)))
            }
            (Step::ReturningCookie(voucher), HandshakeStep::Ack)
                if voucher.cookie == message.voucher.cookie =>
            {
                Some(Ok(Path::plain(self.server, voucher.cookie, self.framing, self.prefix)))
            }
            _ => None,
        }
    }

    fn message(&self, step: HandshakeStep) -> Handshake {
        Handshake::new(self.framing.layout, step, self.network_version)
    }

    fn answer_challenge(&mut self, voucher: Voucher) -> Option<Step> {
        let Some((key, _)) = &self.keys else { return Some(Step::ReturningCookie(voucher)) };
        let mut noise = Noise::new(Side::Client, key, &voucher.cookie, &mut self.random);
        let Handshake { version, network_version, .. } = self.message(HandshakeStep::Response);
        let proposal =
            Proposal { handshake_version: version, network_version, noise: &noise.write(&[])? };
        let offer = Sealed::offer(&voucher, &proposal);
        Some(Step::Offering { voucher, noise, offer })
    }

    fn receive_sealed(&mut self, message: Sealed<'_>) -> Option<Result<Path, DialError>> {
        let Step::Offering { voucher, noise, .. } = &mut self.step else { return None };
        match message {
            Sealed::Refusal { version: seal::PROTOCOL_VERSION, .. } => None,
            Sealed::Refusal { version, cookie } if cookie == voucher.cookie => {
                let mismatch =
                    Mismatch::Envelope { server: version, client: seal::PROTOCOL_VERSION };
                Some(Err(DialError::Mismatch(mismatch)))
            }
            Sealed::Answer { noise: answer } => {
                let payload = noise.read(answer)?;
                let (id, reset) = payload.split_first_chunk()?;
                let (id, reset) = (u32::from_le_bytes(*id), Token(reset.try_into().ok()?));
                let actual = noise.peer()?;
                if let Some(expected) = self.keys.as_ref()?.1.filter(|&expected| expected != actual)
                {
                    return Some(Err(DialError::ServerKey { expected, actual }));
                }
                let mut path =
                    Path::plain(self.server, voucher.cookie, self.framing, Prefix::default());
                path.finish = Some(Sealed::finish(id, &noise.write(&[])?));
                Some(Ok(path.sealed(noise.seal(id)?, reset)))
            }
            _ => None,
        }
    }
}
