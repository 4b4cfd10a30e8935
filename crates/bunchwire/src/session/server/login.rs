//! From Hello to Welcome: who a player is, and whether it may come in.

use std::net::SocketAddr;
use std::time::{Duration, SystemTime};

use rand::RngExt;

use super::Server;
use super::closing::Admission;
use super::peer::{PeerStage, key_of};
use super::saving::SavedLogin;
use super::seats::{self, Vacancy};
use crate::config::Envelope;
use crate::limits;
use crate::link::PublicKey;
use crate::session::control::{self, Notice};
use crate::session::{ConnectionId, EndReason, Ending, Url, UrlError};
use crate::wire::ControlMessage;

/// The name of a player whose URL gives none.
const UNNAMED: &str = "Player";

/// Names a login that the hook will answer later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoginId {
    connection: ConnectionId,
    /// Its number on its connection: 0 for Login, and then one for each JoinSplit.
    pub(super) request: u64,
}

impl LoginId {
    /// The connection that it came on. It ends with that at the latest.
    pub fn connection(self) -> ConnectionId {
        self.connection
    }
}

/// A player that asks to come in.
///
/// ```
/// # use bunchwire::*;
/// # let mut bed = testkit::Testbed::new(Setup::new(Schema::builder().build()?), 0)?;
/// # let server = &mut bed.server;
/// server.set_login_hook(|login: &Login| match login.url.option("Password") {
///     Some("swordfish") => Answer::Admit,
///     _ => Answer::Refuse("wrong password".into()),
/// });
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Login {
    /// For [`Server::answer_login`].
    pub id: LoginId,
    /// The options of the URL that the player opened.
    pub url: Url,
    /// The name to show. Anyone can type any name, so it proves nothing.
    pub name: String,
    /// What finds the player again: `key:` and its key, `ticket:` and a ticket's player id, or `game:`
    /// and what the hook gave. A plain connection proves no key.
    pub unique_id: Option<String>,
    /// The key that the connection proved.
    pub key: Option<PublicKey>,
    /// Where it comes from. An IPv4 peer has its IPv4 address, whatever carries it.
    pub addr: SocketAddr,
    /// It is a child player of a connection that has joined.
    pub is_child: bool,
    /// The hook has admitted it to watch.
    pub(super) is_spectator: bool,
    /// The key of the server that its ticket is for.
    audience: PublicKey,
    /// Its ticket has expired or is for an earlier server, so it may only return to a player that is still there.
    refusal_if_new: Option<String>,
}

impl Login {
    /// Whether its URL has Unreal's option `?SpectatorOnly`. The hook grants that with [`Answer::Spectate`].
    pub fn asks_to_spectate(&self) -> bool {
        let is_no = |value: &str| value == "0" || value.eq_ignore_ascii_case("false");
        self.url.option("SpectatorOnly").is_some_and(|value| !is_no(value))
    }

    pub(super) fn to_saved(&self) -> SavedLogin {
        SavedLogin {
            url: self.url.to_string(),
            name: self.name.clone(),
            unique_id: self.unique_id.clone(),
            key: self.key.map(|key| key.0),
            addr: self.addr,
            is_child: self.is_child,
            audience: self.audience.0,
            is_spectator: self.is_spectator,
        }
    }

    pub(super) fn from_saved(saved: SavedLogin) -> Result<Self, UrlError> {
        Ok(Self {
            id: LoginId { connection: ConnectionId(0), request: 0 },
            url: saved.url.parse()?,
            name: saved.name,
            unique_id: saved.unique_id,
            key: saved.key.map(PublicKey),
            addr: saved.addr,
            is_child: saved.is_child,
            is_spectator: saved.is_spectator,
            audience: PublicKey(saved.audience),
            refusal_if_new: None,
        })
    }
}

/// What a login hook says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// Let the player in.
    Admit,
    /// Let the player in under a unique id that the game has verified, such as an account's.
    AdmitAs(String),
    /// Let it in to [watch](Server::set_watch), with no seat, player state or pawn, up to `MaxSpectators`.
    Spectate,
    /// Turn the player away with this text.
    Refuse(String),
    /// The game will call [`Server::answer_login`], within `InitialConnectTimeout`.
    Later,
}

type LoginHook = Box<dyn FnMut(&Login) -> Answer + Send>;

/// What decides about logins.
pub(super) struct Gate {
    network_version: u32,
    pub server_key: PublicKey,
    hook: Option<LoginHook>,
    #[cfg(feature = "tickets")]
    tickets: Option<crate::session::TicketKey>,
    pub admission: Admission,
}

impl Gate {
    pub fn new(network_version: u32, server_key: PublicKey) -> Self {
        Self {
            network_version,
            server_key,
            hook: None,
            #[cfg(feature = "tickets")]
            tickets: None,
            admission: Admission::Open,
        }
    }
}

