//! Some fixed seeds. `bunchwire sim` plays any number.

use std::cell::RefCell;
use std::rc::Rc;

use bunchwire_sim::{Tally, moves, run, run_narrated};

/// What the seeds must bring about, besides every action and fault.
const SITUATIONS: &[&str] = &[
    "envelope: sealed",
    "envelope: plain",
    "layout: legacy",
    "layout: 5.1",
    "layout: 5.7",
    "driver: graph",
    "driver: graph, y up",
    "driver: plain",
    "rate: tiny",
    "rate: unlimited",
    "identity: key",
    "identity: ticket",
    "identity: hook",
    "world: far",
    "builds: two",
    "login answered later",
    "refused: full",
    "refused: by the hook",
    "refused: expired ticket",
    "returned with an expired ticket",
    "seat reclaimed",
    "reconnects by itself",
    "map loaded after a travel",
    "told of lost calls",
    "joined",
    "resumed",
    "expired",
    "finish loading a map",
    "ended: disconnect",
    "ended: timeout",
    "ended: kicked",
    "ended: replaced",
    "ended: overflow",
    "ended: handover",
    "despawn: destroyed",
    "despawn: relevancy",
    "despawn: tear-off",
    "despawn: level",
    "despawn: forced",
    "despawn: closed",
    "arrived: reliable call to server",
    "arrived: unreliable call to server",
    "arrived: reliable call to owner",
    "arrived: unreliable call to owner",
    "arrived: reliable multicast",
    "arrived: unreliable multicast",
    "channel reused",
    "pre-open history resent",
    "bunches dropped",
    "update after a forced destroy",
    "copy checked",
    "converged: awake",
    "converged: dormant",
    "replay: world checked",
    "replay: copy checked",
    "replay: in another build",
    "killcam checked",
    "patch: replay mapped",
    "patch: handed over",
    "patch: after a crash",
    "patch: actor mapped",
    "patch: actor left out",
    "patch: call mapped",
    "relay: write applied",
    "relay: write corrected",
    "relay: write refused",
    "relay: writer agrees",
    "relay: returned to the server",
    "relay: restored",
    "relay: attached",
    "relay: boarding allowed",
    "rush: bottleneck",
    "rush: wide link",
    "rush: calls shed",
];

#[test]
fn fixed_seeds_keep_every_promise_through_every_action_and_fault() {
    let mut tally = Tally::default();
    for outcome in (0..200).map(run) {
        assert_eq!(outcome.failure, None);
        tally += &outcome.tally;
    }
    let wanted = moves().chain(SITUATIONS.iter().copied());
    let missing: Vec<_> = wanted.filter(|name| tally.count(name) == 0).collect();
    assert!(missing.is_empty(), "no seed had {missing:?}");
}

fn story(seed: u64) -> Vec<String> {
    let lines = Rc::new(RefCell::new(Vec::new()));
    let heard = lines.clone();
    let outcome = run_narrated(seed, move |line| heard.borrow_mut().push(line.to_owned()));
    assert_eq!(outcome, run(seed), "narrating changed the match");
    lines.take()
}

#[test]
fn the_same_seed_gives_the_same_run() {
    for seed in [0, 1, 2, u64::MAX] {
        assert!(story(seed) == story(seed), "seed {seed} ran in two ways");
    }
    assert!(story(0) != story(1));
}

#[test]
fn a_panic_is_a_failure_that_names_its_seed_and_tick() {
    let outcome = run_narrated(3, |line| assert!(!line.starts_with("   1 "), "out of ink"));
    assert_eq!(outcome.failure.unwrap().to_string(), "seed 3, tick 1: panic: out of ink");
}

#[test]
fn loss_by_reordering_after_a_queue_has_drained_is_no_measure_of_the_path() {
    assert_eq!(run(11020).failure, None);
}

#[test]
fn a_climbing_rate_floods_no_narrow_link_in_the_rushes_that_are_prone_to_it() {
    for seed in [8210, 17660, 18960] {
        assert_eq!(run(seed).failure, None);
    }
}

#[test]
fn an_update_that_waits_while_its_spawn_is_acknowledged_undoes_no_later_one() {
    for seed in [2240, 3718] {
        assert_eq!(run(seed).failure, None);
    }
}
