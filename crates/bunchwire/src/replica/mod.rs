//! The client's side. Everything is decoded into a private copy, from which the game's values are
//! then written, so nothing that the game does to those can disturb decoding.

mod calls;
mod columns;
mod copies;
mod copy;
mod event;
#[cfg(feature = "testkit")]
mod invariants;
mod presence;
mod publish;
mod read;
mod receive;
mod references;
mod translator;
mod writes;

use std::collections::VecDeque;

pub use event::{Change, ClientEvent, DespawnReason};
pub use read::Role;

use self::calls::CallAccounts;
use self::columns::Columns;
use self::copies::Copies;
use self::event::Queued;
use self::receive::ChannelBindings;
use self::references::References;
use self::translator::Translator;
use self::writes::Writes;
use crate::codec::Decoder;
use crate::schema::{Epoch, LevelGuids, Schema, SchemaError};

/// A client's copy of the part of the world that it may see. A [`Client`](crate::Client) dereferences to it.
///
/// An actor that has despawned can still be read, so that the events before and about its end can be
/// handled, until `poll_event` returns `None`.
///
/// ```
/// # use bunchwire::*;
/// # use bunchwire::testkit::Testbed;
/// # #[derive(Actor, Default)]
/// # struct Door { open: bool }
/// # let mut bed = Testbed::new(Setup::new(Schema::builder().actor::<Door>().build()?), 0)?;
/// # let ann = bed.join("Ann");
/// bed.server.spawn(Door { open: true })?;
/// bed.settle();
///
/// let replica: &Replica = &bed[ann];
/// let (door, value) = replica.iter::<Door>().next().unwrap();
/// assert!(value.open && replica.role(door) == Some(Role::Simulated));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Replica {
    decoder: Decoder,
    /// While it is connected to a server of another build.
    translator: Option<Box<Translator>>,
    copies: Copies,
    columns: Columns,
    references: References,
    bindings: ChannelBindings,
    calls: CallAccounts,
    writes: Writes,
    /// All of a client's events, the session's included, so that they keep their order.
    events: VecDeque<Queued>,
    /// That of the server that it is, or last was, connected to.
    pub(crate) epoch: Epoch,
    level_guids: LevelGuids,
    newest_tick: u64,
    spawns: u32,
    pub(crate) is_traced: bool,
}

impl Replica {
    pub(crate) fn new(schema: Schema) -> Self {
        Self {
            columns: Columns::new(&schema),
            decoder: Decoder::new(schema),
            translator: None,
            copies: Copies::default(),
            references: References::default(),
            bindings: ChannelBindings::default(),
            calls: CallAccounts::default(),
            writes: Writes::default(),
            events: VecDeque::new(),
            epoch: Epoch::ANY,
            level_guids: LevelGuids::default(),
            newest_tick: 0,
            spawns: 0,
            is_traced: false,
        }
    }

    /// The classes and levels.
    pub fn schema(&self) -> &Schema {
        self.decoder.schema()
    }

    /// The schema of the server that it is connected to. That is its own, unless the server is of another
    /// build with the same `NetworkVersion`.
    pub fn server_schema(&self) -> &Schema {
        self.translator.as_ref().map_or(self.schema(), |it| it.server_schema())
    }

    /// Decodes by this schema until the connection ends.
    pub(crate) fn translate_from(&mut self, schema: Schema) -> Result<(), SchemaError> {
        // Only a hostile server has spawned anything yet, and such a copy would have no original.
        self.clear();
        self.translator = Some(Box::new(Translator::new(schema, self.schema().clone())?));
        Ok(())
    }

    /// The server's [tick](crate::World::tick_number) of the newest packet that had any news, or 0 before
    /// the first. Keep-alives do not move it.
    pub fn newest_tick(&self) -> u64 {
        self.newest_tick
    }

    pub(crate) fn emit(&mut self, event: ClientEvent) {
        self.events.push_back(Queued::Other(Box::new(event)));
    }

    #[inline]
    pub(crate) fn queued_events(&self) -> usize {
        self.events.len()
    }

    #[inline]
    pub(crate) fn poll_event(&mut self) -> Option<ClientEvent> {
        while let Some(queued) = self.events.pop_front() {
            return Some(match queued {
                Queued::Changed { actor, life } => {
                    let copy = self.copies.readable_mut(actor).filter(|copy| copy.life == life);
                    let change =
                        copy.and_then(|copy| copy.report(self.columns.type_of(copy.class())));
                    let Some(change) = change else { continue };
                    ClientEvent::Changed(change)
                }
                Queued::Spawned(actor) => ClientEvent::Spawned(actor),
                Queued::Despawned(actor, reason) => ClientEvent::Despawned { actor, reason },
                Queued::Rpc(mut call) => {
                    call.resolve(|actor| self.copies.is_shown(actor.guid()));
                    ClientEvent::Rpc(call)
                }
                Queued::Other(event) => *event,
            });
        }
        // A ring that went on from here would go through all the memory that it ever had.
        self.events.clear();
        self.copies.drain_despawned().for_each(|copy| self.columns.remove(&copy));
        None
    }

    /// Private copies, and entries of the tables about them.
    pub(crate) fn table_entries(&self) -> usize {
        self.copies.table_entries() + self.references.len() + self.writes.len()
    }
}
