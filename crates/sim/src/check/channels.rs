//! The server's channels, as its traces tell them. This catches what goes on the wire and never
//! reaches a client's game.

use std::time::Duration;

use bunchwire::limits::RECENT_ACTORS;
use bunchwire::{ChannelStep, ChannelTrace, CloseReason, PlayerId};

use super::{Checker, Session};
use crate::Checked;
use crate::model::{Key, Model, Player};
use crate::tally::Log;

/// An actor's channel on one connection, from its opening until it is pooled.
pub struct Channel {
    pub key: Key,
    index: u16,
    close: Option<CloseReason>,
}

/// Whether a client has an actor, by what its channels have done.
#[derive(Clone, Copy, Default)]
pub enum Holding {
    /// Only if the level placed it.
    #[default]
    Untouched,
    Held,
    LostAt(Duration),
}

impl Session {
    /// Whether the client has an actor or lately had it, as of the flush at `now`.
    pub(super) fn may_name(&self, model: &Model, key: Key, now: Duration) -> bool {
        match self.holdings.get(key).copied().unwrap_or_default() {
            Holding::Untouched => model[key].is_placed,
            Holding::Held => true,
            Holding::LostAt(then) => now < then + RECENT_ACTORS,
        }
    }
}

impl Checker {
    pub(super) fn on_trace(
        &mut self,
        player: PlayerId,
        trace: ChannelTrace,
        log: &mut Log,
    ) -> Checked {
        let session = self.model.player(player).and_then(Player::session);
        let (Some(session), Some(actor)) = (session, trace.actor) else { return Ok(()) };
        let (model, index) = (&self.model, trace.index);
        let (key, session) = (model.known(actor)?, &mut self.sessions[session]);
        match trace.step {
            ChannelStep::Opened { reused } => {
                let is_free = session.channels.iter().all(|it| it.key != key && it.index != index);
                ensure!(
                    is_free,
                    "{} opened on channel {index} before a close was acknowledged",
                    model[key]
                );
                session.channels.push(Channel { key, index, close: None });
                session.holdings[key] = Holding::Held;
                log.tally.add("channel reused", reused.into());
            }
            ChannelStep::Bound if model[key].exists => {
                let mut grants = session.exposures[key].grants(model.frame - 1, model.frame);
                ensure!(
                    grants.next().is_some(),
                    "{} was sent to {player:?}, who may not see it",
                    model[key]
                );
            }
            ChannelStep::Closing(reason) => {
                session.copies[key].was_dropped |= reason == CloseReason::Relevancy;
                let channel = session.channels.iter_mut().filter(|it| it.index == index);
                channel.for_each(|it| it.close = Some(reason));
            }
            ChannelStep::Pooled => {
                for channel in session.channels.extract_if(.., |it| it.index == index) {
                    if channel.close != Some(CloseReason::Dormancy) {
                        session.holdings[key] = Holding::LostAt(self.last_flush);
                    }
                }
            }
            ChannelStep::HistoryResent => log.count("pre-open history resent"),
            _ => {}
        }
        Ok(())
    }

    /// The last flush closed the channels of all that a connection may no longer see.
    pub(super) fn check_channels(&self) -> Checked {
        let model = &self.model;
        for player in model.players.iter().filter(|player| !player.is_child) {
            let Some(session) = player.session().map(|id| &self.sessions[id]) else { continue };
            for &Channel { key, .. } in session.channels.iter().filter(|it| it.close.is_none()) {
                let mut grants = session.exposures[key].grants(model.frame - 1, model.frame);
                ensure!(
                    model[key].ended.is_some() || grants.next().is_some(),
                    "{} still goes to {:?}, who may no longer see it",
                    model[key],
                    player.id
                );
            }
        }
        Ok(())
    }
}
