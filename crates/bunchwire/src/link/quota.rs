//! Rate limits.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use crate::limits::{HOST_KEY_EXCHANGES, KEY_EXCHANGES};

/// A token bucket that holds two seconds' worth, for the burst that follows an outage.
#[derive(Clone, Copy, Default)]
pub(crate) struct Quota {
    used: f64,
    updated: Duration,
}

impl Quota {
    /// Takes `amount` if the rate allows it. A rate of 0 allows everything.
    pub fn take(&mut self, now: Duration, per_second: u32, amount: usize) -> bool {
        let rate = f64::from(per_second);
        (self.used, self.updated) = (self.used_at(now, per_second), now);
        let is_allowed = per_second == 0 || self.used + amount as f64 <= 2.0 * rate;
        if is_allowed && per_second > 0 {
            self.used += amount as f64;
        }
        is_allowed
    }

    fn used_at(&self, now: Duration, per_second: u32) -> f64 {
        (self.used - f64::from(per_second) * now.saturating_sub(self.updated).as_secs_f64())
            .max(0.0)
    }
}

/// What a limit counts as one host: an IPv4 address, or the IPv6 /64 that one subscriber has.
pub(crate) fn host_of(ip: IpAddr) -> IpAddr {
    match ip.to_canonical() {
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
        ip => ip,
    }
}

/// The key exchanges that a server does, for all and for each host.
#[derive(Default)]
pub(super) struct Exchanges {
    all: Quota,
    /// Only hosts that were served lately are here, so the limit for all bounds their number.
    by_host: BTreeMap<IpAddr, Quota>,
    #[cfg(feature = "tracing")]
    pub put_off: u64,
}

impl Exchanges {
    /// Counts one if both rates allow it. A host that is over its own takes nothing from the others.
    pub fn take(&mut self, now: Duration, ip: IpAddr) -> bool {
        let host = host_of(ip);
        let mut own = self.by_host.get(&host).copied().unwrap_or_default();
        let is_allowed =
            own.take(now, HOST_KEY_EXCHANGES, 1) && self.all.take(now, KEY_EXCHANGES, 1);
        if is_allowed {
            self.by_host.insert(host, own);
        }
        #[cfg(feature = "tracing")]
        {
            self.put_off += u64::from(!is_allowed);
        }
        is_allowed
    }

    pub fn expire(&mut self, now: Duration) {
        self.by_host.retain(|_, quota| quota.used_at(now, HOST_KEY_EXCHANGES) > 0.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subnet_is_one_host_and_many_hosts_share_one_limit() {
        let (mut exchanges, now) = (Exchanges::default(), Duration::from_secs(9));
        let mut served = |shift: u32| {
            let ips =
                (1..=3000).map(|it: u128| Ipv6Addr::from_bits(0x2001_0db8 << 96 | it << shift));
            ips.filter(|&ip| exchanges.take(now, ip.into())).count() as u32
        };
        assert_eq!(served(0), 2 * HOST_KEY_EXCHANGES);
        assert_eq!(served(64), 2 * (KEY_EXCHANGES - HOST_KEY_EXCHANGES));
        exchanges.expire(now + Duration::from_secs(2));
        assert!(exchanges.by_host.is_empty());
    }
}
