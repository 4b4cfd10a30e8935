//! No capture may panic the decoder, break its sums, or make it keep more than it is allowed.

use std::sync::LazyLock;

use bunchwire::Envelope;
use bunchwire::internals::wire::{
    BitWriter, BunchHeader, CloseReason, Export, Fragment, Side, WireLayout,
};
use bunchwire_inspect::{Options, Page, Report, inspect};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::game::{Game, ROUGH, datagrams_of, schema};
use crate::script::{Bunch, Client, Script, Server, bits, export, level_actor};
use crate::support::{Datagram, Reading, assert_adds_up, pcap};

static MATCH: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut game = Game::new(Envelope::Plain, ROUGH, 0);
    (0..60).for_each(|_| game.play());
    game.capture("server")
});

/// Reads a capture in every way, with each event described.
fn read_and_draw(capture: &[u8], has_schema: bool) {
    let (mut page, mut options) = (Page::default(), Options::default());
    options.schema = has_schema.then(schema);
    if let Ok(report) = inspect(capture, &options, &mut page) {
        assert_adds_up(&report);
        page.write(&report, &options, "", std::io::sink()).unwrap();
    }
}

fn any_bunch() -> impl Strategy<Value = Bunch> {
    let rarely = || proptest::bool::weighted(0.2);
    let fragment = any::<[bool; 2]>().prop_map(|[first, last]| Fragment {
        first,
        last,
        ends_custom_exports: false,
    });
    let close = option::weighted(0.2, (0..15u8).prop_map(CloseReason::from_number));
    // The scripted sequences start at 1021 and 1022.
    let sequence = option::of((1018..1032u16).prop_map(|it| it % 1024));
    let header =
        (0..5u32, rarely(), close, sequence, rarely(), rarely(), option::weighted(0.3, fragment));
    // Small numbers get further into a parser.
    let payload = (vec(prop_oneof![0..8u8, any::<u8>()], 0..24), 0..8usize);
    (header, payload).prop_map(|(header, (bytes, spare))| {
        let (channel, open, close, sequence, exports, required_guids, fragment) = header;
        let mut payload = bits(|out| out.write_bytes(&bytes));
        payload.truncate(payload.len().saturating_sub(spare));
        let header = BunchHeader {
            channel,
            open,
            close,
            sequence,
            exports,
            required_guids,
            fragment,
            paused: false,
        };
        Bunch { header, payload }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damage_to_the_file_is_survived(damage in vec(any::<(Index, u8)>(), 1..20)) {
        let mut capture = MATCH.clone();
        damage.into_iter().for_each(|(at, byte)| *at.get_mut(&mut capture) = byte);
        read_and_draw(&capture, false);
    }

    #[test]
    fn damaged_dropped_repeated_and_shuffled_datagrams_are_survived(
        edits in vec((0..8u8, any::<[Index; 2]>()), 1..60),
        has_schema: bool,
    ) {
        let mut all = datagrams_of(&MATCH);
        for (edit, [a, b]) in edits {
            let (at, other) = (a.index(all.len()), b.index(all.len()));
            match edit {
                0 => drop(all.remove(at)),
                1 => all.insert(at, all[other].clone()),
                2 => all.swap(at, other),
                3 => all[at] = Datagram { from: all[at].to, to: all[at].from, ..all[at].clone() },
                _ => {
                    let bit = b.index(8 * all[at].bytes.len());
                    all[at].bytes[bit / 8] ^= 1 << (bit % 8);
                }
            }
        }
        read_and_draw(&pcap(&all), has_schema);
    }

    #[test]
    fn any_bunches_in_sound_packets_are_survived(
        packets in vec((any::<[bool; 3]>(), vec(any_bunch(), 0..5)), 1..30),
        has_schema: bool,
    ) {
        let mut script = Script::new(WireLayout::V5_7);
        script.handshake();
        for ([is_up, is_lost, is_missed], bunches) in packets {
            let from = if is_up { Side::Client } else { Side::Server };
            if is_lost { script.lose(from, &bunches) } else { script.send(from, &bunches) }
            if is_missed && bunches.len() < 2 {
                script.datagrams.pop();
            }
        }
        read_and_draw(&pcap(&script.datagrams), has_schema);
        prop_assert_eq!(Reading::of(&pcap(&script.datagrams)).report.undecoded, 0);
    }
}

const MEMORY: usize = 1 << 20;

/// Reads a capture of `count` steps, which would keep far more than `MEMORY` if nothing stopped it.
fn read_flood(count: u32, allowance: usize, mut step: impl FnMut(&mut Script, u32)) -> Report {
    const READ_BUFFER: usize = 8_000_000;
    let mut script = Script::logged_in(WireLayout::V5_7, "Ann");
    (0..count).for_each(|number| step(&mut script, number));
    let (capture, mut options, mut report) = (pcap(&script.datagrams), Options::default(), None);
    options.memory = MEMORY;
    let used = allocation_counter::measure(|| {
        report = inspect(&capture[..], &options, &mut Page::default()).ok()
    });
    assert!(used.bytes_max < (READ_BUFFER + allowance) as u64, "{} bytes", used.bytes_max);
    report.inspect(assert_adds_up).unwrap()
}

fn assert_stops(count: u32, step: impl FnMut(&mut Script, u32)) {
    let report = read_flood(count, MEMORY, step);
    assert!(report.problems[0].cause.contains("--memory"), "{:?}", report.problems);
}

fn filler() -> BitWriter {
    bits(|out| out.write_bytes(&[0; 900]))
}

#[test]
fn endless_channels_stop_at_the_memory_limit() {
    assert_stops(20_000, |script, number| {
        let open = script.reliable(Server, number + 3, level_actor(15)).opening();
        script.send(Server, &[open]);
    });
}

#[test]
fn endless_paths_stop_at_the_memory_limit() {
    assert_stops(10_000, |script, number| {
        let exports = [export(u64::from(number) + 3, &"x".repeat(300), None)];
        let bunch = script.reliable(Server, 3, bits(|out| Export::write_all(&exports, out)));
        script.send(Server, &[bunch.exporting()]);
    });
}

#[test]
fn endless_fragments_and_held_bunches_stop_at_the_memory_limit() {
    assert_stops(4000, |script, number| {
        let bunch = script.reliable(Server, 3 + number % 8, filler()).fragment(number < 8, false);
        script.send(Server, &[bunch]);
    });
    assert_stops(4000, |script, number| {
        script.reliable(Server, 3 + number % 40, filler());
        let early = script.reliable(Server, 3 + number % 40, filler());
        script.send(Server, &[early]);
    });
}

#[test]
fn endless_connections_stop_at_the_memory_limit() {
    assert_stops(5000, |script, number| {
        script.client.set_port(number as u16);
        script.handshake();
    });
}

#[test]
fn endless_strangers_are_forgotten() {
    let report = read_flood(30_000, 4 << 20, |script, number| {
        script.client.set_port(number as u16);
        script.raw(Client, vec![0; 400]);
    });
    assert_eq!(report.undecoded, 30_000);
}
