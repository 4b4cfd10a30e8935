//! Unreal's restart handshake, by which a plain client carries its connection to a new address.
//!
//! If the server does not know the connection, it answers the restart response with the envelope's reset. The id
//! is then 0, and the token is the first 16 bytes of the connection's cookie.

use std::time::Duration;

use super::dialer::{FIRST_PATIENCE, RESEND_INTERVAL};
use super::{Outbox, Path};
use crate::wire::{Datagram, Handshake, HandshakeStep, Side, Voucher};

/// The server's requests pace the exchange: it sends one for each packet from an unknown address.
#[derive(Default)]
pub(crate) enum Restart {
    #[default]
    Idle,
    AskingForCookie {
        sent: Duration,
    },
    ReturningCookie {
        voucher: Voucher,
        since: Duration,
        sent: Duration,
    },
}

impl Restart {
    /// Handles `bytes` if it is a handshake datagram of a plain path, and says whether it was.
    pub fn receive(
        &mut self,
        now: Duration,
        path: &Path,
        version: u32,
        bytes: &[u8],
        outbox: &mut Outbox,
    ) -> bool {
        let datagram =
            Datagram::read(path.framing, bytes).ok().filter(|datagram| datagram.prefix.handshake);
        let Some(datagram) = datagram else { return false };
        if path.seal.is_none()
            && let Ok(message) = Handshake::read(path.framing.layout, Side::Server, datagram.body)
            && let Some(next) = self.next(now, &message)
        {
            *self = next;
            let (step, voucher) = match *self {
                Self::Idle => return true,
                Self::AskingForCookie { .. } => (HandshakeStep::Initial, Voucher::default()),
                Self::ReturningCookie { voucher, .. } => {
                    (HandshakeStep::RestartResponse(path.cookie), voucher)
                }
            };
            let message = Handshake {
                restart: true,
                voucher,
                ..Handshake::new(path.framing.layout, step, version)
            };
            outbox.push(path.addr, &message.to_datagram(path.framing, path.prefix));
        }
        true
    }

    fn next(&self, now: Duration, message: &Handshake) -> Option<Self> {
        match (self, message.step) {
            (Self::AskingForCookie { .. }, HandshakeStep::Challenge) => {
                Some(Self::ReturningCookie { voucher: message.voucher, since: now, sent: now })
            }
            (Self::ReturningCookie { .. }, HandshakeStep::Ack) => Some(Self::Idle),
            (&Self::AskingForCookie { sent } | &Self::ReturningCookie { sent, .. }, _)
                if now < sent + RESEND_INTERVAL =>
            {
                None
            }
            (&Self::ReturningCookie { voucher, since, .. }, HandshakeStep::RestartRequest)
                if now < since + FIRST_PATIENCE =>
            {
                Some(Self::ReturningCookie { voucher, since, sent: now })
            }
            (_, HandshakeStep::RestartRequest) => Some(Self::AskingForCookie { sent: now }),
            _ => None,
        }
    }
}
