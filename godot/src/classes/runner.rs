//! Running a session's end in the physics frames, from its start to its last goodbye.

use std::cell::RefCell;
use std::rc::Rc;

use godot::global::Error as Status;
use godot::prelude::*;

use super::BunchwireActor;
use super::multiplayer::Installed;
use super::threads::require_main_thread;
use crate::end::{Closure, End};
use crate::error::{Result, error, or_report, status};
use crate::monitors::Monitors;
use crate::server::GameServer;
use crate::stage::is_doomed;

#[derive(Default)]
pub struct Runner {
    running: RefCell<Option<Running>>,
    /// Those that the game has left, while their goodbyes last.
    closing: RefCell<Vec<End>>,
}

struct Running {
    end: End,
    _api: Installed,
    _monitors: Option<Monitors>,
}

impl Runner {
    /// For a caller to which it is no mistake that the session is not running.
    pub fn running(&self) -> Option<End> {
        or_report(require_main_thread())?;
        self.running.borrow().as_ref().map(|it| it.end.clone())
    }

    pub fn end(&self) -> Result<End> {
        require_main_thread()?;
        self.running()
            .ok_or_else(|| error!("the session is not running: call serve, host or join first"))
    }

    /// For a method of GDScript's that gives a value.
    pub fn ask_server<T: Default>(&self, ask: impl FnOnce(&GameServer) -> Result<T>) -> T {
        or_report(self.end().and_then(End::server).and_then(|it| ask(&it))).unwrap_or_default()
    }

    /// For one that gives its outcome.
    pub fn on_server(&self, run: impl FnOnce(&GameServer) -> Result) -> Status {
        status(|| run(&*self.end()?.server()?))
    }

    pub fn start(&self, session: &Gd<Node>, launch: impl FnOnce() -> Result<End>) -> Result {
        if !session.is_inside_tree() || !session.is_node_ready() {
            return Err(error!("the session is not ready: start it in or after its own _ready"));
        }
        self.stop()?;
        // A server that is still saying goodbye has the port and the checkpoint.
        self.closing
            .borrow_mut()
            .extract_if(.., |it| matches!(it, End::Server(_)))
            .for_each(|it| it.finish());
        check_is_empty(session)?;
        let end = launch()?;

        let shown = end.clone();
        let monitors = Monitors::show(move || shown.totals());
        let api = Installed::new(session, end.clone());
        self.running.replace(Some(Running { end: end.clone(), _api: api, _monitors: monitors }));
        if let End::Server(server) = end {
            server.load_world();
        }
        Ok(())
    }

    pub fn stop(&self) -> Result {
        let Some(end) = self.running() else { return Ok(()) };
        end.stage().require_unlocked()?;
        let running = self.running.take();
        end.close();
        drop(running);
        self.closing.borrow_mut().push(end);
        Ok(())
    }

    /// There will be no more frames.
    pub fn finish(&self) -> Result {
        self.stop()?;
        self.closing.take().iter().for_each(End::finish);
        Ok(())
    }

    /// For the tree's `physics_frame`, which comes before any node's `_physics_process`, and while paused too.
    pub fn on_physics_frame(self: Rc<Self>) {
        self.closing.borrow_mut().retain(|it| !it.linger());
        // No end is held across these, so that a server can be started again on its port.
        let ended = self.running().and_then(|it| it.begin_frame().zip(it.stage().session()));
        if let Some((Closure { reason, detail }, mut session)) = ended {
            _ = self.stop();
            session.emit_signal("closed", vslice![reason, detail]);
        } else if self.running().is_some() {
            // Deferred calls come once every node has had its turn.
            let send = move |_: &[&Variant]| self.running().iter().for_each(End::end_frame);
            Callable::from_fn("end_frame", send).call_deferred(&[]);
        }
    }
}

/// Such a node would be there twice on a client: its own, and the server's.
pub fn check_is_empty(session: &Gd<Node>) -> Result {
    let mut roots = BunchwireActor::all_under(session).into_iter().filter_map(|it| it.get_parent());
    match roots.find(|it| !is_doomed(it)) {
        Some(root) => Err(error!(
            "{} is under the session before that starts: put it in a map, or add it later",
            root.get_name()
        )),
        None => Ok(()),
    }
}
