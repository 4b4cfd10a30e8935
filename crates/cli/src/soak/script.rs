//! What befalls a player, and the judge of whether both ends then report what the manual says.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::{bail, ensure};
use bunchwire::{ActorId, EndReason};
use serde::{Deserialize, Serialize};

use super::protocol::Order;

pub const KICK_TEXT: &str = "the soak's turn to kick";
/// How long anything may take, on the soak's clock.
pub const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug)]
pub enum Incident {
    /// It is killed, and is back while its old connection still looks alive.
    EarlyResume,
    /// It is killed, and is back after the server has timed it out.
    LateResume,
    /// It is killed, stays away until it has expired, and joins anew.
    Expiry,
    /// It is kicked, and joins anew.
    Kick,
}

/// What the crowd does for a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Make a new client, with the player's key, and open the server.
    Start,
    Kill,
    Reconnect,
    Disconnect,
    Order(Order),
}

/// The NetGUIDs of a player's controller and pawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Actors {
    pub controller: u64,
    /// 0 if it has none.
    pub pawn: u64,
}

impl Actors {
    pub fn new(controller: ActorId, pawn: Option<ActorId>) -> Self {
        Self { controller: controller.guid(), pawn: pawn.map_or(0, ActorId::guid) }
    }
}

/// An [`Ending`](bunchwire::Ending) that can go to another process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ending {
    reason: String,
    detail: String,
}

impl From<bunchwire::Ending> for Ending {
    fn from(ending: bunchwire::Ending) -> Self {
        Self { reason: ending.reason.name().into(), detail: ending.detail }
    }
}

impl Ending {
    pub fn is(&self, reason: EndReason) -> bool {
        self.reason == reason.name() && (reason != EndReason::Kicked || self.detail == KICK_TEXT)
    }
}

/// What one end reports of a player. The first three are the server's, and the others its client's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Fact {
    Admitted { resumed: bool, actors: Actors },
    Left { ending: Ending, kept: bool },
    Expired,
    Joined { resumed: bool, actors: Actors },
    Closed(Ending),
}

