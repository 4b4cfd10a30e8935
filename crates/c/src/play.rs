//! An endpoint's prediction, interpolation and lag compensation.

use std::collections::VecDeque;
use std::time::Duration;

use bunchwire::play::{
    Candidate, Classes, ClientPlay, Overruled, PawnAction, ServerPlay, Sight, Simulation, Step,
    input_kind,
};
use bunchwire::schema::Property;
use bunchwire::{ActorId, Client, Schema, Server, ServerEvent, ToValue, WorldError, Write, limits};

use crate::access::{Access, Subject};
use crate::bw_status::*;
use crate::endpoint::End;
use crate::error::{Error, Result};
use crate::ids::Member;
use crate::spawns::{Guess, PredictedSpawns, bw_object};
use crate::view::*;

/// How much further an actor may be once it is predicted, so that it does not flicker.
const HYSTERESIS: f32 = 1.2;

/// What `bw_play_desc` says, once its pointers have been followed.
pub struct Rules {
    pub classes: Classes,
    pub reach: Option<Duration>,
    pub predict_distance: f32,
    pub predicts_pawns: bool,
    /// Calls the game's function for a step.
    pub step: Box<dyn Fn(&mut Access<'_, '_>) + Send>,
}

/// What a frame's steps have to tell the game.
pub enum Outcome {
    Action(PawnAction<()>, Vec<u8>),
    Overruled(Overruled),
    NotSpawned(Guess),
}

enum Players {
    Server(Box<ServerPlay>),
    /// One for each local player, and never none.
    Client(Vec<ClientPlay>),
}

#[derive(Default)]
pub struct Play {
    started: Option<(Rules, Players)>,
    outcomes: VecDeque<Outcome>,
    /// That of the last event, if it was one.
    action: Option<PawnAction<()>>,
    sight: Option<Sight>,
    pub spawns: PredictedSpawns,
}

impl Play {
    pub fn start(&mut self, end: &End<'_>, rules: Rules) -> Result {
        if self.started.is_some() {
            return Err(BW_ERROR_INVALID.because("bw_start_play has been called already"));
        }
        let classes = rules.classes.clone();
        let players = match (end, rules.reach) {
            (End::Client(_), _) => Players::Client(vec![ClientPlay::new(classes)]),
            (_, Some(reach)) => Players::Server(ServerPlay::new(classes).with_reach(reach).into()),
            (_, None) => Players::Server(ServerPlay::new(classes).into()),
        };
        self.started = Some((rules, players));
        Ok(())
    }

    /// Says whether the event is a pawn's inputs, which are then not the game's business.
    pub fn takes(&mut self, server: &Server, event: &ServerEvent) -> bool {
        let Some((_, Players::Server(play))) = &mut self.started else { return false };
        play.on_event(server, event);
        matches!(event, ServerEvent::Rpc { call, .. } if call.rpc().name == "Inputs"
            && input_kind(&server.schema().classes()[call.class_index()]).is_some())
    }

    pub fn discount_lag(&self, write: &mut Write<'_>) {
        if let Some((_, Players::Server(play))) = &self.started {
            play.discount_lag(write);
        }
    }

    pub fn set_input(&mut self, end: &End<'_>, pawn: ActorId, input: impl ToValue) -> Result {
        let outcome = match (end, &mut self.started) {
            (End::Server(server), Some((_, Players::Server(play)))) => {
                play.set_input_value(server, pawn, input)
            }
            (End::Client(client), _) => {
                let class = client.class_of(pawn).ok_or(WorldError::NoSuchActor(pawn))?;
                self.of_pawn(client, pawn)?.set_input_value(&class.name, input)
            }
            _ => return Err(not_started()),
        };
        outcome.map_err(|error| BW_ERROR_INVALID.because(error))
    }

    /// That of the local player who has this pawn.
    pub fn of_pawn(&mut self, client: &Client, pawn: ActorId) -> Result<&mut ClientPlay> {
        let Some((rules, Players::Client(plays))) = &mut self.started else {
            return Err(not_started());
        };
        match_players(plays, rules, client);
        let index = local_pawns(client).position(|it| it == Some(pawn)).ok_or_else(|| {
            BW_ERROR_NO_ROUTE.because(format_args!("actor {pawn} is not a pawn of this client"))
        })?;
        Ok(&mut plays[index])
    }

    pub fn simulate(&mut self, end: End<'_>, schema: &Schema, bytes: &mut Vec<u8>) -> Result {
        let (rules, players) = self.started.as_mut().ok_or_else(not_started)?;
        let mut game = Game { rules, schema, bytes };
        let outcome = |action: PawnAction<Vec<u8>>| {
            let (data, action) = action.split();
            Outcome::Action(action, data)
        };
        match (end, players) {
            (End::Server(server), Players::Server(play)) => {
                self.outcomes.extend(play.update(server, &mut game).into_iter().map(outcome));
            }
            (End::Client(client), Players::Client(plays)) => {
                match_players(plays, game.rules, client);
                for play in plays {
                    self.outcomes.extend(play.update(client, &mut game).into_iter().map(outcome));
                    self.outcomes.extend(play.overruled().iter().copied().map(Outcome::Overruled));
                }
                self.outcomes
                    .extend(self.spawns.expire(client).into_iter().map(Outcome::NotSpawned));
            }
            _ => unreachable!("an endpoint never changes sides"),
        }
        Ok(())
    }

