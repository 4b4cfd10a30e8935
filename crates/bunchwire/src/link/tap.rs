//! A listening post on one end's datagrams, where they have no seal.
//!
//! It sits inside the emulator, so that emulated faults look like the network's: a datagram that is
//! dropped on its way out is seen, and one that is dropped on its way in is not.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use super::seal::Sealed;
use super::{Outbox, Transmit};

/// A datagram that passed the tap.
pub(crate) struct Tapped<'a> {
    pub time: Duration,
    pub is_outgoing: bool,
    pub local: SocketAddr,
    pub peer: SocketAddr,
    pub bytes: &'a [u8],
    /// If a seal was taken off: its connection id, and the datagram's length with it.
    pub seal: Option<(u32, usize)>,
}

/// Where tapped datagrams go.
pub(crate) trait Recorder: Send {
    fn record(&mut self, datagram: Tapped<'_>);

    /// Ends a frame. An error is a warning for the game, and ends the recording.
    fn end_frame(&mut self) -> Result<(), String>;
}

/// The newest arrival, which a connection may yet unseal.
struct TappedDatagram {
    time: Duration,
    from: SocketAddr,
    bytes: Vec<u8>,
}

pub(crate) struct Tap {
    pub recorder: Option<Box<dyn Recorder>>,
    /// This end's address, as far as the host has told it.
    pub local: SocketAddr,
    /// Its address in the other family, for a client that dials both.
    pub other_local: Option<SocketAddr>,
    arrival: Option<TappedDatagram>,
}

impl Default for Tap {
    fn default() -> Self {
        let local = (Ipv4Addr::UNSPECIFIED, 0).into();
        Self { recorder: None, local, other_local: None, arrival: None }
    }
}

impl Tap {
    #[inline]
    pub fn on_arrival(&mut self, time: Duration, from: SocketAddr, bytes: &[u8]) {
        if self.recorder.is_some() {
            self.record_arrival(None);
            self.arrival = Some(TappedDatagram { time, from, bytes: bytes.to_vec() });
        }
    }

    /// The newest arrival holds `packet`.
    #[inline]
    pub fn on_opened(&mut self, packet: &[u8]) {
        if self.recorder.is_some() {
            self.record_arrival(Some(packet));
        }
    }

    /// Records what is about to leave, and returns a warning if the recording has failed.
    pub fn end_frame(&mut self, time: Duration, outbox: &Outbox) -> Option<String> {
        self.recorder.as_ref()?;
        self.record_arrival(None);
        for Transmit { to, bytes, unsealed } in outbox.waiting() {
            self.record(time, true, to, bytes, unsealed);
        }
        let warning = self.recorder.as_mut()?.end_frame().err()?;
        self.recorder = None;
        Some(warning)
    }

    fn record_arrival(&mut self, unsealed: Option<&[u8]>) {
        if let Some(TappedDatagram { time, from, bytes }) = self.arrival.take() {
            self.record(time, false, from, &bytes, unsealed.unwrap_or(&bytes));
        }
    }

    fn record(
        &mut self,
        time: Duration,
        is_outgoing: bool,
        peer: SocketAddr,
        on_wire: &[u8],
        bytes: &[u8],
    ) {
        let seal = match Sealed::read(on_wire) {
            Some(Sealed::Data { id }) if bytes.len() < on_wire.len() => Some((id, on_wire.len())),
            _ => None,
        };
        let local =
            self.other_local.filter(|it| it.is_ipv4() == peer.is_ipv4()).unwrap_or(self.local);
        if let Some(recorder) = &mut self.recorder {
            recorder.record(Tapped { time, is_outgoing, local, peer, bytes, seal });
        }
    }
}
