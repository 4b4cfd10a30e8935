//! The system calls that move datagrams: the fast ones where the system has them, else portable ones.

use std::io::{self, IoSliceMut};
use std::net::UdpSocket;

use quinn_udp::{RecvMeta, Transmit, UdpSocketState};

#[derive(Debug)]
pub(super) enum Calls {
    /// With batching, segmentation and source addresses, as far as the system goes.
    Native(UdpSocketState),
    /// One datagram a call, from the address that the system picks.
    Portable,
}

impl Calls {
    pub fn best_for(udp: &UdpSocket) -> io::Result<Self> {
        udp.set_nonblocking(true)?;
        let state = match UdpSocketState::new(udp.into()) {
            // Wine refuses an option that quinn-udp insists on.
            Err(_) if cfg!(windows) => return Ok(Self::Portable),
            state => state?,
        };
        // Some sandboxes have no error queue. There a dead peer is left to time out.
        #[cfg(target_os = "linux")]
        let _ = state.enable_transport_errors(udp.into());
        Ok(Self::Native(state))
    }

    /// How many datagrams one [`send`](Self::send) may carry.
    pub fn max_segments(&self) -> usize {
        match self {
            // Some of Windows' drivers fail at segmentation, and there quinn-udp never gives it up.
            Self::Native(state) if !cfg!(windows) => state.max_gso_segments(),
            _ => 1,
        }
    }

    pub fn send(&self, udp: &UdpSocket, transmit: &Transmit<'_>) -> io::Result<()> {
        match self {
            Self::Native(state) => state.try_send(udp.into(), transmit),
            Self::Portable => udp.send_to(transmit.contents, transmit.destination).map(drop),
        }
    }

    /// Returns how many of the buffers it filled.
    pub fn receive(
        &self,
        udp: &UdpSocket,
        buffers: &mut [IoSliceMut<'_>],
        metas: &mut [RecvMeta],
    ) -> io::Result<usize> {
        match self {
            Self::Native(state) => state.recv(udp.into(), buffers, metas),
            Self::Portable => {
                let meta = &mut metas[0];
                (meta.len, meta.addr) = udp.recv_from(&mut buffers[0])?;
                meta.stride = meta.len;
                Ok(1)
            }
        }
    }
}
