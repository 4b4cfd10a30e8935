//! Where a client's entities come from: its own connection, or a playback that is shown in its place.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use bunchwire::host::ClientHost;
use bunchwire::replay::Playback;
use bunchwire::{Client, ClientEvent};

use crate::ends::Inbox;

pub(super) enum Transport {
    Udp(Box<ClientHost>),
    Own(Box<Client>, Inbox),
    Replay(Box<Playback>),
}

pub(super) struct Source {
    transport: Transport,
    playback: Option<Box<Playback>>,
    /// What is shown has changed, so its actors have no entities yet.
    has_switched: bool,
    /// They come before the clients' own.
    ready: VecDeque<ClientEvent>,
    /// The connection's reliable calls, while it is not shown.
    held: Vec<ClientEvent>,
}

impl Source {
    pub fn live(transport: Transport) -> Self {
        // A playback has joined already.
        let has_switched = matches!(transport, Transport::Replay(_));
        Self { transport, playback: None, has_switched, ready: VecDeque::new(), held: Vec::new() }
    }

    pub fn transport(&mut self) -> &mut Transport {
        &mut self.transport
    }

    pub fn playback(&mut self) -> Option<&mut Playback> {
        match (&mut self.playback, &mut self.transport) {
            (Some(playback), _) | (_, Transport::Replay(playback)) => Some(playback),
            _ => None,
        }
    }

    pub fn shown(&self) -> &Client {
        self.playback.as_ref().map_or(&self.transport, |playback| playback)
    }

    pub fn shown_mut(&mut self) -> &mut Client {
        match &mut self.playback {
            Some(playback) => playback,
            None => &mut self.transport,
        }
    }

    /// Says whether that changes what is shown.
    pub fn show(&mut self, playback: Option<Playback>) -> bool {
        let is_change = playback.is_some() || self.playback.is_some();
        (self.playback, self.has_switched) =
            (playback.map(Box::new), self.has_switched || is_change);
        is_change
    }

    pub fn begin_frame(&mut self, now: Duration) {
        self.transport.begin_frame(now);
        let has_switched = std::mem::take(&mut self.has_switched);
        if self.playback.is_some() || has_switched {
            self.skim_connection();
        }
        if let Some(playback) = &mut self.playback {
            playback.update(now);
            if has_switched {
                let events = std::iter::from_fn(|| playback.poll_event());
                self.ready.extend(events.filter(|it| matches!(it, ClientEvent::Warning(_))));
            }
        }
        if has_switched {
            let mut actors = Vec::from_iter(self.shown().actors());
            actors.sort_by_key(|&actor| self.shown().parent(actor).is_some());
            let later = std::mem::replace(
                &mut self.ready,
                actors.into_iter().map(ClientEvent::Spawned).collect(),
            );
            self.ready.extend(later);
        }
        if self.playback.is_none() {
            self.ready.extend(self.held.drain(..));
        }
    }

    /// Takes the connection's events while its actors have no entities.
    fn skim_connection(&mut self) {
        while let Some(event) = self.transport.poll_event() {
            match &event {
                ClientEvent::Rpc(call) if call.rpc().reliable => self.held.push(event),
                ClientEvent::Rpc(_)
                | ClientEvent::Spawned(_)
                | ClientEvent::Changed(_)
                | ClientEvent::Despawned { .. } => {}
                _ => self.ready.push_back(event),
            }
        }
    }

    pub fn poll_event(&mut self) -> Option<ClientEvent> {
        self.ready.pop_front().or_else(|| self.shown_mut().poll_event())
    }

    pub fn end_frame(&mut self, now: Duration) {
        match &mut self.transport {
            Transport::Udp(host) => host.end_frame(now),
            Transport::Own(client, _) => client.flush(now),
            Transport::Replay(_) => {}
        }
    }
}

impl Transport {
    fn begin_frame(&mut self, now: Duration) {
        match self {
            Self::Udp(host) => host.begin_frame(now),
            Self::Own(client, inbox) => {
                inbox.drain(..).for_each(|(from, datagram)| client.receive(now, from, &datagram));
                client.dispatch(now);
            }
            Self::Replay(playback) => playback.update(now),
        }
    }
}

impl Deref for Transport {
    type Target = Client;

    fn deref(&self) -> &Client {
        match self {
            Self::Udp(host) => host,
            Self::Own(client, _) => client,
            Self::Replay(playback) => playback,
        }
    }
}

impl DerefMut for Transport {
    fn deref_mut(&mut self) -> &mut Client {
        match self {
            Self::Udp(host) => host,
            Self::Own(client, _) => client,
            Self::Replay(playback) => playback,
        }
    }
}
