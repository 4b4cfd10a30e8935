//! The figures that a connection keeps.

use crate::link::RateLimit;

/// What has crossed one connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Traffic {
    /// Packets sent.
    pub packets_sent: u64,
    /// Their bytes, as UDP payload.
    pub bytes_sent: u64,
    /// Packets accepted.
    pub packets_received: u64,
    /// Bytes of the datagrams that arrived for this connection.
    pub bytes_received: u64,
    /// Packets that the peer reported lost.
    pub packets_lost: u64,
    /// Packets that came twice or too late.
    pub packets_late: u64,
    /// Datagrams that were damaged, forged or made no sense.
    pub packets_malformed: u64,
    /// Reliable bunches sent again.
    pub bunches_resent: u64,
    /// Bytes of reliable data now queued, in flight, held or half joined.
    pub buffered_bytes: usize,
    /// The smoothed round trip in milliseconds, with each packet's wait for the frame that reads it.
    pub round_trip_ms: Option<f64>,
    /// The recent share of packets lost, from 0 to 1.
    pub loss: f64,
    /// The rate in force, in bytes a second. It is below the cap while the path is full.
    pub rate: Option<u32>,
    /// What sets that rate.
    pub rate_limit: RateLimit,
    /// For how long each flush has had more to send than the rate allows. `None` if the last had not.
    pub full_for_ms: Option<f64>,
    /// Actors whose spawn waits.
    pub waiting_spawns: usize,
    /// Actors whose update the last flush had no room for.
    pub waiting_updates: usize,
    /// Bytes of reliable calls, messages and values that have yet to be sent.
    pub waiting_bytes: usize,
    /// Unreliable calls and messages that there was no room for.
    pub messages_shed: u64,
}

impl Traffic {
    /// What waits for bandwidth and why, for people to read. `None` if the last flush sent all.
    pub fn describe_wait(&self) -> Option<String> {
        let seconds = self.full_for_ms? / 1000.0;
        let waiting = [
            (self.waiting_spawns, "spawns"),
            (self.waiting_updates, "updates"),
            (self.waiting_bytes, "reliable bytes"),
        ];
        let counts = waiting.into_iter().filter(|&(count, _)| count > 0);
        let counts = Vec::from_iter(counts.map(|(count, what)| format!("{what}: {count}")));
        let counts = if counts.is_empty() { "calls or closes".into() } else { counts.join(", ") };
        Some(format!("full for {seconds:.1} s, since {}; waiting {counts}", self.bottleneck()))
    }

    /// What limits the connection, as the end of a sentence.
    pub(crate) fn bottleneck(&self) -> String {
        let Some(rate) = self.rate else { return "too many packets are unacknowledged".into() };
        match self.rate_limit {
            RateLimit::Cap => format!("the connection is at its cap of {rate} bytes a second"),
            RateLimit::Path => format!("the path is full at about {rate} bytes a second"),
            RateLimit::Trial => format!(
                "the connection is trying {rate} bytes a second, to see whether that lowers the delay or loss"
            ),
        }
    }
}
