//! Ann and Bob chase a ball that rapier moves, on a simulated link of 150 ms with jitter and 5% loss.
//! Each client predicts the ball and both players. `game.rs` has all that a real game would copy.

mod game;

use std::collections::BTreeMap;
use std::error::Error;
use std::time::Duration;

use bunchwire::play::{ClientPlay, ServerPlay};
use bunchwire::testkit::{Conditions, Peer, Testbed};
use bunchwire::{ActorId, Handle, Schema, Setup};
use rapier3d::prelude::Vector;

use crate::game::{BALL_RADIUS, Ball, Physics, Player, Stick, classes};

const LINK: Conditions = Conditions::CLEAN
    .with_lag(Duration::from_millis(75))
    .with_jitter(Duration::from_millis(20))
    .with_loss(0.05);

struct Match {
    bed: Testbed,
    server: ServerPlay,
    clients: BTreeMap<Peer, ClientPlay>,
    ball: Handle<Ball>,
}

impl Match {
    fn new() -> Result<Self, Box<dyn Error>> {
        let schema = Schema::builder().actor::<Player>().actor::<Ball>().build()?;
        let (mut bed, mut clients) = (Testbed::new(Setup::new(schema), 1)?, BTreeMap::new());
        let ball =
            bed.server.spawn(Ball { position: [0.0, BALL_RADIUS, 0.0], ..Ball::default() })?;
        bed.network.set_all(LINK);
        for (name, x) in [("Ann", -3.0), ("Bob", 6.0)] {
            let (peer, pawn) =
                (bed.join(name), Player { position: [x, 1.0, 0.1], ..Player::default() });
            let (player, pawn) = (bed.player(peer), bed.server.spawn(pawn)?);
            bed.server.possess(player, pawn)?;
            clients.insert(peer, ClientPlay::new(classes()));
        }
        let mut it = Self { bed, server: ServerPlay::new(classes()), clients, ball };
        (0..60).for_each(|_| it.frame(0));
        Ok(it)
    }

    /// One frame of every end, in which so many of the players run at the ball.
    fn frame(&mut self, chasers: usize) {
        for (index, play) in self.clients.values_mut().enumerate() {
            let way =
                play.pawn().and_then(|me| Some(drawn(play, self.ball.id())? - drawn(play, me)?));
            let way =
                way.filter(|_| index < chasers).unwrap_or_default().with_y(0.0).normalize_or_zero();
            play.set_input::<Player>(&Stick([way.x, way.z]));
        }
        self.bed.play(
            |server| {
                while let Some(event) = server.poll_event() {
                    self.server.on_event(server, &event);
                }
                self.server.update(server, &mut Physics);
            },
            |peer, client| {
                while client.poll_event().is_some() {}
                self.clients.get_mut(&peer).map(|play| play.update(client, &mut Physics));
            },
        );
    }

    /// Where the server has the ball, and where Ann draws it.
    fn balls(&self) -> [Vector; 2] {
        let anns = self.clients.values().next().and_then(|play| drawn(play, self.ball.id()));
        [self.bed.server[self.ball].position.into(), anns.unwrap_or(Vector::NAN)]
    }
}

fn drawn(play: &ClientPlay, actor: ActorId) -> Option<Vector> {
    play.transform(actor).map(|it| it.position().into())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut game = Match::new()?;
    let mut moved_in = [None; 2];
    for frame in 0..30 {
        game.frame(1);
        for (first, ball) in moved_in.iter_mut().zip(game.balls()) {
            *first = first.or((ball.x > 0.01).then_some(frame));
        }
    }
    let [Some(server), Some(ann)] = moved_in else { return Err("the ball never moved".into()) };
    println!("Ann's ball moves in frame {ann}, and the server's in frame {server}");
    assert!(ann < server);

    let mut longest = [0.0_f32; 2];
    for _ in 0..900 {
        let before = game.balls();
        game.frame(2);
        longest = [0, 1].map(|end| longest[end].max(game.balls()[end].distance(before[end])));
    }
    let [server, ann] = longest;
    println!(
        "In 30 s of contest its longest move in a frame is {server:.2} m on the server, and {ann:.2} m for Ann"
    );
    assert!(ann < server + 0.3);

    (0..600).for_each(|_| game.frame(0));
    let [server, ann] = game.balls();
    println!("It comes to rest at {server:.3} on the server, and at {ann:.3} for Ann");
    assert!(server.distance(ann) < 0.001 && game.bed.server.is_settled());
    Ok(())
}
