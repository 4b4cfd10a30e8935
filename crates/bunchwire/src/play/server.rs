//! All of a server's steps and history in one call.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::keyframes::{Keyframes, Recorded};
use super::seats::Seats;
use super::state::Source;
use super::{Classes, Pawn, PawnAction, Rewound, Sight, Simulation, leap};
use crate::schema::ValueError;
use crate::{ActorId, Handle, Server, ServerEvent, ToValue, Write, limits};

/// Enough for a round trip of 300 ms, and a target that is updated a few times a second.
const REACH: Duration = Duration::from_millis(800);

/// Steps a server's world by its players' inputs, and remembers what they were sent.
///
/// Each input is applied once and in order, at the pace of the server's clock. A pawn without a player
/// takes the default input, so an empty car rolls on. The [module](super) has an example.
///
/// | When | Then |
/// |---|---|
/// | Inputs are late | The pawn waits, and saves up to 0.25 s at rest or 0.5 s in motion |
/// | They then arrive | It catches up at twice the speed, which a cheat can also do on purpose |
/// | They stay away | It steps with the default input |
/// | More come than time allows | The surplus is dropped |
/// | An action shows a write that is not yet applied | Its input waits for that write, for at most 0.2 s |
/// | The server stalls | Up to 0.5 s is made up at once, and the rest costs a correction |
///
/// The world goes on while a pawn waits, which costs its car or ball a correction of one step. A sudden change of
/// lag by more than the saved time costs a few corrections. A client whose clock runs fast uses up its saved time,
/// and then loses an input now and then until its pawn rests.
pub struct ServerPlay {
    seats: Seats,
    frames: Keyframes,
    /// The inputs of pawns that the game itself plays.
    bots: BTreeMap<ActorId, Vec<u64>>,
}

impl ServerPlay {
    /// One that knows no player, and can rewind by 800 ms.
    pub fn new(classes: Classes) -> Self {
        Self { seats: Seats::new(classes), frames: Keyframes::new(REACH), bots: BTreeMap::new() }
    }

    /// Sets how far it can rewind. That bounds both what a cheat can claim, and how long after taking
    /// cover a player can be hit. A view is old by the round trip and about 200 ms more.
    #[must_use]
    pub fn with_reach(self, reach: Duration) -> Self {
        Self { frames: Keyframes::new(reach), ..self }
    }

    /// Notes players and their inputs. Give it every event.
    pub fn on_event(&mut self, server: &Server, event: &ServerEvent) {
        self.seats.on_event(server, event);
    }

    /// Says what a pawn does from now on while it has no player, as for a bot. Panics if `T` is not among
    /// the pawns.
    #[track_caller]
    pub fn set_input<T: Pawn>(&mut self, pawn: Handle<T>, input: &T::Input) {
        self.bots.insert(pawn.id(), self.seats.classes().input_of::<T>(input));
    }

    /// The same for any class.
    pub fn set_input_value(
        &mut self,
        server: &Server,
        pawn: ActorId,
        input: impl ToValue,
    ) -> Result<(), ValueError> {
        let class = server
            .class_of(pawn)
            .ok_or_else(|| ValueError::new(format!("there is no actor {pawn}")))?;
        self.bots.insert(pawn, self.seats.classes().input_value(&class.name, &input)?);
        Ok(())
    }

    /// Takes the steps that are due, and returns their actions. Call it once a tick, after the events.
    ///
    /// It looks at every actor of its classes, and keeps each as the last flush has sent it. So the game
    /// may change them before or after.
    pub fn update<S: Simulation>(
        &mut self,
        server: &mut Server,
        simulation: &mut S,
    ) -> Vec<PawnAction<S::Action>> {
        let unsent = BTreeSet::from_iter(server.next_journal().spawned());
        let (mut recorded, mut stepped) = (Vec::new(), Vec::new());
        for class in self.seats.classes().iter() {
            let actors = Source::Server(server).actors_of(class.description());
            let sent = actors.iter().filter(|it| !unsent.contains(it));
            recorded.extend(
                sent.filter_map(|&it| Recorded::as_it_is(class, server, it)?.into_sent(server)),
            );
            stepped.extend(actors.into_iter().filter(|_| class.is_stepped()));
        }
        self.frames.push(server.tick_number() - 1, server.committed_at(), recorded.into_iter());
        self.bots.retain(|&pawn, _| server.contains(pawn));
        let actions = self.seats.apply(server, (stepped, &self.bots), &self.frames, simulation);
        self.note_posed(server, actions.iter().map(|it| &it.sight));
        actions
    }

    /// A player's picture looks ahead into the step of its action, so it can show a move that begins only now.
    fn note_posed<'a>(&mut self, server: &Server, sights: impl Iterator<Item = &'a Sight>) {
        let with_carriers = |(actor, _, _)| {
            std::iter::successors(Some(actor), |&it| server.attached_to(it))
                .take(limits::NESTING + 1)
        };
        let posed = BTreeSet::from_iter(sights.flat_map(Sight::poses).flat_map(with_carriers));
        let class_of = |actor| self.seats.classes().of(Source::Server(server), actor);
        let posed =
            posed.into_iter().filter_map(|it| Recorded::as_it_is(class_of(it)?, server, it));
        self.frames.set_present(server, posed);
    }

    /// The actors as a player drew them when it acted.
    pub fn rewind(&self, sight: &Sight) -> Rewound<'_> {
        Rewound::new(&self.frames, sight)
    }

    /// Takes the carriers' own motion out of the [speed](Write::speed) of a write that [boards](Write::is_boarding)
    /// or leaves one. Its writer draws them in the past, so an honest step onto a moving one looks like a leap.
    ///
    /// The carriers must be among its classes. Any other write stays as it is.
    pub fn discount_lag(&self, write: &mut Write<'_>) {
        if write.is_boarding() {
            write.shorten_way(leap::shortest(&self.frames, write));
        }
    }
}