impl Server {
    /// Has `hook` decide about each login. Without one, everybody is admitted while there is a seat.
    pub fn set_login_hook(&mut self, hook: impl FnMut(&Login) -> Answer + Send + 'static) {
        self.gate.hook = Some(Box::new(hook));
    }

    /// Admits only players whose URL has a ticket signed with `key` for this server. The hook runs afterwards.
    ///
    /// The ticket that a player came in with lets it return even after expiry, from the same client key.
    #[cfg(feature = "tickets")]
    pub fn require_tickets(&mut self, key: crate::session::TicketKey) {
        self.gate.tickets = Some(key);
    }

    /// Says what the wall clock read at `now`, for judging tickets and the age of a checkpoint. Call it in each frame, as a
    /// [`ServerHost`](crate::host) does. Until it is called, `now` is taken for Unix time.
    pub fn set_wall_clock(&mut self, now: Duration, time: SystemTime) {
        self.clock.set_wall(now, time);
    }

    /// Gives the answer that the hook put off, and says whether the player was still waiting for it.
    pub fn answer_login(&mut self, id: LoginId, answer: Answer) -> bool {
        let key = key_of(id.connection);
        let Some(peer) = self.peers.get_mut(key).filter(|peer| peer.is_open()) else {
            return false;
        };
        let Some(at) = peer.in_review.iter().position(|login| login.id == id) else { return false };
        let login = peer.in_review.remove(at);
        self.apply_answer(key, login, answer);
        true
    }

    pub(super) fn on_hello(&mut self, key: usize, network_version: u32) {
        let peer = &mut self.peers[key];
        if let Some(shutdown) = self.gate.admission.shutdown() {
            self.close(key, shutdown.ending.clone());
        } else if network_version != self.gate.network_version {
            let ending = control::version_mismatch(self.gate.network_version, network_version);
            let upgrade =
                ControlMessage::Upgrade { network_version: self.gate.network_version, features: 0 };
            control::close_with(self.now, &mut peer.connection, &ending, &upgrade);
            self.close(key, ending);
        } else if self.settings.envelope == Envelope::Sealed
            && peer.connection.path.peer_key().is_none()
        {
            let text = "the server takes only sealed connections, and the client is plain; \
                connect without --plain (Envelope=Plain)";
            self.close(key, Ending::new(EndReason::Refused, text));
        } else {
            peer.stage = PeerStage::AwaitingLogin;
            control::send(
                &mut peer.connection,
                ControlMessage::Challenge(format!("{:08X}", self.random.random::<u32>())),
            );
        }
    }

    /// A Login, or on a connection that has joined, a JoinSplit.
    pub(super) fn on_login(&mut self, key: usize, url: &str) {
        let peer = &mut self.peers[key];
        let id = LoginId { connection: peer.id, request: peer.logins };
        peer.logins += 1;
        let url = match if url.is_empty() { "?Name=Player" } else { url }.parse::<Url>() {
            Ok(url) => url,
            Err(error) => {
                // The error quotes the URL, so only its sender gets that.
                #[cfg(feature = "tracing")]
                self.events.log.on_refused(key, "", "the URL is malformed");
                return self.send_refusal(id, "", error.to_string());
            }
        };
        #[cfg(feature = "tracing")]
        self.events.log.on_login(key, &url);
        #[cfg(feature = "tracing")]
        let _span = self.events.log.span(key).entered();
        let name = url.player_name().unwrap_or(UNNAMED).to_owned();
        match self.identify(id, url, name.clone()) {
            Ok(login) => {
                let answer = self.gate.hook.as_mut().map_or(Answer::Admit, |hook| hook(&login));
                self.apply_answer(key, login, answer);
            }
            Err(text) => self.refuse(id, &name, text),
        }
    }

    fn identify(&self, id: LoginId, url: Url, name: String) -> Result<Login, String> {
        let peer = &self.peers[key_of(id.connection)];
        let (path, is_child) = (&peer.connection.path, peer.has_joined());
        if peer.players.len() + peer.in_review.len() >= limits::LOCAL_PLAYERS {
            return Err(format!("a connection has at most {} players", limits::LOCAL_PLAYERS));
        }
        let unique_id = path
            .peer_key()
            .map(|key| if is_child { format!("key:{key}/{name}") } else { format!("key:{key}") });
        let login = Login {
            id,
            url,
            name,
            unique_id,
            key: path.peer_key(),
            addr: SocketAddr::new(path.addr.ip().to_canonical(), path.addr.port()),
            is_child,
            is_spectator: false,
            audience: self.gate.server_key,
            refusal_if_new: None,
        };
        #[cfg(feature = "tickets")]
        let login = self.check_ticket(login)?;
        if login.name.chars().count() > limits::NAME_CHARS {
            return Err(format!("a player's name has at most {} characters", limits::NAME_CHARS));
        }
        Ok(login)
    }

