//! `/metrics`. It needs no token, so no label holds a player's name or any other remote text.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use prometheus_client::encoding::text::{encode_eof, encode_registry};
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;
use tokio::sync::Mutex;

use super::questions::{Asker, Stalled};
use super::sockets::is_websocket;
use super::timings::Timings;
use crate::{RateLimit, Server};

pub(super) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// However many scrape, the tick is asked only this often.
const FRESH: Duration = Duration::from_millis(500);

pub(super) struct Cache {
    last: Mutex<Option<(Instant, Result<String, Stalled>)>>,
    /// The game's.
    registries: Vec<Arc<Registry>>,
}

impl Cache {
    pub fn new(registries: Vec<Arc<Registry>>) -> Self {
        Self { last: Mutex::default(), registries }
    }

    pub async fn text(&self, asker: &Asker) -> Result<String, Stalled> {
        let mut last = self.last.lock().await;
        if let Some((_, text)) = last.as_ref().filter(|(made, _)| made.elapsed() < FRESH) {
            return text.clone();
        }
        let text = asker.ask(|server, timings| gather(server, timings)).await.map(|own| {
            let all = std::iter::once(&own).chain(self.registries.iter().map(Arc::as_ref));
            // A collector of the game's that fails costs only its own registry.
            let mut text = String::from_iter(all.flat_map(encoded));
            encode_eof(&mut text).expect("a string takes any text");
            text
        });
        last.insert((Instant::now(), text)).1.clone()
    }
}

fn encoded(registry: &Registry) -> Result<String, fmt::Error> {
    let mut text = String::new();
    encode_registry(&mut text, registry).map(|()| text)
}

type Labels = Vec<(&'static str, String)>;

fn labels<const N: usize>(pairs: [(&'static str, &str); N]) -> Labels {
    pairs.map(|(name, value)| (name, value.into())).into()
}

fn gather(server: &Server, timings: &Timings) -> Registry {
    let mut registry = Registry::with_prefix("bunchwire");
    let (ticks, actors) =
        (timings.tick_seconds.clone(), ConstGauge::new(server.store().len() as i64));
    registry.register("tick_seconds", "The work of a tick, the game's included", ticks);
    registry.register("actors", "Actors, with destroyed ones whose channels are closing", actors);
    add_players(&mut registry, server);
    add_traffic(&mut registry, server, timings);
    registry
}

fn add_players(registry: &mut Registry, server: &Server) {
    let (mut by_transport, mut round_trips, mut losses) = ([0; 2], Vec::new(), Vec::new());
    let full = Family::<Labels, Gauge>::default();
    let full_at = |limit: RateLimit| full.get_or_create_owned(&labels([("limit", limit.name())]));
    for limit in [RateLimit::Cap, RateLimit::Path, RateLimit::Trial] {
        full_at(limit).set(0);
    }
    for connection in server.connections() {
        if connection.traffic.full_for_ms.is_some() {
            full_at(connection.traffic.rate_limit).inc();
        }
        by_transport[usize::from(is_websocket(connection.addr))] += 1;
        if !connection.players.is_empty() {
            round_trips.extend(connection.traffic.round_trip_ms.map(|ms| ms / 1000.0));
            losses.push(connection.traffic.loss);
        }
    }
    registry.register("full_connections", "Connections on which something waits", full);
    let spectators = ConstGauge::new(server.spectators().count() as i64);
    registry.register("spectators", "Those who only watch", spectators);
    let mut by_state = [0; 2];
    server.players().for_each(|player| by_state[usize::from(player.connection.is_none())] += 1);

    for (name, help, label, values, counts) in [
        ("connections", "Connections", "transport", ["udp", "websocket"], by_transport),
        ("players", "Players who hold a seat", "state", ["connected", "kept"], by_state),
    ] {
        let family = Family::<Labels, Gauge>::default();
        for (value, count) in values.into_iter().zip(counts) {
            family.get_or_create(&labels([(label, value)])).set(count);
        }
        registry.register(name, help, family);
    }
    for (name, what, mut values) in [
        ("round_trip_seconds", "round trip", round_trips),
        ("loss_ratio", "recent share of packets lost", losses),
    ] {
        values.sort_unstable_by(f64::total_cmp);
        for (rank, value) in [("median", values.get(values.len() / 2)), ("worst", values.last())] {
            let gauge = ConstGauge::new(value.copied().unwrap_or_default());
            registry.register(format!("{rank}_{name}"), format!("Players' {rank} {what}"), gauge);
        }
    }
}

fn add_traffic(registry: &mut Registry, server: &Server, timings: &Timings) {
    let [bytes, datagrams, unsent, by_class] =
        [(); 4].map(|()| Family::<Labels, Counter>::default());
    for (transport, flows) in [("udp", timings.udp), ("websocket", timings.websocket)] {
        unsent.get_or_create(&labels([("transport", transport)])).inc_by(flows.unsent);
        for (direction, flow) in [("sent", flows.sent), ("received", flows.received)] {
            let labels = labels([("transport", transport), ("direction", direction)]);
            bytes.get_or_create(&labels).inc_by(flow.bytes);
            datagrams.get_or_create(&labels).inc_by(flow.datagrams);
        }
    }
    for (class, bits) in server.schema().classes().iter().zip(server.bits_by_class()) {
        by_class.get_or_create(&labels([("class", &class.name)])).inc_by(bits / 8);
    }
    registry.register("bytes", "Bytes of datagrams", bytes);
    registry.register("datagrams", "Datagrams", datagrams);
    registry.register("unsent_datagrams", "Datagrams that a socket would not take", unsent);
    registry.register("class_sent_bytes", "Payload sent for the actors of a class", by_class);

    let counters = server.counters();
    for (name, help, count) in [
        ("dropped_datagrams", "Malformed, forged or stray datagrams", counters.datagrams_dropped),
        ("dropped_bunches", "Bunches that a channel did not allow", counters.bunches_dropped),
        (
            "dropped_calls",
            "Calls that were shed, overtaken or over a limit",
            counters.calls_dropped,
        ),
        ("refused_versions", "Attempts to join with another version", counters.versions_refused),
    ] {
        registry.register(name, help, ConstCounter::new(count));
    }
}
