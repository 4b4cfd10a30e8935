//! Restoring the checkpoint of another build.

use crate::support::*;
use crate::versions::*;

fn old_match() -> (Testbed, Peer, Handle<old::Hero>) {
    let mut bed = saving(bed_of_build(old::setup()));
    let ann = join_with(&mut bed, "Ann", &old::setup());
    let hero = on_server(&bed, ann);
    (bed, ann, hero)
}

fn upgrade(bed: &mut Testbed, setup: Setup) -> Result<(), CheckpointError> {
    bed.step();
    bed.set_setup(setup).unwrap();
    bed.restore_server()
}

#[test]
fn values_and_conditions_go_by_name_and_old_clients_play_on() {
    let (mut bed, ann, hero) = old_match();
    let before = old::Hero {
        position: [1.5, 2.0],
        health: 7,
        stance: old::Stance::Running(3),
        habits: vec![old::Stance::Running(1)],
        name: "Ann".into(),
        friend: bed.server.placed_id("Back"),
        gold: 40,
        mana: 0,
    };
    bed.server[hero] = old::Hero { mana: 8, ..before.clone() };
    let player = bed.player(ann);
    bed.server.set_revealed_to(hero, old::Hero::GOLD, player, true).unwrap();
    upgrade(&mut bed, new::setup()).unwrap();
    come_back(&mut bed, &[ann]);

    let after = &bed.server[on_server::<new::Hero>(&bed, ann)];
    assert_eq!((after.health, after.shield, after.stance), (7, 0, new::Stance::Running(3)));
    assert_eq!(bed[ann][hero], before);
    let lacking = "Hero.mana, Hero.stance.Crawling, Hero.habits.Crawling, Cart, /Attic";
    assert!(warnings(&mut bed)[0].ends_with(lacking));
}

#[test]
fn level_actors_keep_their_ids_and_new_ones_get_ids_that_nobody_has_seen() {
    let (mut bed, ann, _) = old_match();
    let old_ids = ["Front", "Back", "Cellar"].map(|it| bed.server.placed::<old::Door>(it).unwrap());
    bed.server[old_ids[0]].open = true;
    bed.server.destroy(old_ids[1]);
    upgrade(&mut bed, new::setup()).unwrap();
    come_back(&mut bed, &[ann]);
    let bob = join_with(&mut bed, "Bob", &new::setup());

    let [front, back, side] =
        ["Front", "Back", "Side"].map(|it| bed.server.placed::<new::Door>(it));
    let (front, side) = (front.unwrap(), side.unwrap());
    assert_eq!((front.id(), back), (old_ids[0].id(), None));
    assert!(old_ids.iter().all(|it| it.id() != side) && !bed.server.contains(old_ids[2]));
    assert_eq!(bed.server[front], new::Door { weight: 9, open: true });
    for peer in [ann, bob] {
        let ids = ["Front", "Back", "Side"].map(|it| bed[peer].placed_id(it));
        assert_eq!(ids, [Some(front.id()), None, Some(side.id())]);
    }

    let before = picture(&bed.server);
    crash_and_return(&mut bed, &[ann, bob]);
    assert_eq!(picture(&bed.server), before);
    bed.server.travel("Hall", &[]).unwrap();
    bed.settle();
    assert!(bed[ann].placed_id("Back") > Some(side.id()));
}

#[test]
fn what_rode_on_an_actor_of_a_lost_class_stays_where_it_was() {
    let (mut bed, _, hero) = old_match();
    let cart = bed.server.spawn(old::Cart { position: [10.0, 20.0] }).unwrap();
    let part = bed.server.spawn_sub_object(cart, old::Door::default()).unwrap();
    bed.server.attach(hero, Some(cart.id())).unwrap();
    bed.server[hero].position = [1.0, 1.0];
    upgrade(&mut bed, new::setup()).unwrap();
    bed.steps(2);
    assert_eq!(
        (bed.server.position(hero), bed.server.attached_to(hero)),
        (Some([11.0, 21.0, 0.0]), None)
    );
    assert!(!bed.server.contains(cart) && !bed.server.contains(part));
    assert!(warnings(&mut bed).iter().any(|it| it.ends_with("are left out: 2")));
}

#[test]
fn a_build_that_cannot_go_on_with_the_match_says_why_and_stays_empty() {
    let (mut bed, ..) = old_match();
    let error = upgrade(&mut bed, broken::setup()).unwrap_err().to_string();
    assert!(error.ends_with("Hero.name: text cannot become an integer"), "{error}");
    assert_eq!((bed.server.actors().count(), bed.server.is_restored()), (0, false));

    let (mut bed, ..) = old_match();
    bed.server.travel("Attic", &[]).unwrap();
    assert_eq!(upgrade(&mut bed, new::setup()), Err(CheckpointError::NoSuchMap("Attic".into())));
}
