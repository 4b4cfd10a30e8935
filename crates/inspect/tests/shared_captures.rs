//! Other projects' traffic, from `../shared/data/wire` beside the repository.

#[path = "captures/support.rs"]
mod support;

use std::collections::HashSet;
use std::net::SocketAddr;
use std::time::Duration;

use serde_json::Value;

use self::support::{Datagram, Reading, pcap};

const RECORDINGS: [(&str, &str); 4] = [
    ("utcp-5.1-clean", "5.1"),
    ("utcp-5.1-lossy", "5.1"),
    ("utcp-legacy-clean", "legacy"),
    ("utcp-legacy-restart", "legacy"),
];

fn file(name: &str) -> Vec<u8> {
    let path = format!("{}/../../../shared/data/wire/{name}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read(&path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

#[test]
fn an_epic_titles_handshakes_decode_behind_their_magic_and_its_encrypted_packets_do_not() {
    for magic_bits in [Some(4), None] {
        let reading =
            Reading::with(&file("ndpi-epicgames.pcapng"), |it| it.magic_bits = magic_bits);
        assert_eq!(reading.counts(), [81, 32, 49, 0, 0, 0]);
        assert!(reading.report.connections.iter().all(|it| it.magic_bits == 4));
        for step in ["Initial", "Challenge", "Response", "Ack"] {
            assert_eq!(reading.all("handshake").filter(|it| it["text"] == step).count(), 8);
        }
    }
}

#[test]
fn a_clients_packets_with_the_frame_time_flag_decode() {
    let reading = Reading::of(&file("frame-time-flag.pcap"));
    assert_eq!(reading.counts(), [4, 0, 0, 1, 0, 0]);
    assert_eq!(reading.all("control").next().unwrap()["name"], "Hello");
}

/// A recording of dpull/utcp: each line is an event of one side.
struct Recording(Vec<Value>);

impl Recording {
    fn load(name: &str) -> Self {
        let text = String::from_utf8(file(&format!("{name}.jsonl"))).unwrap();
        Self(text.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
    }

    fn all(&self, who: &str, event: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |line| line["who"] == who && line["ev"] == event)
    }

    /// The datagrams, as they were sent or as they arrived.
    fn datagrams(&self, with_dropped: bool) -> Vec<Datagram> {
        let lines = Vec::from_iter(self.0.iter().filter(|line| line["ev"] == "datagram"));
        // The client has a new port from the packet that the server asks it to restart for.
        let moved =
            lines.iter().position(|line| line["hex"] == "07").map_or(usize::MAX, |at| at - 1);
        let server = SocketAddr::from(([10, 0, 0, 1], 7777));
        let datagram = |(at, line): (usize, &Value)| {
            let client = SocketAddr::from(([10, 0, 0, 2], if at < moved { 50000 } else { 50001 }));
            let (from, to) =
                if line["who"] == "client" { (client, server) } else { (server, client) };
            let time = Duration::from_millis(line["t"].as_u64().unwrap());
            Datagram { time, from, to, bytes: hex::decode(line["hex"].as_str().unwrap()).unwrap() }
        };
        let kept = lines
            .into_iter()
            .enumerate()
            .filter(|(_, line)| with_dropped || line["dropped"] == false);
        kept.map(datagram).collect()
    }
}

#[test]
fn utcps_recordings_give_its_own_layouts_bunches_and_verdicts() {
    for (name, layout) in RECORDINGS {
        let recording = Recording::load(name);
        for with_dropped in [true, false] {
            let reading = Reading::of(&pcap(&recording.datagrams(with_dropped)));
            let [connection] = &reading.report.connections[..] else { panic!("{name}: not one") };
            let handshakes = if name.ends_with("restart") { 9 } else { 4 };
            assert_eq!(
                (&*connection.layout, &reading.counts()[1..3]),
                (layout, &[handshakes, 0][..]),
                "{name}"
            );
            assert_eq!(reading.all("moved").count(), usize::from(name.ends_with("restart")));
            for who in ["client", "server"] {
                let lost = recording.all(who, "delivery").filter(|line| line["ack"] == 0);
                let lost = lost.map(|line| line["packet_id"].as_u64().unwrap() % 16384);
                let told =
                    reading.all("lost").filter(|it| it["from"] == who && it["channel"].is_null());
                let told = told.map(|it| it["packet"].as_u64().unwrap());
                assert_eq!(HashSet::<_>::from_iter(told), HashSet::from_iter(lost), "{name} {who}");
            }
            if with_dropped {
                let sent =
                    ["client", "server"].map(|who| recording.all(who, "send").count() as u64);
                let resent =
                    connection.traffic.to_client.resent + connection.traffic.to_server.resent;
                assert_eq!(reading.report.bunches - resent, sent[0] + sent[1], "{name}");
                assert!(resent > 0 || !name.ends_with("lossy"));
            }
        }
    }
}

#[test]
fn utcps_recordings_decode_without_their_handshakes() {
    for (name, layout) in &RECORDINGS[..3] {
        let datagrams = Recording::load(name).datagrams(true);
        let [whole, rest] = [0, 4].map(|skipped| Reading::of(&pcap(&datagrams[skipped..])));
        assert_eq!(rest.counts()[2..], whole.counts()[2..], "{name}");
        assert_eq!(rest.report.connections[0].layout, *layout);
    }
}
