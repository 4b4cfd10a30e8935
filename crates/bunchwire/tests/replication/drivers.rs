//! Replication drivers: the graph against the plain one, and a game's own.

use std::collections::BTreeSet;

use bunchwire::relevancy::{Changes, ReplicationDriver, Scene};
use bunchwire::{PlayerId, Server};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::game::*;

const CULL_DISTANCES: [f32; 6] = [3.0, 20.0, 64.0, 65.0, 150.0, 400.0];

/// A world that changes at random, the same way for the same seed whatever the driver.
struct Walk {
    random: Xoshiro256PlusPlus,
    players: Vec<PlayerId>,
    actors: Vec<Handle<Crate>>,
    /// Half the width of the world.
    extent: f32,
}

impl Walk {
    fn anywhere(&mut self) -> [f32; 3] {
        [1.0, 1.0, 0.2].map(|scale| scale * self.random.random_range(-self.extent..self.extent))
    }

    /// Rests, creeps, runs or teleports.
    fn wander(&mut self, position: &mut [f32; 3]) {
        match *[0.0, 0.05, 0.4, 3.0].choose(&mut self.random).unwrap() {
            _ if self.random.random_bool(0.01) => *position = self.anywhere(),
            speed => position.iter_mut().for_each(|axis| {
                *axis += speed * self.random.random_range(-1.0..1.0);
            }),
        }
    }

    fn spawn(&mut self, server: &mut Server) {
        let actor = server.spawn(Crate { position: self.anywhere(), ..Crate::default() }).unwrap();
        let distance = *CULL_DISTANCES.choose(&mut self.random).unwrap();
        server.set_relevancy(actor, Relevancy::Within(distance)).unwrap();
        self.actors.push(actor);
    }

    /// Does one of the things that can change a view. The world may refuse it, as it does a circle.
    fn meddle(&mut self, server: &mut Server) -> Result<(), WorldError> {
        let [actor, other] = [(); 2].map(|()| *self.actors.choose(&mut self.random).unwrap());
        let player = *self.players.choose(&mut self.random).unwrap();
        let pawn = server.pawn(player);
        let (group, coin) = (self.random.random_range(0..3), self.random.random::<bool>());
        match self.random.random_range(0..16) {
            0 => server.set_relevancy(actor, Relevancy::Group(group)),
            1 => server.set_relevancy(actor, Relevancy::With(other.id())),
            2 => server.set_relevancy(actor, Relevancy::WithOwner),
            3 => server
                .set_relevancy(actor, [Relevancy::Always, Relevancy::OwnerOnly][coin as usize]),
            4 => server.set_relevancy(actor, Relevancy::Within(CULL_DISTANCES[group as usize + 1])),
            5 => server.set_owner(actor, coin.then_some(other.id())),
            6 => server.set_owner(actor, pawn),
            7 => server.attach(actor, coin.then_some(other.id())),
            8 => server.set_groups(player, coin.then_some(group)),
            9 => server.set_viewpoint(player, Viewpoint::Actor(actor.id())),
            10 if coin => server.set_viewpoint(player, Viewpoint::At(self.anywhere())),
            10 | 11 => server.set_viewpoint(player, Viewpoint::Pawn),
            12 => server.set_tested(actor, coin),
            13 => server.spawn_sub_object(actor, Gadget::default()).map(drop),
            14 if coin => server.tear_off(actor),
            _ => {
                server.destroy(actor);
                self.spawn(server);
                Ok(())
            }
        }
    }

    fn tick(&mut self, server: &mut Server) {
        self.meddle(server).ok();
        self.actors.retain(|&actor| server.contains(actor));
        // Every other actor never moves, since the graph treats those apart.
        for actor in self.actors.clone().into_iter().filter(|actor| actor.id().guid() % 4 == 0) {
            self.wander(&mut server[actor].position);
        }
        for player in self.players.clone() {
            let pawn = server.handle::<Pawn>(server.pawn(player).unwrap()).unwrap();
            self.wander(&mut server[pawn].position);
        }
    }
}