    #[cfg(feature = "tickets")]
    fn check_ticket(&self, login: Login) -> Result<Login, String> {
        let Some(tickets) = &self.gate.tickets else { return Ok(login) };
        let token = login
            .url
            .option("Ticket")
            .ok_or("the server takes only players with a join ticket")?
            .to_owned();
        let verify =
            |audience, now| tickets.check(&token, audience, now).map_err(|it| it.to_string());
        // The hook may have given the player another unique id, so look for the ticket itself.
        let earlier = self.players.values().map(|player| &player.login).find(|it| {
            login.key.is_some() && it.key == login.key && it.url.option("Ticket") == Some(&token)
        });
        let audience = earlier.map_or(login.audience, |earlier| earlier.audience);
        let ticket = verify(audience, None)?;
        let refusal_if_new = match verify(login.audience, Some(self.clock.unix_time(self.now))) {
            Err(text) if earlier.is_none() => return Err(text),
            outcome => outcome.err(),
        };
        let unique_id = Some(format!("ticket:{}", ticket.unique_id));
        Ok(Login { name: ticket.name, unique_id, audience, refusal_if_new, ..login })
    }

    fn apply_answer(&mut self, key: usize, mut login: Login, answer: Answer) {
        match answer {
            Answer::Later => return self.peers[key].in_review.push(login),
            Answer::Refuse(text) => return self.refuse(login.id, &login.name, text),
            Answer::AdmitAs(id) => login.unique_id = Some(format!("game:{id}")),
            Answer::Spectate => login.is_spectator = true,
            Answer::Admit => {}
        }
        login.is_spectator |= self.theatre.is_some();
        let is_spectator = |player| self.watches.contains_key(player);
        if login.is_child
            && (login.is_spectator || self.peers[key].players.iter().any(is_spectator))
        {
            self.refuse(login.id, &login.name, "a spectator cannot share a connection".into());
        } else if login.is_child {
            self.join(key, login);
        } else if self.seat_for(key, &login).is_some() {
            let description = self.peers[key].is_other_build.then(|| self.build.description());
            let schema = match description.transpose() {
                Ok(description) => description.map(|it| Notice::Schema(it.into())),
                Err(text) => return self.refuse(login.id, &login.name, text),
            };
            let peer = &mut self.peers[key];
            peer.stage = PeerStage::Welcomed(Box::new(login));
            let welcome = ControlMessage::Welcome {
                map: self.world.map().into(),
                game_mode: String::new(),
                redirect: String::new(),
            };
            control::send(&mut peer.connection, welcome);
            schema.into_iter().for_each(|schema| control::send(&mut peer.connection, schema));
            self.announce_map(key);
        }
    }

    /// Refuses the login if there is none. It is asked again at Join, since a welcome reserves nothing.
    pub(super) fn seat_for(&mut self, key: usize, login: &Login) -> Option<Vacancy> {
        let (seats, which, setting) = match login.is_spectator {
            false => (self.settings.max_players, "seats", "MaxPlayers"),
            true => (self.settings.max_spectators, "spectators' places", "MaxSpectators"),
        };
        let seat = match (&self.gate.admission, &login.refusal_if_new) {
            (Admission::Shut(shutdown), _) => {
                self.close(key, shutdown.ending.clone());
                return None;
            }
            _ if self.returning_player(login).is_some() => Ok(Vacancy::Free),
            (_, Some(text)) => Err(text.clone()),
            (Admission::Draining { .. }, _) => {
                Err("the match is ending, and takes no new players".into())
            }
            (Admission::Open, None) => seats::vacancy(&self.players, login.is_spectator, seats)
                .ok_or_else(|| format!("server full: all {seats} {which} are taken ({setting})")),
        };
        seat.map_err(|text| self.refuse(login.id, &login.name, text)).ok()
    }

    /// Turns away a connection, or only the child player that it asked for.
    pub(super) fn refuse(&mut self, login: LoginId, name: &str, text: String) {
        #[cfg(feature = "tracing")]
        self.events.log.on_refused(key_of(login.connection), name, &text);
        self.send_refusal(login, name, text);
    }

    fn send_refusal(&mut self, login: LoginId, name: &str, text: String) {
        let key = key_of(login.connection);
        let (peer, ending) = (&mut self.peers[key], Ending::new(EndReason::Refused, text));
        if peer.has_joined() {
            let name = name.chars().take(limits::NAME_CHARS).collect();
            let (request, ending) = (login.request, ending.encode());
            let notice = Notice::Left { name, request, controller: None, ending };
            control::send(&mut peer.connection, notice);
        } else {
            self.close(key, ending);
        }
    }
}