/// A [`Fact`] that is due.
#[derive(Clone, Copy, Debug)]
enum Due {
    Admitted { resumed: bool },
    Left { reasons: &'static [EndReason], kept: bool },
    Expired,
    Joined { resumed: bool },
    Closed(EndReason),
}

impl Due {
    fn is_met_by(self, fact: &Fact) -> bool {
        match (self, fact) {
            (Self::Admitted { resumed: due }, Fact::Admitted { resumed, .. })
            | (Self::Joined { resumed: due }, Fact::Joined { resumed, .. }) => due == *resumed,
            (Self::Left { reasons, kept: due }, Fact::Left { ending, kept }) => {
                due == *kept && reasons.iter().any(|&reason| ending.is(reason))
            }
            (Self::Closed(reason), Fact::Closed(ending)) => ending.is(reason),
            (Self::Expired, Fact::Expired) => true,
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Do(Action),
    Pause(Duration),
    /// Neighbours may come in any order, since the two ends race.
    Await(Due),
}

/// What is still to happen to one player. While that is nothing, it plays, and any fact is a fault.
#[derive(Default)]
pub struct Script {
    steps: VecDeque<Step>,
    /// When the last step was taken.
    since: Duration,
    pub actors: Actors,
}

impl Script {
    pub fn is_done(&self) -> bool {
        self.steps.is_empty()
    }

    pub fn join(&mut self, now: Duration, pause: Duration) {
        self.add(now, [Step::Pause(pause), Step::Do(Action::Start)]);
        self.await_joining(now, false);
    }

    /// The player stays away for `pause` longer than the incident needs.
    pub fn suffer(&mut self, now: Duration, incident: Incident, pause: Duration) {
        use {Action::*, EndReason::*, Step::*};
        let left = |reasons, kept| Await(Due::Left { reasons, kept });
        let (pause, keep_briefly) = (Pause(pause), Do(Order(self::Order::KeepBriefly)));
        let steps: &[Step] = match incident {
            // A login that loses many packets can take longer than the timeout.
            Incident::EarlyResume => {
                &[Do(Kill), pause, Do(Start), left(&[Replaced, Timeout], true)]
            }
            Incident::LateResume => &[Do(Kill), left(&[Timeout], true), pause, Do(Start)],
            Incident::Expiry => &[
                keep_briefly,
                Do(Kill),
                left(&[Timeout], true),
                Await(Due::Expired),
                pause,
                Do(Start),
            ],
            Incident::Kick => &[
                Do(Order(self::Order::Kick)),
                left(&[Kicked], false),
                Await(Due::Closed(Kicked)),
                pause,
                Do(Reconnect),
            ],
        };
        self.add(now, steps.iter().copied());
        self.await_joining(now, matches!(incident, Incident::EarlyResume | Incident::LateResume));
    }

    /// The server has been killed, and the next has restored the match.
    pub fn outlive_server(&mut self, now: Duration, pause: Duration) {
        let left = Due::Left { reasons: &[EndReason::Timeout], kept: true };
        self.add(now, [left, Due::Closed(EndReason::Timeout)].map(Step::Await));
        self.add(now, [Step::Pause(pause), Step::Do(Action::Reconnect)]);
        self.await_joining(now, true);
    }

    pub fn leave(&mut self, now: Duration) {
        let left = Due::Left { reasons: &[EndReason::Disconnect], kept: true };
        self.add(now, [Action::Order(Order::KeepBriefly), Action::Disconnect].map(Step::Do));
        self.add(now, [left, Due::Closed(EndReason::Disconnect), Due::Expired].map(Step::Await));
    }

    fn await_joining(&mut self, now: Duration, resumed: bool) {
        self.add(now, [Due::Admitted { resumed }, Due::Joined { resumed }].map(Step::Await));
    }

    fn add(&mut self, now: Duration, steps: impl IntoIterator<Item = Step>) {
        self.steps.extend(steps);
        self.since = now;
    }

    /// The next thing to do now, if any. It fails if a fact is overdue.
    pub fn poll(&mut self, now: Duration) -> anyhow::Result<Option<Action>> {
        loop {
            let action = match self.steps.front() {
                Some(&Step::Do(action)) => Some(action),
                Some(&Step::Pause(pause)) if now >= self.since + pause => None,
                Some(Step::Await(due)) if now > self.since + PATIENCE => {
                    bail!("no {due:?} came in {PATIENCE:?}")
                }
                _ => return Ok(None),
            };
            self.steps.pop_front();
            self.since = now;
            if action.is_some() {
                return Ok(action);
            }
        }
    }

    /// Fails unless the fact is due, and names the right controller and pawn.
    pub fn note(&mut self, now: Duration, fact: &Fact) -> anyhow::Result<()> {
        let awaited = self.steps.iter().map_while(|step| match *step {
            Step::Await(due) => Some(due),
            _ => None,
        });
        let awaited: Vec<_> = awaited.collect();
        let Some(at) = awaited.iter().position(|due| due.is_met_by(fact)) else {
            bail!("{fact:?} came, when {awaited:?} was due");
        };
        self.steps.remove(at);
        self.since = now;
        let old = self.actors;
        match *fact {
            Fact::Admitted { resumed: false, actors } => {
                // NetGUIDs count up.
                let is_new = actors.controller > old.controller && actors.pawn > old.pawn;
                ensure!(is_new, "it joined anew with {actors:?}, after {old:?}");
                self.actors = actors;
            }
            Fact::Admitted { actors, .. } | Fact::Joined { actors, .. } => {
                ensure!(actors == old, "it has {actors:?}, and should have {old:?}");
            }
            _ => {}
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Duration = Duration::ZERO;
    const FIRST: Actors = Actors { controller: 1, pawn: 3 };
    const SECOND: Actors = Actors { controller: 4, pawn: 6 };

    fn ending(reason: &str, detail: &str) -> Ending {
        Ending { reason: reason.into(), detail: detail.into() }
    }

    fn left(reason: &str, kept: bool) -> Fact {
        Fact::Left { ending: ending(reason, KICK_TEXT), kept }
    }

    fn joining(resumed: bool, actors: Actors) -> Vec<Fact> {
        vec![Fact::Admitted { resumed, actors }, Fact::Joined { resumed, actors }]
    }

    fn feed(script: &mut Script, facts: &[Fact]) -> anyhow::Result<()> {
        facts.iter().try_for_each(|fact| {
            while script.poll(NOW)?.is_some() {}
            script.note(NOW, fact)
        })
    }

    fn playing() -> Script {
        let mut script = Script::default();
        script.join(NOW, Duration::ZERO);
        feed(&mut script, &joining(false, FIRST)).unwrap();
        script
    }

    /// What the judge says of these facts after an incident.
    fn verdict(incident: Incident, leaving: &[Fact], joining: Vec<Fact>) -> String {
        let mut script = playing();
        script.suffer(NOW, incident, Duration::ZERO);
        match feed(&mut script, &[leaving, &joining].concat()) {
            Ok(()) => if script.is_done() { "done" } else { "waiting" }.into(),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn a_killed_player_must_be_kept_and_resume_with_the_same_actors() {
        let after = |leaving, joining| verdict(Incident::LateResume, &[leaving], joining);
        assert_eq!(after(left("timeout", true), joining(true, FIRST)), "done");
        assert!(after(left("timeout", false), joining(true, FIRST)).contains("kept: false } came"));
        assert!(after(left("overflow", true), joining(true, FIRST)).contains("overflow"));
        assert!(after(left("timeout", true), joining(false, SECOND)).contains("resumed: false"));
        let other_pawn = Actors { pawn: 9, ..FIRST };
        assert!(after(left("timeout", true), joining(true, other_pawn)).contains("should have"));
    }

    #[test]
    fn a_kicked_player_must_learn_why_and_start_afresh() {
        let after = |text, joining| {
            let leaving = [Fact::Closed(ending("kicked", text)), left("kicked", false)];
            verdict(Incident::Kick, &leaving, joining)
        };
        assert_eq!(after(KICK_TEXT, joining(false, SECOND)), "done");
        assert!(after("another text", joining(false, SECOND)).contains("another text"));
        assert!(after(KICK_TEXT, joining(true, FIRST)).contains("resumed: true"));
        assert!(after(KICK_TEXT, joining(false, FIRST)).contains("joined anew"));
    }

    #[test]
    fn a_player_may_neither_drop_out_unprovoked_nor_take_for_ever_to_return() {
        assert!(playing().note(NOW, &left("timeout", true)).is_err());

        let mut script = playing();
        script.suffer(NOW, Incident::LateResume, Duration::ZERO);
        assert_eq!(script.poll(NOW).unwrap(), Some(Action::Kill));
        assert_eq!(script.poll(PATIENCE).unwrap(), None);
        assert!(script.poll(PATIENCE * 2).unwrap_err().to_string().starts_with("no Left"));
    }
}
