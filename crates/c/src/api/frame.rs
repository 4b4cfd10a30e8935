//! A frame: datagrams in, events, datagrams out.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::PoisonError;

use super::on_endpoint;
use super::pointers::{items, required};
use super::structs::{Output, extensible};
use crate::bw_status::{self, *};
use crate::error::{guard, guard_status};
use crate::handles::with_endpoint;
use crate::{bw_endpoint, bw_event};

/// Where a datagram comes from or goes. A transport without IP addresses can put any 18 bytes here
/// that tell its peers apart. This struct never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct bw_address {
    /// An IPv6 address in network order. IPv4's a.b.c.d is ::ffff:a.b.c.d.
    pub ip: [u8; 16],
    /// In the machine's own order.
    pub port: u16,
}

/// A datagram to send. This struct never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct bw_datagram {
    /// Its bytes.
    pub data: *const u8,
    /// How many.
    pub size: usize,
    /// Where it goes.
    pub to: bw_address,
}

// Only C follows the pointer.
unsafe impl Send for bw_datagram {}

extensible!(bw_event: text, count, object);

impl From<SocketAddr> for bw_address {
    fn from(addr: SocketAddr) -> Self {
        let ip = match addr.ip() {
            IpAddr::V4(ip) => ip.to_ipv6_mapped(),
            IpAddr::V6(ip) => ip,
        };
        Self { ip: ip.octets(), port: addr.port() }
    }
}

impl From<bw_address> for SocketAddr {
    fn from(address: bw_address) -> Self {
        (Ipv6Addr::from(address.ip).to_canonical(), address.port).into()
    }
}

/// Caller's transport: reads one datagram. Hand in all that are waiting before `bw_begin_frame`. A
/// damaged or forged one is dropped, and is no error.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_receive(
    endpoint: *mut bw_endpoint,
    now: u64,
    from: Option<&bw_address>,
    data: *const c_void,
    size: usize,
) -> bw_status {
    on_endpoint(endpoint, |endpoint| {
        let datagram = unsafe { items(data.cast::<u8>(), size, "data") }?;
        endpoint.receive(now, (*required(from, "from")?).into(), datagram)
    })
}

/// Starts a frame: reads what waits at a UDP endpoint's socket, and judges timeouts. It never blocks.
/// `now` is in microseconds from any origin, and never goes back.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_begin_frame(endpoint: *mut bw_endpoint, now: u64) -> bw_status {
    on_endpoint(endpoint, |endpoint| endpoint.begin_frame(now))
}

/// Takes the next event, or returns `BW_EMPTY`. Take them all in every frame.
///
/// The event's strings and data last until the next `bw_poll_event` on this endpoint. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_poll_event(
    endpoint: *mut bw_endpoint,
    event: *mut bw_event,
) -> bw_status {
    guard_status(|| {
        with_endpoint(endpoint, |endpoint| {
            let output = unsafe { Output::new(event, "event") }?;
            let mut events = std::iter::from_fn(|| endpoint.poll_event());
            let Some(event) = events.find(|it| it.is_known_at(output.size())) else {
                return Ok(BW_EMPTY);
            };
            output.fill(&event);
            Ok(BW_OK)
        })
    })
}

/// Ends a frame: replicates what has changed, and sends if the endpoint is on UDP. It never blocks.
/// Calls beyond `MaxNetTickRate` leave the work to a later one.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_end_frame(endpoint: *mut bw_endpoint, now: u64) -> bw_status {
    on_endpoint(endpoint, |endpoint| endpoint.end_frame(now))
}

/// Caller's transport: takes the datagrams to send, after `bw_end_frame`.
///
/// The array and the bytes last until the next call on this endpoint. Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_take_datagrams(
    endpoint: *mut bw_endpoint,
    datagrams: Option<&mut MaybeUninit<*const bw_datagram>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> bw_status {
    guard(|| {
        let count = required(count, "count")?.write(0);
        let start = required(datagrams, "datagrams")?.write(std::ptr::null());
        with_endpoint(endpoint, |endpoint| {
            let taken = endpoint.take_datagrams()?;
            (*start, *count) = (taken.as_ptr(), taken.len());
            Ok(())
        })
    })
}

/// Sleeps until the next tick of a server's `NetServerMaxTickRate`, or a client's `MaxNetTickRate`,
/// for a loop that has no pace of its own. After a stall it skips the ticks that it missed.
///
/// Any thread. The endpoint is not locked during the sleep.
#[unsafe(no_mangle)]
pub extern "C" fn bw_wait_tick(endpoint: *mut bw_endpoint) -> bw_status {
    guard(|| {
        let ticker = with_endpoint(endpoint, |endpoint| Ok(endpoint.ticker.clone()))?;
        ticker.lock().unwrap_or_else(PoisonError::into_inner).wait();
        Ok(())
    })
}
