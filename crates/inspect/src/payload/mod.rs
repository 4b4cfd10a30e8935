//! What channels carry: control messages, exports, and the actors of Unreal or of Bunchwire.

mod control;
mod native;
mod paths;
mod unreal;

use std::rc::Rc;

use bunchwire::internals::Observer;
use bunchwire::internals::wire::{BitReader, BunchHeader, WireLayout};

use self::native::Native;
use self::paths::Paths;
use crate::ledger::{Ledger, Place};
use crate::{Detail, EventKind, ExportedPath};

/// What some bits of an actor's payload are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// Which actor it is, of what class, and where.
    Spawn,
    /// Tags, flags, lengths and channel gaps.
    Framing,
    NotUnderstood,
    Property(usize),
    Call {
        class_guid: u64,
        function: usize,
    },
    /// One of Unreal's content blocks, of the actor itself or of the sub-object with this NetGUID.
    Block(Option<u64>),
}

/// A whole message, in its channel's order and without its exports.
pub(crate) struct Message<'a> {
    pub place: Place,
    pub life: usize,
    pub layout: WireLayout,
    pub header: BunchHeader,
    pub payload: BitReader<'a>,
    /// The opener has sent none before on this life of the channel.
    pub is_first: bool,
}

/// What one connection has shown of its game.
pub(crate) struct Reader {
    paths: Paths,
    /// Until a connection proves to be Bunchwire's, it is read as Unreal's.
    native: Option<Native>,
}

impl Reader {
    pub fn new(observer: Option<Rc<Observer>>, version: u8) -> Self {
        Self { paths: Paths::default(), native: observer.map(|it| Native::new(it, version)) }
    }

    pub fn is_bunchwire(&self) -> bool {
        self.native.is_some()
    }

    /// Takes the exports off the start of a bunch. They count on arrival, whatever its order.
    pub fn read_exports(
        &mut self,
        place: Place,
        header: BunchHeader,
        payload: &mut BitReader<'_>,
        ledger: &mut Ledger<'_>,
    ) {
        let before = payload.len();
        let outcome = self.paths.read(place, payload, ledger);
        if outcome.is_none() || header.fragment.is_some_and(|fragment| !fragment.last) {
            *payload = BitReader::default();
        }
        ledger.report.bits.exports += (before - payload.len()) as u64;
    }

    /// Reads a message. A state bunch tells `on_entry` the life of each channel that it updates.
    pub fn read(
        &mut self,
        message: &Message<'_>,
        ledger: &mut Ledger<'_>,
        on_entry: impl FnMut(usize),
    ) {
        if ledger.is_full() {
            // One datagram can hold thousands of spawns.
            ledger.report.bits.unread += message.payload.len() as u64;
            return;
        }
        let (index, kind) = (message.header.channel, &mut ledger.life(message.life).kind);
        let is_state = self.native.as_ref().is_some_and(|native| native.state_channel == index);
        if kind.is_none() && (index == 0 || is_state) {
            *kind = Some(if is_state { "State" } else { "Control" }.into());
        }
        match (kind.as_deref(), &mut self.native) {
            _ if message.payload.is_empty() => {}
            (Some("Control"), _) => control::read(message, &mut self.native, ledger),
            (Some("State"), Some(native)) => native.read_state(message, ledger, on_entry),
            (Some("Actor"), Some(native)) => native.read(message, &self.paths, ledger),
            (Some("Actor"), None) => unreal::read(message, &self.paths, ledger),
            (None, None) if unreal::fits(message) => {
                *kind = Some("Actor".into());
                unreal::read(message, &self.paths, ledger);
            }
            _ => {
                ledger.report.bits.other_channels += message.payload.len() as u64;
                message.tell_bytes(ledger);
            }
        }
    }

    /// The name of a part of an actor of `class`.
    pub fn name_of(&self, part: Part, class: &str) -> String {
        match part {
            Part::Spawn => "(spawn)".into(),
            Part::Framing => "(framing)".into(),
            Part::NotUnderstood => "(not understood)".into(),
            Part::Block(object) => unreal::name_of_block(object, &self.paths),
            Part::Property(_) | Part::Call { .. } => {
                self.native.as_ref().and_then(|it| it.name_of(part, class)).unwrap_or_default()
            }
        }
    }

    pub fn exports(&self) -> Vec<ExportedPath> {
        self.paths.all()
    }
}

impl Message<'_> {
    /// Tells of a message by its first bytes.
    fn tell_bytes(&self, ledger: &mut Ledger<'_>) {
        const SHOWN_BITS: usize = 8 * 32;
        ledger.tell(self.place, EventKind::Message, self.payload.len(), &|| {
            let bytes = self.payload.slice(0, SHOWN_BITS).to_vec();
            let hex = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
            Detail::new(hex + if self.payload.len() > SHOWN_BITS { "..." } else { "" })
        });
    }
}
