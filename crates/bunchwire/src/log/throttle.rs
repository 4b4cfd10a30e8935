//! How many lines peers can cause.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use crate::link::host_of;

/// Between two lines that sum something up.
pub(crate) const REPORT_GAP: Duration = Duration::from_secs(10);

/// Lines that share an allowance, so that a flood of one kind hides no other.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    /// About those who have not been let in.
    Strangers,
    /// Joins and leaves.
    Players,
    /// What else a connection does.
    Details,
    Warnings,
}

#[derive(Clone, Copy)]
struct Rate {
    burst: u32,
    per_second: u32,
}

impl Kind {
    /// For one host, and for all together.
    fn rates(self) -> [Rate; 2] {
        let rates = match self {
            Self::Strangers => [(16, 1), (64, 4)],
            Self::Players => [(512, 1), (4096, 32)],
            Self::Details | Self::Warnings => [(64, 1), (512, 16)],
        };
        rates.map(|(burst, per_second)| Rate { burst, per_second })
    }
}

impl Rate {
    /// When an allowance that is whole at `whole_at` is so after one more line, if it has room for that.
    fn spend(self, now: Duration, whole_at: Duration) -> Option<Duration> {
        let cost = Duration::from_secs(1) / self.per_second;
        let whole_at = whole_at.max(now).saturating_add(cost);
        (whole_at - now <= cost * self.burst).then_some(whole_at)
    }
}

/// Admits lines of one kind, and says how many it has left out.
pub(crate) struct Throttle {
    kind: Kind,
    /// When the allowance of all is whole again.
    all: Duration,
    /// The same for each host. Only an admitted line adds one, so forged addresses cannot fill this.
    hosts: BTreeMap<Option<IpAddr>, Duration>,
    left_out: u64,
    next_report: Duration,
}

impl Throttle {
    pub fn new(kind: Kind) -> Self {
        let (all, next_report) = Default::default();
        Self { kind, all, hosts: BTreeMap::new(), left_out: 0, next_report }
    }

    /// Lines without an address count as those of one more host.
    pub fn admits(&mut self, now: Duration, ip: Option<IpAddr>) -> bool {
        self.tidy(now);
        let (host, [for_one, for_all]) = (ip.map(host_of), self.kind.rates());
        let own = for_one.spend(now, self.hosts.get(&host).copied().unwrap_or_default());
        let Some((own, all)) = own.zip(for_all.spend(now, self.all)) else {
            self.left_out += 1;
            return false;
        };
        self.hosts.insert(host, own);
        self.all = all;
        true
    }

    /// Reports and forgets, if that is due.
    pub fn tidy(&mut self, now: Duration) {
        if now >= self.next_report {
            self.next_report = now.saturating_add(REPORT_GAP);
            self.hosts.retain(|_, whole_at| *whole_at > now);
            self.report();
        }
    }

    fn report(&mut self) {
        if let count @ 1.. = std::mem::take(&mut self.left_out) {
            tracing::warn!(target: "bunchwire::log", parent: None, count, about = ?self.kind, "lines left out");
        }
    }
}

impl Drop for Throttle {
    fn drop(&mut self) {
        self.report();
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    #[test]
    fn one_host_leaves_room_for_others_and_many_hosts_are_forgotten() {
        let (mut throttle, second) = (Throttle::new(Kind::Strangers), Duration::from_secs(1));
        let mut admitted = |now, host: fn(u32) -> u32| {
            let ips = (0..10_000).map(|it| Ipv4Addr::from_bits(host(it)));
            ips.filter(|&ip| throttle.admits(now, Some(ip.into()))).count()
        };
        assert_eq!(admitted(second, |_| 0), 16);
        assert_eq!(admitted(second, |it| it), 64 - 16);
        assert_eq!(admitted(2 * second, |it| it), 4);
        assert_eq!((throttle.hosts.len(), throttle.left_out), (49, 30_000 - 68));
        throttle.tidy(60 * second);
        assert_eq!((throttle.hosts.len(), throttle.left_out), (0, 0));
    }
}
