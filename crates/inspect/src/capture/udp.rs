//! From a frame of any link type to its UDP datagram.

use std::net::{IpAddr, SocketAddr};

use etherparse::{EtherType, IpNumber, LaxNetSlice, LaxSlicedPacket, TransportSlice, UdpHeader};
use pcap_file::DataLink;

use super::Frame;

const NOT_UDP: &str = "not UDP";
const BAD_HEADERS: &str = "its headers are damaged, or cut by the capture's snap length";

pub(crate) struct Udp<'a> {
    pub from: SocketAddr,
    pub to: SocketAddr,
    pub payload: &'a [u8],
    /// The capture kept only the start of the payload.
    pub is_cut: bool,
}

impl<'a> Frame<'a> {
    /// The datagram, or why there is none.
    pub fn udp(&self) -> Result<Udp<'a>, &'static str> {
        let packet = self.slice()?;
        if packet.ip_payload().is_some_and(|payload| payload.fragmented) {
            return Err("a fragment of an IP packet, which is not put together");
        }
        let is_other = packet.ip_payload().is_some_and(|it| it.ip_number != IpNumber::UDP);
        let cause = if is_other || packet.stop_err.is_none() { NOT_UDP } else { BAD_HEADERS };
        let (from, to): (IpAddr, IpAddr) = match &packet.net {
            Some(LaxNetSlice::Ipv4(ip)) => {
                (ip.header().source_addr().into(), ip.header().destination_addr().into())
            }
            Some(LaxNetSlice::Ipv6(ip)) => {
                (ip.header().source_addr().into(), ip.header().destination_addr().into())
            }
            _ => return Err(cause),
        };
        let Some(TransportSlice::Udp(udp)) = packet.transport else { return Err(cause) };
        Ok(Udp {
            from: SocketAddr::new(from, udp.source_port()),
            to: SocketAddr::new(to, udp.destination_port()),
            payload: udp.payload(),
            is_cut: UdpHeader::LEN + udp.payload().len() < udp.length().into(),
        })
    }

    fn slice(&self) -> Result<LaxSlicedPacket<'a>, &'static str> {
        let ip_after = |header: usize| LaxSlicedPacket::from_ip(self.bytes.get(header..)?).ok();
        let cooked = |protocol_at: usize, header: usize| {
            let protocol = u16::from_be_bytes(*self.bytes.get(protocol_at..)?.first_chunk()?);
            Some(LaxSlicedPacket::from_ether_type(EtherType(protocol), self.bytes.get(header..)?))
        };
        let packet = match self.link {
            DataLink::ETHERNET => LaxSlicedPacket::from_ethernet(self.bytes).ok(),
            DataLink::LINUX_SLL => cooked(14, 16),
            DataLink::LINUX_SLL2 => cooked(0, 20),
            // The address family's number differs between systems, and IP has its own version.
            DataLink::NULL | DataLink::LOOP => ip_after(4),
            DataLink::RAW | DataLink::IPV4 | DataLink::IPV6 => ip_after(0),
            // Systems' own numbers for raw IP, which older tools wrote into files.
            link if matches!(u32::from(link), 12 | 14) => ip_after(0),
            _ => {
                return Err("its link type is none of Ethernet, Linux cooked, loopback and raw IP");
            }
        };
        packet.ok_or(BAD_HEADERS)
    }
}
