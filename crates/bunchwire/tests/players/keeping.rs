//! A kept player is still a player, however much of it is kept.

use crate::support::*;

#[derive(Actor, Default)]
struct Safe {
    #[net(per_player)]
    code: u32,
}

#[test]
fn all_that_was_set_for_a_player_outlasts_every_kind_of_resume() {
    for keep in both_keeps() {
        let schema = Schema::builder().actor::<Pawn>().actor::<Crate>().actor::<Safe>();
        let mut bed = bed_from(Setup::new(schema.build().unwrap()));
        let ann = join(&mut bed, "Ann");
        let (player, far) = (bed.player(ann), [1000.0, 0.0, 0.0]);
        let server = &mut bed.server;
        let [hidden, team, distant, asleep] =
            [(); 4].map(|()| server.spawn(Crate { position: far, ..Crate::default() }).unwrap());
        let safe = server.spawn(Safe { code: 7 }).unwrap();
        server.set_keep(player, keep).unwrap();
        server.set_viewpoint(player, Viewpoint::At(far)).unwrap();
        server.set_hidden_from(hidden, player, true).unwrap();
        server.set_relevancy(team, Relevancy::Group(1)).unwrap();
        server.set_groups(player, [1]).unwrap();
        server.set_revealed_to(safe, Safe::CODE, player, true).unwrap();
        server.set_dormancy(asleep, Dormancy::For(vec![player])).unwrap();
        quit(&mut bed, ann);

        let ann = join(&mut bed, "Ann");
        assert_eq!(bed.player(ann), player);
        assert_eq!([hidden, team, distant].map(|it| bed[ann].contains(it)), [false, true, true]);
        assert_eq!(bed[ann][safe].code, 7);
        assert!(bed[ann].channels().iter().all(|channel| channel.actor != Some(asleep.id())));
    }
}

#[test]
fn every_listed_player_can_be_given_a_pawn_after_a_travel() {
    for keep in both_keeps() {
        let mut bed = yard(|_| {});
        let (ann, _) = (join(&mut bed, "Ann"), join(&mut bed, "Bob"));
        bed.server.set_keep(bed.player(ann), keep).unwrap();
        quit(&mut bed, ann);
        bed.server.travel("Cave", &[]).unwrap();
        for player in bed.server.players().collect::<Vec<_>>() {
            let pawn = bed.server.spawn(Pawn { health: 7, ..Pawn::default() }).unwrap();
            bed.server.possess(player.id, pawn).unwrap();
            let bag = bed.server.spawn(Crate::default()).unwrap();
            bed.server.set_owner(bag, player.controller.map(Handle::id)).unwrap();
        }
        bed.run(seconds(1.0));

        let ann = join(&mut bed, "Ann");
        let pawn = bed[ann].handle::<Pawn>(bed[ann].pawn().unwrap()).unwrap();
        assert_eq!(bed[ann][pawn].health, 7);
        assert_eq!(bed[ann].iter::<Crate>().filter(|&(bag, _)| bed[ann].owns(bag)).count(), 1);
    }
}
