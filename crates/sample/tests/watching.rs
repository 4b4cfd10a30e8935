//! Killcams, spectators and replays of the sample game, in a test bed.

use std::collections::BTreeMap;
use std::time::Duration;

use bunchwire::replay::{Playback, Replay};
use bunchwire::testkit::{Conditions, Peer, Testbed};
use bunchwire::{ClientEvent, Handle, PlayerState, Watch};
use bunchwire_sample::*;

#[derive(Default)]
struct Screen {
    view: View,
    controls: Controls,
    picture: Picture,
    recap: Option<Recap>,
    /// Every picture of its killcams.
    recapped: Vec<Picture>,
}

struct Match {
    bed: Testbed,
    game: Game,
    screens: BTreeMap<Peer, Screen>,
}

impl Match {
    fn new() -> Self {
        let mut bed = Testbed::new(setup(), 1).unwrap();
        Self { game: Game::new(&mut bed.server, 1).unwrap(), bed, screens: BTreeMap::new() }
    }

    fn join(&mut self, name: &str, options: &str) -> Peer {
        let peer = self.bed.add_client(name);
        self.bed.open(peer, &format!("?PlayerName={name}{options}"));
        self.run(30);
        peer
    }

    fn join_at(&mut self, name: &str, x: f32) -> Peer {
        let peer = self.join(name, "");
        self.character(peer).position = [x, 0.0, 0.0];
        self.run(30);
        peer
    }

    fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            self.bed.play(
                |server| {
                    while let Some(event) = server.poll_event() {
                        self.game.on_event(server, &event).unwrap();
                    }
                    self.game.tick(server).unwrap();
                },
                |peer, client| {
                    let it = self.screens.entry(peer).or_default();
                    while let Some(event) = client.poll_event() {
                        it.view.on_event(client, &event);
                        if let ClientEvent::Killcam(clip) = event {
                            it.recap = Some(Recap::new(&setup(), &clip, client).unwrap());
                        }
                    }
                    it.picture = it.view.frame(client, it.controls);
                    let picture = it.recap.as_mut().and_then(|recap| recap.frame(client));
                    it.recap.take_if(|_| picture.is_none());
                    it.recapped.extend(picture);
                },
            );
        }
    }

    fn run_until_down(&mut self, victim: Peer) {
        for _ in 0..120 * 30 {
            if self.character(victim).down > 0 {
                return;
            }
            self.run(1);
        }
        panic!("it is not killed");
    }

    /// Has the killer fire along the x axis.
    fn kill(&mut self, killer: Peer, victim: Peer) {
        self.screens.get_mut(&killer).unwrap().controls.fire = true;
        self.run_until_down(victim);
        self.screens.get_mut(&killer).unwrap().controls.fire = false;
    }

    fn character(&mut self, peer: Peer) -> &mut Character {
        let pawn = self.bed.server.handle::<Character>(self.bed[peer].pawn().unwrap()).unwrap();
        &mut self.bed.server[pawn]
    }

    fn watch(&mut self, spectator: Peer, watch: Watch) -> &Picture {
        self.bed[spectator].watch(watch).unwrap();
        self.run(30);
        &self.screens[&spectator].picture
    }
}

fn followed(picture: &Picture) -> Option<&str> {
    picture.figures.iter().find(|it| Some(it.id) == picture.focus).map(|it| &*it.name)
}

fn me(picture: &Picture) -> &Figure {
    picture.figures.iter().find(|it| it.is_me).unwrap()
}

fn has(picture: &Picture, name: &str) -> bool {
    picture.figures.iter().any(|it| it.name == name)
}

fn state_of(client: &bunchwire::Client, name: &str) -> Handle<PlayerState> {
    client.iter::<PlayerState>().find(|(_, it)| it.name == name).unwrap().0
}

