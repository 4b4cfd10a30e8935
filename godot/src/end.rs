//! A running session: a server or a client.

use std::rc::Rc;
use std::time::{Duration, Instant};

use bunchwire::Ending;
use godot::prelude::*;

use crate::client::GameClient;
use crate::error::{Result, error};
use crate::monitors::Totals;
use crate::server::GameServer;
use crate::stage::{ActorNode, PeerId, SERVER, Stage};

/// The longest that a game waits for its goodbyes, when it has no frames left to send them in.
const LAST_WAIT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub enum End {
    Server(Rc<GameServer>),
    Client(Rc<GameClient>),
}

/// Why a session has ended by itself.
pub struct Closure {
    pub reason: &'static str,
    pub detail: String,
}

impl From<Ending> for Closure {
    fn from(ending: Ending) -> Self {
        Self { reason: ending.reason.name(), detail: ending.detail }
    }
}

/// The two have the same methods.
macro_rules! either {
    ($end:expr, $it:ident => $run:expr) => {
        match $end {
            End::Server($it) => $run,
            End::Client($it) => $run,
        }
    };
}

impl End {
    pub fn stage(&self) -> &Stage {
        either!(self, it => it.stage())
    }

    /// With an actor for each node that the game has added so far.
    pub fn server(self) -> Result<Rc<GameServer>> {
        let Self::Server(server) = self else { return Err(error!("only the server can do that")) };
        server.stage().require_unlocked()?;
        server.follow_tree();
        Ok(server)
    }

    pub fn client(self) -> Result<Rc<GameClient>> {
        let Self::Client(client) = self else { return Err(error!("only a client can do that")) };
        client.stage().require_unlocked().map(|()| client)
    }

    /// As Godot's own multiplayer has it. A client has none until it has joined.
    pub fn unique_id(&self) -> PeerId {
        match self {
            Self::Server(_) => SERVER,
            Self::Client(client) => client.stage().roster().local().get().unwrap_or(0),
        }
    }

    /// Receives, and takes the steps, before the game's `_physics_process`.
    pub fn begin_frame(&self) -> Option<Closure> {
        either!(self, it => it.begin_frame())
    }

    /// Sends, after that.
    pub fn end_frame(&self) {
        either!(self, it => it.end_frame());
    }

    pub fn totals(&self) -> Totals {
        let mut totals = match self.stage().require_unlocked() {
            Ok(()) => either!(self, it => it.totals()),
            Err(_) => Totals::default(),
        };
        totals.actors = self.stage().nodes().len() as f64;
        totals
    }

    pub fn pawn(&self, player: PeerId) -> Result<Option<Gd<Node>>> {
        self.stage().require_unlocked()?;
        let pawn = match self {
            Self::Server(_) if player == 0 => None,
            Self::Server(server) => server.world().host().pawn(server.player(player)?),
            Self::Client(client) => {
                client.world().client().pawn().filter(|_| player == self.unique_id())
            }
        };
        Ok(pawn.and_then(|it| self.stage().nodes().get(it)?.root()))
    }

    /// The tick that others are drawn at. A listen server's player sees the newest.
    pub fn view(&self) -> Result<f64> {
        self.stage().require_unlocked()?;
        Ok(match self {
            Self::Server(server) => server.world().host().tick_number() as f64,
            Self::Client(client) => client.picture().play().timeline().view(),
        })
    }

    /// The node of the actor whose root this is.
    pub fn node_of(&self, root: &Gd<Node>) -> Result<Rc<ActorNode>> {
        self.stage().require_unlocked()?;
        if let Self::Server(server) = self {
            server.follow_tree();
        }
        self.stage().nodes().with_root(root.instance_id()).ok_or_else(|| {
            error!("{} is not the root of an actor under the session", root.get_name())
        })
    }

    /// `peer` is 0 for `rpc`, and otherwise that of `rpc_id`.
    pub fn call(&self, root: &Gd<Node>, name: &str, given: &VarArray, peer: PeerId) -> Result {
        let node = self.node_of(root)?;
        let method = node.class().method(name).ok_or_else(|| error!("it lacks @rpc"))?;
        let arguments = method.arguments(given, self.stage().nodes())?;
        if let Some(sender) = either!(self, it => it.call(&node, method, arguments, peer))? {
            self.stage().run_method(&node, name, given, sender);
        }
        Ok(())
    }

    /// Frees the nodes, and starts the goodbyes.
    pub fn close(&self) {
        self.stage().close();
        either!(self, it => it.disconnect());
    }

    /// One frame of the goodbyes. Says whether they are done.
    pub fn linger(&self) -> bool {
        either!(self, it => it.linger())
    }

    /// All of them, as when the game quits.
    pub fn finish(&self) {
        let start = Instant::now();
        while !self.linger() && start.elapsed() < LAST_WAIT {
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}
