//! Handing a match over to the next server.
//!
//! The server first waits for its clients' reliable calls, and runs them. Then it saves its last tick. Only
//! once that has had the chance to be stored does it send the clients on.

use std::time::Duration;

use super::{Server, ServerEvent};
use crate::channel::Reliability;
use crate::limits;
use crate::link::PublicKey;
use crate::session::control::{self, Notice};
use crate::session::{EndReason, Ending, Url};

/// Why a server cannot hand its match over.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HandoverError {
    /// Nothing saves the match.
    #[error(
        "the match is not being saved, so the next server would have nothing: give it a checkpoint"
    )]
    NotSaved,
    /// The server is shutting down, or already handing over.
    #[error("the server is already shutting down or handing over")]
    TooLate,
    /// Clients could not follow the URL, for this reason.
    #[error("{0}")]
    BadUrl(String),
}

pub(super) struct Handover {
    /// The next server's address, unless it is this one's, and its key.
    to: Url,
    /// That in which it began, which tells its answers from those to one that was cancelled.
    tick: u64,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Collecting { deadline: Duration },
    Saved,
    Departed,
}

impl Handover {
    pub fn key(&self) -> Option<PublicKey> {
        self.to.option("ServerKey")?.parse().ok()
    }

    /// Whether the match's last tick is made.
    pub fn is_saved(&self) -> bool {
        matches!(self.stage, Stage::Saved | Stage::Departed)
    }

    pub fn notice(&self) -> Notice {
        Notice::Handover { to: Some(self.to.to_string()), tick: self.tick }
    }
}

impl Server {
    /// Ends this server's part in the match, and sends its clients to the server that restores it.
    ///
    /// `to` is that server's `host:port`, with `?ServerKey=` if it has another key. An empty URL means this
    /// server's own address. Keep running frames until [`Self::is_shut_down`]: the game gets its clients' last
    /// calls, and then [`HandedOver`](ServerEvent::HandedOver).
    ///
    /// A client that has not answered within [`HANDOVER_WAIT`](crate::limits::HANDOVER_WAIT) is not waited for. The
    /// server warns, and that client's [`Ending`](crate::Ending) says how much it lost. Clients dial the next
    /// server for their `ReconnectWindow`, or at least [`RETURN_WINDOW`](crate::limits::RETURN_WINDOW). A key in
    /// `to` changes no pin, and a web page always returns to its own WebSocket address. This server raises no
    /// `Left`, since the next one does.
    ///
    /// Without a host, store the [last delta](crate::Delta::is_last) before the next frame, or else call
    /// [`Self::cancel_handover`].
    pub fn hand_over(&mut self, to: &Url) -> Result<(), HandoverError> {
        if self.handover.is_some() || self.gate.admission.shutdown().is_some() {
            return Err(HandoverError::TooLate);
        }
        self.tracker.as_ref().ok_or(HandoverError::NotSaved)?;
        let next = destination(to, self.sealing_key()).map_err(HandoverError::BadUrl)?;
        let deadline = self.clock.time().saturating_add(limits::HANDOVER_WAIT);
        let handover =
            Handover { to: next, tick: self.tick_number(), stage: Stage::Collecting { deadline } };
        self.tell_players(&handover.notice());
        self.handover = Some(handover);
        #[cfg(feature = "tracing")]
        tracing::info!(target: super::SERVER_LOG, host = to.host(), port = to.port(), "handing over");
        Ok(())
    }

    /// Goes on with the match here, and says whether there was still time. That lasts until the frame after
    /// the [last delta](crate::Delta::is_last), so call it if that cannot be stored.
    pub fn cancel_handover(&mut self) -> bool {
        let is_in_time = self.handover.take_if(|it| it.stage != Stage::Departed).is_some();
        if is_in_time {
            #[cfg(feature = "tracing")]
            tracing::info!(target: super::SERVER_LOG, "handover cancelled");
            self.tracker.iter_mut().for_each(super::Tracker::resume);
            self.tell_players(&Notice::Handover { to: None, tick: self.tick_number() });
        }
        is_in_time
    }

    fn tell_players(&mut self, notice: &Notice) {
        for (_, peer) in self.peers.iter_mut().filter(|(_, peer)| peer.has_joined()) {
            control::send_as(&mut peer.connection, Reliability::Reliable, notice);
        }
    }

    /// Whether the match is now another server's. Nothing that the game does here is saved or sent.
    pub fn has_handed_over(&self) -> bool {
        self.handover.as_ref().is_some_and(|it| it.stage == Stage::Departed)
    }

    /// Makes the flush that is ending the last, if the wait is over.
    pub(super) fn end_collecting(&mut self) {
        let Some(Handover { tick, stage, .. }) = &mut self.handover else { return };
        let Stage::Collecting { deadline } = *stage else { return };
        let awaited = self.peers.iter().filter(|(_, peer)| peer.has_joined() && peer.is_heard());
        let late = awaited.filter(|(_, peer)| peer.answered_handover != *tick).count();
        let is_unheard =
            |event: &_| !matches!(event, ServerEvent::Warning(_) | ServerEvent::Trace { .. });
        if self.clock.time() >= deadline || (late == 0 && !self.events.iter().any(is_unheard)) {
            *stage = Stage::Saved;
            if late > 0 {
                let text = "connections that did not answer the handover in time, whose last calls may be lost";
                self.events.push_back(ServerEvent::Warning(format!("{text}: {late}")));
            }
        }
    }

    /// Sends the clients on, if the last tick is saved.
    #[inline]
    pub(super) fn depart_if_saved(&mut self) {
        if let Some(handover) = self.handover.as_mut().filter(|it| it.stage == Stage::Saved) {
            handover.stage = Stage::Departed;
            for (_, peer) in self.peers.iter_mut().filter(|(_, peer)| peer.has_joined()) {
                peer.is_too_late = peer.answered_handover != handover.tick;
            }
            let ending = Ending::new(EndReason::Handover, handover.to.to_string());
            self.events.push_back(ServerEvent::HandedOver { tick: self.world.journal().tick() });
            self.close_all(ending);
        }
    }
}

/// `to` as clients get it. `own_key` is `None` on a plain server.
fn destination(to: &Url, own_key: Option<PublicKey>) -> Result<Url, String> {
    let is_key = |(name, _): (&str, &str)| name.eq_ignore_ascii_case("ServerKey");
    if to.map().or(to.portal()).is_some() || !to.options().all(is_key) {
        return Err("a handover's URL has only host:port and ?ServerKey=".into());
    }
    let key = match (to.option("ServerKey"), own_key) {
        (None, key) => key,
        (Some(key), Some(_)) => Some(key.parse().map_err(|error| format!("ServerKey: {error}"))?),
        (Some(_), None) => return Err("a plain connection cannot check ServerKey".into()),
    };
    let with_key =
        key.map_or(Ok(to.clone()), |key| to.clone().with_option("ServerKey", &key.to_string()));
    let url = with_key.ok().filter(|url| url.to_string().len() <= limits::CLOSE_TEXT_BYTES);
    url.ok_or_else(|| "the host's name is too long".into())
}