    /// Ends what the last event has lent.
    pub fn forget_action(&mut self) {
        (self.action, self.sight) = (None, None);
    }

    pub fn next_outcome(&mut self) -> Option<Outcome> {
        let outcome = self.outcomes.pop_front()?;
        match &outcome {
            Outcome::Action(action, _) => {
                (self.action, self.sight) = (Some(action.clone()), Some(action.sight.clone()));
            }
            // No sooner, since the game may have had that action's event only just now.
            &Outcome::Overruled(undone) => {
                let guesses = self.spawns.overrule(undone);
                self.outcomes.extend(guesses.into_iter().map(Outcome::NotSpawned));
            }
            Outcome::NotSpawned(_) => {}
        }
        Some(outcome)
    }

    pub fn predict_spawn(
        &mut self,
        client: &Client,
        property: &Member<'_, Property>,
        key: u64,
        object: bw_object,
    ) -> Result {
        self.started.as_ref().ok_or_else(not_started)?;
        self.spawns.add(client, Guess::new(object, property, key, self.action.clone())?);
        Ok(())
    }

    pub fn overrule(&mut self, server: &mut Server) -> Result {
        let missing = || BW_ERROR_INVALID.because("the last event is no action");
        self.action.as_ref().ok_or_else(missing).map(|action| action.overrule(server))
    }

    pub fn rewind(&mut self, view: f64) -> Result {
        self.started.as_ref().ok_or_else(not_started)?;
        self.sight = Some(Sight::at(view));
        Ok(())
    }

    /// A client's, for each local player.
    pub fn local(&self) -> &[ClientPlay] {
        if let Some((_, Players::Client(plays))) = &self.started { plays } else { &[] }
    }

    pub fn view(&self, view: bw_view) -> Result<View<'_>> {
        let index = view % limits::LOCAL_PLAYERS as bw_view;
        let players = || self.started.as_ref().map(|(_, it)| it).ok_or_else(not_started);
        let local = || match players()? {
            Players::Client(plays) => plays.get(index as usize).ok_or_else(|| {
                BW_ERROR_NO_PLAYER.because(format_args!("there is no child player {index}"))
            }),
            Players::Server(_) => Err(BW_ERROR_UNSUPPORTED.because("only a client has that view")),
        };
        match (view - index, view) {
            (BW_VIEW_DRAWN, _) => local().map(|play| View::Drawn(play, &self.spawns)),
            (BW_VIEW_PREDICTED, _) => local().map(View::Predicted),
            (_, BW_VIEW_REWOUND) => match (players()?, &self.sight) {
                (Players::Server(play), Some(sight)) => Ok(View::Rewound(play.rewind(sight))),
                (Players::Server(_), None) => Err(BW_ERROR_INVALID
                    .because("the last event is no action, and bw_rewind has not followed it")),
                _ => Err(BW_ERROR_UNSUPPORTED.because("only a server has that view")),
            },
            _ => Err(BW_ERROR_INVALID.because("`view` is not one of the BW_VIEW_ constants")),
        }
    }
}

pub fn local_pawns(client: &Client) -> impl Iterator<Item = Option<ActorId>> {
    client.players().iter().map(|player| client.get(player.controller)?.pawn)
}

fn match_players(plays: &mut Vec<ClientPlay>, rules: &Rules, client: &Client) {
    let count = client.players().len().max(1);
    plays.truncate(count);
    plays.extend((plays.len()..count).map(|it| ClientPlay::for_player(rules.classes.clone(), it)));
}

fn not_started() -> Error {
    BW_ERROR_INVALID.because("call bw_start_play first")
}

struct Game<'a> {
    rules: &'a Rules,
    schema: &'a Schema,
    bytes: &'a mut Vec<u8>,
}

impl Simulation for Game<'_> {
    type Action = Vec<u8>;

    fn step_pawn(&mut self, step: &mut Step<'_>) -> Option<Vec<u8>> {
        let mut action = None;
        let subject = Subject::Step { step, action: &mut action };
        (self.rules.step)(&mut Access { schema: self.schema, bytes: self.bytes, subject });
        action
    }

    fn step_world(&mut self, step: &mut Step<'_>) {
        self.step_pawn(step);
    }

    fn predicts(&mut self, _: &Client, it: &Candidate) -> bool {
        let limit = self.rules.predict_distance * if it.is_predicted { HYSTERESIS } else { 1.0 };
        limit == 0.0 || it.distance <= limit
    }

    fn predicts_pawns(&self) -> bool {
        self.rules.predicts_pawns
    }
}
