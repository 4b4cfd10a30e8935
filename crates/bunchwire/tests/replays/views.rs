//! A replay has exactly what each player had, by comparison with real clients in random matches.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use crate::support::*;

const NAMES: [&str; 3] = ["Ann", "Bob", "Cy"];

struct Moment {
    tick: u64,
    pictures: Vec<Picture>,
}

struct Match {
    bed: Testbed,
    peers: Vec<Peer>,
    random: Xoshiro256PlusPlus,
}

impl Match {
    fn new(seed: u64) -> Self {
        let mut bed = recording(yard());
        let peers = NAMES.map(|name| join(&mut bed, name)).into();
        bed.keeps_events = false;
        bed.on_server_event(|server, event| {
            if let ServerEvent::NeedsPawn { player, .. } = *event {
                let pawn = server.spawn(Pawn::default()).unwrap();
                server.possess(player, pawn).unwrap();
            }
        });
        Self { bed, peers, random: Xoshiro256PlusPlus::seed_from_u64(seed) }
    }

    fn pick(&mut self) -> ActorId {
        let server = &self.bed.server;
        let crates = server.iter::<Crate>().map(|(it, _)| it.id());
        let all = Vec::from_iter(crates.chain(server.iter::<Chest>().map(|(it, _)| it.id())));
        all.choose(&mut self.random)
            .copied()
            .unwrap_or_else(|| self.bed.server.spawn(Chest::default()).unwrap().id())
    }

    /// The server refuses some, such as circles of attachments.
    fn make_a_move(&mut self) {
        let (actor, other, who) =
            (self.pick(), self.pick(), self.random.random_range(0..NAMES.len()));
        let (peer, number, flag) =
            (self.peers[who], self.random.random_range(1..1000u32), self.random.random::<bool>());
        let (player, x) = (self.bed.player(peer), self.random.random_range(0..4) as f32 * 100.0);
        let (bed, kind) = (&mut self.bed, self.random.random_range(0..100));
        let (controller, server) = (bed[peer].players()[0].controller.id(), &mut bed.server);
        match kind {
            0..6 => {
                _ = server.spawn(Chest {
                    position: [x, 0.0, 0.0],
                    initial: number,
                    ..Chest::default()
                })
            }
            6..10 => _ = server.spawn(crate_at(x)),
            10..12 => {
                _ = server.spawn_sub_object(actor, Chest { public: number, ..Chest::default() })
            }
            12..15 => _ = server.destroy(actor),
            15..16 => _ = server.tear_off(actor),
            16..22 => _ = server.set_value(actor, "position", [x, 0.0, 0.0]),
            22..32 => walk_to(bed, peer, x),
            32..38 => _ = server.set_owner(actor, flag.then_some(controller)),
            38..44 => _ = server.set_hidden_from(actor, player, flag),
            44..48 => {
                _ = server.reveal_property(
                    actor,
                    if number % 2 == 0 { "gold" } else { "loot" },
                    player,
                    flag,
                )
            }
            48..52 => _ = server.switch_property(actor, "custom", flag),
            52..60 => {
                _ = server.set_dormancy(
                    actor,
                    if number % 3 > 0 { Dormancy::All } else { Dormancy::Awake },
                )
            }
            60..63 => _ = server.flush_dormancy(actor),
            63..66 => _ = server.attach(actor, flag.then_some(other)),
            66..68 => _ = server.call_any(actor, Shout(number)),
            68..69 => server.travel(if flag { "Yard" } else { "Cave" }, &[actor]).unwrap(),
            69..71 => {
                bed.kill(peer);
                self.peers[who] = bed.join(NAMES[who]);
            }
            _ => change_all(server, actor, other, number),
        }
    }

    fn play(mut self, moves: usize) -> (Playback, Vec<Moment>) {
        let moments = Vec::from_iter((0..moves).map(|_| {
            self.make_a_move();
            self.bed.settle();
            let pictures = self.peers.iter().map(|&peer| picture(&self.bed[peer])).collect();
            Moment { tick: last_tick(&self.bed), pictures }
        }));
        (playback_of(&mut self.bed), moments)
    }
}