#[test]
fn a_victim_sees_its_death_as_the_killer_did_before_it_respawns() {
    let bad_link = Conditions::CLEAN.with_loss(0.05).with_lag(Duration::from_millis(150));
    for link in [Conditions::CLEAN, bad_link] {
        let mut game = Match::new();
        // Only Ann has Cyd in sight.
        let [ann, bob, _] =
            [("Ann", -20.0), ("Bob", 20.0), ("Cyd", -160.0)].map(|(name, x)| game.join_at(name, x));
        game.bed.network.set_all(link);
        game.run(210);
        game.kill(ann, bob);
        game.run(120);

        let Screen { recapped, recap, picture, .. } = &game.screens[&bob];
        assert!(recap.is_none() && me(picture).respawn_in == 0);
        let (early, last) = (&recapped[3], recapped.last().unwrap());
        assert_eq!((followed(early), &*me(early).name), (Some("Ann"), "Bob"));
        assert_eq!((me(early).respawn_in, me(last).respawn_in), (0, 3));
        assert!(has(early, "Cyd"));
        let mut effects = recapped.iter().flat_map(|it| &it.effects);
        assert!(effects.any(|it| matches!(it, Effect::Hit { is_me: true, .. })));
        assert!(game.screens[&ann].recapped.is_empty());
    }
}

#[test]
fn a_killcam_ends_by_itself_for_one_who_stays_down_and_early_for_one_who_is_revived() {
    let frames_with = |down| {
        let mut game = Match::new();
        let (ann, bob) = (game.join_at("Ann", 0.0), game.join_at("Bob", 10.0));
        game.kill(ann, bob);
        game.run(15);
        game.character(bob).down = down;
        game.run(120);
        game.screens[&bob].recapped.len()
    };
    assert!((70..100).contains(&frames_with(255)));
    assert!((1..20).contains(&frames_with(0)));
}

#[test]
fn a_bots_victim_follows_the_bot() {
    let mut game = Match::new();
    game.game.start_match(&mut game.bed.server).unwrap();
    let ann = game.join("Ann", "");
    game.run_until_down(ann);
    game.run(120);
    let recapped = &game.screens[&ann].recapped;
    let killer = recapped.iter().flat_map(|it| &it.effects).find_map(|it| match it {
        Effect::Kill { killer, victim, .. } if victim == "Ann" => Some(killer),
        _ => None,
    });
    assert_eq!(followed(recapped.last().unwrap()), Some(&**killer.unwrap()));
}

#[test]
fn a_spectator_has_no_character_and_may_roam_and_follow_but_not_see_as_a_player() {
    let mut game = Match::new();
    let (_, sam) = (game.join_at("Ann", 200.0), game.join("Sam", "?SpectatorOnly"));
    let picture = &game.screens[&sam].picture;
    assert_eq!((picture.scores.len(), picture.figures.len()), (1, 0));

    let ann = state_of(&game.bed[sam], "Ann");
    assert!(!has(game.watch(sam, Watch::As(ann)), "Ann"));
    let picture = game.watch(sam, Watch::Place([190.0, 0.0, 0.0]));
    assert!(has(picture, "Ann") && picture.focus.is_none());
    assert_eq!(followed(game.watch(sam, Watch::Follow(ann))), Some("Ann"));
}

#[test]
fn a_replay_has_marks_and_shows_a_watched_players_own_beams() {
    let mut game = Match::new();
    game.bed.server.start_recording().unwrap();
    let (ann, bob) = (game.join_at("Ann", 0.0), game.join_at("Bob", 10.0));
    for _ in 0..2 {
        game.character(bob).position = [10.0, 0.0, 0.0];
        game.kill(ann, bob);
        game.run(120);
    }
    game.bed[bob].disconnect();
    game.run(30);
    game.bed.server.stop_recording();
    let replay = Replay::from_bytes(game.bed.server.take_recording()).unwrap();
    assert_eq!(
        Vec::from_iter(replay.marks().iter().map(|it| &*it.name)),
        ["Ann joined", "Bob joined", "Ann got Bob and took the lead", "Ann got Bob", "Bob left"]
    );

    let (mut playback, mut view) = (Playback::new(&setup(), replay).unwrap(), View::new());
    let mut beams = Vec::new();
    for frame in 0..8 * 60 {
        if frame == 60 {
            playback.watch(Watch::As(state_of(&playback, "Ann"))).unwrap();
        }
        playback.update(Duration::from_secs(frame) / 60);
        while let Some(event) = playback.poll_event() {
            view.on_event(&playback, &event);
        }
        let effects = view.frame(&mut playback, Controls::default()).effects;
        beams.extend(effects.into_iter().filter_map(|it| match it {
            Effect::Beam { is_mine, .. } => Some(is_mine),
            _ => None,
        }));
    }
    assert_eq!(beams, [true; 5]);
}
