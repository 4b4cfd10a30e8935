//! Each genre of workload, written as a game on Bunchwire would be.

mod shooter;
mod units;

use anyhow::Result;
use bunchwire::{Actor, Client, Handle, Server, Setup};

pub(crate) use self::shooter::Shooter;
pub use self::units::Unit;
pub(crate) use self::units::Units;
use crate::Workload;

/// Both ends of a game. It stands still except in the tick after [`Game::advance`].
pub(crate) trait Game: Sized {
    fn setup() -> Result<Setup>;

    /// Spawns the world.
    fn start(workload: Workload, server: &mut Server) -> Result<Self>;

    /// Runs the model for a tick, which is not timed.
    fn advance(&mut self);

    /// The server's part of a tick, between dispatch and flush.
    fn serve(&mut self, server: &mut Server);

    /// A client's part, after its events.
    fn play(&mut self, _number: usize, _client: &mut Client) {}

    /// Whether all that was set in motion has run its course.
    fn is_at_rest(&self) -> bool {
        true
    }

    /// Whether every client has the server's quantised values of all that it may see, and nothing else.
    fn is_converged(&self, server: &Server, clients: &[Client]) -> bool;
}

/// The actors of one class, with their positions.
struct Census<T>(Vec<(Handle<T>, [f32; 3])>);

impl<T: Actor> Census<T> {
    fn new(server: &Server) -> Self {
        Self(server.iter::<T>().filter_map(|(it, _)| Some((it, server.position(it)?))).collect())
    }

    /// Those within `reach` of a client's pawn, or else of the centre.
    fn near(
        &self,
        server: &Server,
        client: &Client,
        reach: f32,
    ) -> impl Iterator<Item = Handle<T>> {
        let eye = client.pawn().and_then(|pawn| server.position(pawn)).unwrap_or_default();
        self.0.iter().filter_map(move |&(actor, place)| {
            let [x, y, z] = [0, 1, 2].map(|axis| place[axis] - eye[axis]);
            (x * x + y * y + z * z <= reach * reach).then_some(actor)
        })
    }

    /// Whether a client has just those, with all their values.
    fn is_matched(&self, server: &Server, client: &Client, reach: f32) -> bool {
        let near = Vec::from_iter(self.near(server, client, reach));
        client.iter::<T>().count() == near.len()
            && near.iter().all(|&actor| client.properties(actor) == server.properties(actor))
    }
}
