//! Operations on many actors, before one player. Each checks that it has had its effect.

use bunchwire::{Dormancy, Handle, PlayerId, Relevancy, Server, Viewpoint};

use super::Operation;
use super::stage::{Ask, FAR, Ledger, Shout, Stage, Thing, spawn};

const fn linear(name: &'static str, run: fn(usize) -> Stage) -> Operation {
    // Ten times this still fits one connection's channels.
    Operation { name, size: 3000, order: 1, run }
}

pub const OPERATIONS: &[Operation] = &[
    linear("spawn", |count| {
        let mut stage = Stage::with_players(1);
        stage.measure(|server| spawn(server, count, [0.0; 3]));
        leaving(stage, count)
    }),
    linear("change", |count| each(count, count, |server, it| server[it.thing].health += 1)),
    linear("destroy", |count| each(count, 0, destroy)),
    linear("tear_off", |count| each(count, count, |server, it| ok(server.tear_off(it.thing)))),
    linear("move out of view", |count| {
        each(count, 0, |server, it| server[it.thing].position = FAR)
    }),
    linear("move along the rim", |count| each_after(count, count, to_rim, along_rim)),
    linear("destroy on the rim", |count| each_after(count, 0, to_rim, destroy)),
    linear("set_owner, to one", |count| each(count, count, own)),
    linear("destroy, with one owner", |count| each_after(count, 0, own, destroy)),
    linear("attach, to one", |count| each(count, count, attach)),
    linear("detach, from one", |count| {
        each_after(count, count, attach, |server, it| ok(server.attach(it.thing, None)))
    }),
    linear("destroy, with one carrier", |count| each_after(count, 0, attach, destroy)),
    linear("destroy their carrier", |count| {
        each_after(count, count, attach, |server, it| _ = server.destroy(it.hub))
    }),
    linear("set_relevancy, with one", |count| each(count, count, follow)),
    linear("hide their leader", |count| {
        each_after(count, 0, follow, |server, it| {
            if it.number == 0 {
                ok(server.set_hidden_from(it.hub, it.player, true));
            }
        })
    }),
    linear("set_hidden_from", |count| {
        each(count, 0, |server, it| ok(server.set_hidden_from(it.thing, it.player, true)))
    }),
    linear("set_tested", |count| {
        each(count, 0, |server, it| {
            server.set_relevancy_test(|_, _, _| false);
            ok(server.set_tested(it.thing, true));
        })
    }),
    linear("set_groups, one for each actor", |count| {
        let (mut stage, items) = furnished(count);
        let group = |it: &Item| Relevancy::Group(it.number as u32);
        stage.prepare(|server| {
            items.iter().for_each(|it| ok(server.set_relevancy(it.thing, group(it))))
        });
        stage.measure(|server| ok(server.set_groups(items[0].player, 0..count as u32)));
        leaving(stage, count + 1)
    }),
    linear("set_viewpoint", |count| {
        each(count, count, |server, it| {
            ok(server.set_viewpoint(it.player, Viewpoint::Actor(it.thing.id())))
        })
    }),
    linear("possess", |count| {
        each(count, count, |server, it| ok(server.possess(it.player, it.thing)))
    }),
    linear("set_dormancy", |count| each(count, count, sleep)),
    linear("flush_dormancy", |count| {
        each_after(count, count, sleep, |server, it| {
            server[it.thing].health += 1;
            ok(server.flush_dormancy(it.thing));
        })
    }),
    linear("destroy, dormant", |count| each_after(count, 0, sleep, destroy)),
    linear("conditions, priority and frequency", |count| {
        each(count, count, |server, it| {
            ok(server.set_custom_condition(it.thing, Thing::GLOW, false));
            ok(server.set_revealed_to(it.thing, Thing::LOOT, it.player, true));
            ok(server.set_priority(it.thing, 2.0));
            ok(server.set_update_frequency(it.thing, Some(10.0)));
        })
    }),
    linear("properties, set_properties and why", |count| {
        each(count, count, |server, it| {
            let properties = server.properties(it.thing).unwrap_or_default();
            ok(server.set_properties(it.thing, &properties));
            ok(server.why(it.thing, it.player));
        })
    }),
    linear("iter, beside another class", |count| {
        let (mut stage, _) = furnished(count);
        stage.prepare(|server| ok(server.spawn(Ledger::default())));
        let found: usize =
            stage.measure(|it| (0..count).map(|_| it.iter::<Ledger>().count()).sum());
        let seen = stage.measure_client(|it| (0..count).map(|_| it.iter::<Ledger>().count()).sum());
        assert_eq!([found, seen], [count; 2]);
        stage
    }),
    linear("multicast, on each", |count| {
        each(count, count, |server, it| ok(server.call(it.thing, Shout)))
    }),
    linear("multicast, on one", |count| {
        each(count, count, |server, it| ok(server.call(it.hub, Shout)))
    }),
    linear("call the server", |count| {
        let (mut stage, items) = furnished(count);
        stage.prepare(|server| ok(server.possess(items[0].player, items[0].hub)));
        stage.measure_client(|client| {
            items.iter().for_each(|it| ok(client.call(it.hub, Ask(Some(it.thing.id())))));
        });
        assert_eq!(stage.bed.server.counters().calls_dropped, 0);
        stage
    }),
    linear("spawn_sub_object, of one", |count| {
        let mut stage = Stage::with_players(1);
        stage.measure(|server| parts(server, count));
        leaving(stage, count + 1)
    }),
    linear("destroy, sub-objects of one", |count| {
        let mut stage = Stage::with_players(1);
        let parts = stage.prepare(|server| parts(server, count));
        stage.measure(|server| parts.iter().for_each(|&part| assert!(server.destroy(part))));
        leaving(stage, 1)
    }),
    linear("multicast and destroy, sub-objects", |count| {
        let mut stage = Stage::with_players(1);
        let parts = stage.prepare(|server| parts(server, count));
        stage.measure(|server| {
            parts.iter().for_each(|&part| ok(server.call(part, Shout)));
            parts.iter().for_each(|&part| assert!(server.destroy(part)));
        });
        leaving(stage, 1)
    }),
    linear("set_class_loading", |count| {
        let mut stage = Stage::with_players(1);
        stage.measure_client(|client| ok(client.set_class_loading("Thing", true)));
        stage.prepare(|server| {
            parts(server, count).into_iter().for_each(|part| ok(server.call(part, Shout)));
        });
        stage.measure_client(|client| ok(client.set_class_loading("Thing", false)));
        leaving(stage, count + 1)
    }),
    linear("force_destroy", |count| {
        let (mut stage, items) = furnished(count);
        stage.measure_client(|client| {
            items.iter().for_each(|it| ok(client.force_destroy(it.thing)))
        });
        leaving(stage, 1)
    }),
    linear("fill and edit a list and a map", |count| {
        let mut stage = Stage::with_players(1);
        let ledger = stage.prepare(|server| server.spawn(Ledger::default()).expect(SOUND));
        for stride in [1, 2] {
            stage.measure(|server| {
                server[ledger].list = (0..count as u32).step_by(stride).collect();
                server[ledger].map = (0..count as u32).step_by(stride).zip(0..).collect();
            });
        }
        assert_eq!(stage.client()[ledger].list.len(), count.div_ceil(2));
        stage
    }),
    linear("resolve a list of references", |count| {
        let mut stage = Stage::with_players(1);
        let things = stage.prepare(|server| spawn(server, count, FAR));
        let links = things.iter().map(|thing| Some(thing.id())).collect();
        let ledger =
            stage.prepare(|it| it.spawn(Ledger { links, ..Ledger::default() }).expect(SOUND));
        stage.measure(|server| things.iter().for_each(|&thing| server[thing].position = [0.0; 3]));
        assert!(stage.client()[ledger].links.iter().all(Option::is_some));
        stage
    }),
    linear("load a level, and placed", |count| {
        let (mut stage, names) = (Stage::new(1, count), || (0..count).map(|it| it.to_string()));
        stage.open(0..1);
        assert!(stage.measure(|server| names().all(|it| server.placed::<Thing>(&it).is_some())));
        assert!(
            stage.measure_client(|client| names().all(|it| client.placed::<Thing>(&it).is_some()))
        );
        stage
    }),
    linear("travel, keeping half", |count| {
        let (mut stage, items) = furnished(count);
        let keep: Vec<_> = items[..count / 2].iter().map(|it| it.thing.id()).collect();
        stage.measure(|server| ok(server.travel("Cave", &keep)));
        leaving(stage, count / 2)
    }),
];