fn change_all(server: &mut bunchwire::Server, actor: ActorId, other: ActorId, n: u32) {
    if let Some(it) = server.handle::<Chest>(actor) {
        let (loot, diary, position) = (vec![n; n as usize % 4], n.to_string(), server[it].position);
        let [public, initial, owner, others, autonomous, simulated, custom, gold] = [n; 8];
        server[it] = Chest {
            position,
            public,
            initial,
            owner,
            others,
            autonomous,
            simulated,
            custom,
            gold,
            loot,
            diary,
        };
    } else if let Some(it) = server.handle::<Crate>(actor) {
        let it = &mut server[it];
        (it.health, it.code, it.target) = (n as u16, n, Some(other));
        it.items.push(n as i32);
    }
}

#[track_caller]
fn assert_same(ours: &Picture, theirs: &Picture, context: &str) {
    for name in ours.keys().chain(theirs.keys()) {
        assert_eq!(
            ours.get(name),
            theirs.get(name),
            "actor {name} in the replay and live, {context}"
        );
    }
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("REPLAY_SEEDS").map_or(12, |count| count.parse().unwrap())
}

#[test]
fn any_seek_gives_what_each_player_had_stale_values_included() {
    for seed in seeds() {
        let (mut playback, mut moments) = Match::new(seed).play(200);
        moments.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        for Moment { tick, pictures } in &moments[..60] {
            playback.cue(Cue::SeekTick(*tick)).unwrap();
            for (name, live) in NAMES.iter().zip(pictures) {
                watch_as(&mut playback, name);
                assert_same(&picture(&playback), live, &format!("seed {seed}, {name} at {tick}"));
                events_of(&mut playback);
            }
            playback.server().check_invariants();
        }
    }
}

#[test]
fn playing_through_gives_the_same() {
    for seed in seeds() {
        let (mut playback, moments) = Match::new(seed).play(100);
        let who = seed as usize % NAMES.len();
        playback.cue(Cue::SeekTick(moments[0].tick)).unwrap();
        watch_as(&mut playback, NAMES[who]);
        for Moment { tick, pictures } in &moments {
            while playback.playhead().unwrap().tick < *tick {
                playback.cue(Cue::Step).unwrap();
                events_of(&mut playback);
            }
            assert_same(&picture(&playback), &pictures[who], &format!("seed {seed} at {tick}"));
        }
    }
}

#[test]
fn a_client_on_a_bad_link_follows_wild_scrubbing() {
    for seed in seeds() {
        let mut game = Match::new(seed);
        let moments = Vec::from_iter((0..150).map(|_| {
            game.make_a_move();
            game.bed.settle();
            (last_tick(&game.bed), picture(&game.bed[game.peers[0]]))
        }));
        let mut bed = Testbed::new(setup_like(&game.bed), seed).unwrap();
        bed.keeps_events = false;
        bed.server.play(Replay::from_bytes(file_of(&mut game.bed)).unwrap()).unwrap();
        bed.server.cue(Cue::SeekTick(moments[0].0)).unwrap();
        bed.server.cue(Cue::Pause).unwrap();
        let eve = join(&mut bed, "Eve");
        let ann = state_of(&bed[eve], "Ann");
        bed[eve].watch(Watch::As(ann)).unwrap();
        bed.settle();
        for _ in 0..10 {
            bed.network.set_all(rough());
            let mut last = &moments[0];
            for _ in 0..12 {
                last = moments.choose(&mut game.random).unwrap();
                bed.server.cue(Cue::SeekTick(last.0)).unwrap();
                bed.steps(game.random.random_range(0..4));
                bed.check_invariants();
            }
            bed.settle();
            assert_eq!(bed[eve].state(), ClientState::Joined, "seed {seed}");
            assert_same(&picture(&bed[eve]), &last.1, &format!("seed {seed} at {}", last.0));
        }
    }
}