/// What each client has after each tick.
fn views(driver: &str, seed: u64) -> Vec<BTreeSet<ActorId>> {
    let mut bed = bed_with(|settings| {
        settings.replication_driver_class_name = driver.into();
        (settings.relevant_timeout, settings.max_client_rate) = (seconds(0.0), 0);
    });
    bed.keeps_events = false;
    bed.server.set_relevancy_test(|world, player, actor| {
        (world.position(actor).unwrap_or_default()[0] as i64 + i64::from(player.number())) % 3 != 0
    });
    let mut walk = Walk {
        random: Xoshiro256PlusPlus::seed_from_u64(seed),
        players: Vec::new(),
        actors: Vec::new(),
        extent: [15.0, 100.0, 400.0][seed as usize % 3],
    };
    (0..150).for_each(|_| walk.spawn(&mut bed.server));
    let (mut peers, mut views) = (Vec::new(), Vec::new());
    for tick in 0..300 {
        if tick % 75 == 0 {
            peers.push(bed.join(&format!("P{tick}")));
            walk.players.push(bed.player(peers[tick / 75]));
        }
        bed.step_with(|server| walk.tick(server));
        views.extend(peers.iter().map(|&peer| bed[peer].actors().collect()));
    }
    views
}

#[test]
fn the_graph_gives_every_client_the_same_actors_as_the_plain_driver_in_every_tick() {
    for seed in 0..12 {
        let plain = views("Bunchwire.PlainReplicationDriver", seed);
        let sizes: BTreeSet<_> = plain.iter().map(BTreeSet::len).collect();
        assert!(sizes.len() > 15, "seed {seed}: views vary too little: {sizes:?}");
        let graph = ["", "Bunchwire.YUpReplicationGraph"][seed as usize % 2];
        for (at, (plain, graph)) in plain.iter().zip(views(graph, seed)).enumerate() {
            let wrong: Vec<_> = plain.symmetric_difference(&graph).collect();
            assert!(wrong.is_empty(), "seed {seed}, view {at}: {wrong:?}");
        }
    }
}

/// Shows the crates that have any health to everybody, at any distance.
struct OnlyTheLiving;

impl ReplicationDriver for OnlyTheLiving {
    fn update(&mut self, scene: &mut Scene<'_>, _: &Changes) {
        let actors: Vec<_> = scene.actors().collect();
        for player in scene.players().collect::<Vec<_>>() {
            for &actor in &actors {
                match scene.world().handle::<Crate>(actor).map(|it| scene.world()[it].health) {
                    Some(health) => scene.set(player, actor, health > 0),
                    None if scene.world().parent(actor).is_some() => {}
                    None => scene.refresh(player, actor),
                }
            }
        }
    }

    fn explain(&self, _: PlayerId, _: ActorId) -> Option<String> {
        Some("only the living are shown".into())
    }
}

#[test]
fn a_games_own_driver_overrules_distance_but_not_ownership_or_hiding() {
    let mut setup = setup_of(schema(), |it| it.replication_driver_class_name = "Living".into());
    setup.registry.add_replication_driver("Living", || OnlyTheLiving);
    let (mut bed, ann) = solo(bed_from(setup));
    let (dead, own) = (place(&mut bed, Crate::default()), owned_crate(&mut bed, ann));
    let living = bed.server.spawn(Crate { health: 1, ..crate_at(FAR) }).unwrap();
    let part = bed.server.spawn_sub_object(living, Gadget::default()).unwrap();
    bed.settle();
    assert_eq!([dead, own, living].map(|actor| bed[ann].contains(actor)), [false, true, true]);
    assert!(bed[ann].contains(part));
    let why = bed.server.why(dead, bed.player(ann)).unwrap();
    assert_eq!(why, "not relevant: only the living are shown; the client has no copy");
    set_hidden_from(&mut bed, living, ann, true);
    bed.step();
    assert!(!bed[ann].contains(living));
}