const SOUND: &str = "the operation is sound";

/// One of many things, with what they all have in common.
#[derive(Clone, Copy)]
struct Item {
    number: usize,
    thing: Handle<Thing>,
    hub: Handle<Thing>,
    player: PlayerId,
}

type Step = fn(&mut Server, Item);

#[track_caller]
pub(super) fn ok<T, E: std::fmt::Debug>(outcome: Result<T, E>) {
    outcome.expect(SOUND);
}

/// A player who sees `count` things and their hub.
fn furnished(count: usize) -> (Stage, Vec<Item>) {
    let mut stage = Stage::with_players(1);
    let (player, things) =
        (stage.bed.player(stage.peers[0]), stage.prepare(|it| spawn(it, count + 1, [0.0; 3])));
    let item = |number| Item { number, thing: things[number], hub: things[count], player };
    let items = (0..count).map(item).collect();
    (stage, items)
}

/// Times `step` for each thing, after which the client has `left` of them.
fn each(count: usize, left: usize, step: Step) -> Stage {
    each_after(count, left, |_, _| {}, step)
}

fn each_after(count: usize, left: usize, before: Step, step: Step) -> Stage {
    let (mut stage, items) = furnished(count);
    stage.prepare(|server| items.iter().for_each(|&item| before(server, item)));
    stage.measure(|server| items.iter().for_each(|&item| step(server, item)));
    assert_eq!(items.iter().filter(|it| stage.client().contains(it.thing)).count(), left);
    stage
}

fn leaving(stage: Stage, things: usize) -> Stage {
    assert_eq!(stage.client().iter::<Thing>().count(), things);
    stage
}

fn parts(server: &mut Server, count: usize) -> Vec<Handle<Thing>> {
    let parent = spawn(server, 1, [0.0; 3])[0];
    (0..count).map(|_| server.spawn_sub_object(parent, Thing::default()).expect(SOUND)).collect()
}

fn destroy(server: &mut Server, it: Item) {
    assert!(server.destroy(it.thing));
}

fn own(server: &mut Server, it: Item) {
    ok(server.set_owner(it.thing, Some(it.hub.id())));
}

fn attach(server: &mut Server, it: Item) {
    ok(server.attach(it.thing, Some(it.hub.id())));
}

fn follow(server: &mut Server, it: Item) {
    ok(server.set_relevancy(it.thing, Relevancy::With(it.hub.id())));
}

fn sleep(server: &mut Server, it: Item) {
    ok(server.set_dormancy(it.thing, Dormancy::All));
}

fn to_rim(server: &mut Server, it: Item) {
    server[it.thing].position = [149.5, 0.0, 0.0];
}

fn along_rim(server: &mut Server, it: Item) {
    server[it.thing].position = [0.0, 149.5, 0.0];
}
