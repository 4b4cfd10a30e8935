//! Bunchwire's actor channels and state bunches. The library's [`Observer`] knows their format.

use std::rc::Rc;

use bunchwire::Call;
use bunchwire::internals::wire::{Malformed, Result};
use bunchwire::internals::{
    Observation, ObservedActor, ObservedConnection, ObservedState, Observer, footprint_of,
    read_description,
};
use rustc_hash::FxHashMap;

use super::paths::Paths;
use super::{Message, Part};
use crate::ledger::{Ledger, Place};
use crate::{Detail, EventKind, Subject};

/// Where the state channel is, unless a game's own kind has that index.
const USUAL_STATE_CHANNEL: u32 = 2;

const NO_SCHEMA: &str = "they are Bunchwire's, and need the game's --schema to be read";
const OTHER_SCHEMA: &str =
    "a server has another schema than the one given, which is not used for it";
const NO_SPAWN: &str = "they are about an actor whose spawn is not in the capture before them";
const NOT_UNDERSTOOD: &str = "they do not fit the schema";

/// The actor that a channel carries, or carried last.
struct Occupant {
    life: usize,
    actor: Option<ObservedActor>,
    /// The tick of its spawn. A late state bunch from before that is about the channel's last actor.
    born: u64,
}

impl Occupant {
    fn footprint(&self) -> usize {
        size_of::<Self>() + self.actor.as_ref().map_or(0, ObservedActor::bytes)
    }
}

pub(super) struct Native {
    observer: Rc<Observer>,
    pub state_channel: u32,
    connection: ObservedConnection,
    channels: FxHashMap<u32, Occupant>,
    /// The NetGUID of each sub-object's class.
    sub_objects: FxHashMap<u64, u64>,
}

impl Native {
    pub fn new(observer: Rc<Observer>, version: u8) -> Self {
        Self {
            observer,
            state_channel: USUAL_STATE_CHANNEL,
            connection: ObservedConnection { version, newest_tick: 0 },
            channels: FxHashMap::default(),
            sub_objects: FxHashMap::default(),
        }
    }

    /// The server has described its schema to a client of another build, whose capture this may be.
    pub fn on_description(&mut self, packed: &str, ledger: &mut Ledger<'_>) {
        if let Some(schema) = read_description(packed)
            && self.observer.schema().is_none_or(|known| known.hash() != schema.hash())
            && self.channels.is_empty()
        {
            ledger.charge(footprint_of(&schema));
            self.observer = Rc::new(Observer::new(schema));
        }
    }

    pub fn on_map(
        &mut self,
        version: u8,
        state_channel: u32,
        schema_hash: u32,
        ledger: &mut Ledger<'_>,
    ) {
        (self.connection.version, self.state_channel) = (version, state_channel);
        if self.observer.schema().is_some_and(|schema| schema.hash() != schema_hash) {
            ledger.problem(Subject::Capture, OTHER_SCHEMA, "");
            self.observer = Rc::default();
        }
    }

    fn why_opaque(&self) -> &'static str {
        if self.observer.schema().is_some() { NO_SPAWN } else { NO_SCHEMA }
    }

    pub fn read(&mut self, message: &Message<'_>, paths: &Paths, ledger: &mut Ledger<'_>) {
        let (place, bits, why_opaque) = (message.place, message.payload, self.why_opaque());
        let vacant = Occupant { life: message.life, actor: None, born: 0 };
        let old = self.channels.remove(&message.header.channel);
        let before = old.as_ref().map_or(0, Occupant::footprint);
        let mut occupant = old.filter(|old| old.life == message.life).unwrap_or(vacant);
        let class_of = |id: bunchwire::ActorId| self.sub_objects.get(&id.guid()).copied();
        let (actor, connection) = (&mut occupant.actor, self.connection);
        let outcome =
            self.observer.read_message(actor, &message.header, bits, connection, class_of);
        match (outcome, &occupant.actor) {
            (Ok(Observation::Removal(actor)), _) => {
                ledger.life(message.life).actor = Some(actor.guid());
                ledger.spend(place, Part::Framing, bits.len());
                ledger.tell(place, EventKind::Message, bits.len(), &|| {
                    Detail::new(format!("remove any copy of {actor}"))
                });
            }
            (Ok(Observation::Close(heard)), _) => {
                ledger.spend(place, Part::Framing, bits.len());
                ledger.tell(place, EventKind::Message, bits.len(), &|| {
                    Detail::new("reliable calls heard").with("count", heard)
                });
            }
            (Ok(Observation::Call(call)), Some(actor)) => {
                self.tell_call(place, actor, &call, bits.len(), ledger);
            }
            (Ok(Observation::Opaque), _) | (Ok(_), None) => {
                give_up(message, why_opaque, "", ledger)
            }
            (Ok(observation), Some(actor)) => {
                if matches!(observation, Observation::Spawn) {
                    occupant.born = actor.tick();
                    self.bind(message.life, actor, paths, ledger);
                }
                tell_values(&self.observer, place, actor, &observation, bits.len(), ledger);
            }
            (Err(malformed), _) => give_up(message, NOT_UNDERSTOOD, malformed.0, ledger),
        }
        ledger.recharge(before, occupant.footprint());
        self.channels.insert(message.header.channel, occupant);
    }

    fn bind(&mut self, life: usize, actor: &ObservedActor, paths: &Paths, ledger: &mut Ledger<'_>) {
        let class = match self.observer.class(actor.class_guid()) {
            Some(class) => ledger.keep(&class.name),
            None => ledger.keep(&paths.label(actor.class_guid())),
        };
        ledger.report.spawns += 1;
        let life = ledger.life(life);
        (life.actor, life.class) = (Some(actor.id().guid()), Some(class));
        if actor.parent().is_some() {
            self.sub_objects.insert(actor.id().guid(), actor.class_guid());
            ledger.charge(2 * size_of::<(u64, u64)>());
        }
    }

    fn tell_call(
        &self,
        place: Place,
        actor: &ObservedActor,
        call: &Call,
        bits: usize,
        ledger: &mut Ledger<'_>,
    ) {
        let sub_object = self.sub_objects.get(&call.actor().guid());
        let (class_guid, function) = (*sub_object.unwrap_or(&actor.class_guid()), call.rpc());
        ledger.spend(place, Part::Call { class_guid, function: call.rpc_index() }, bits);
        ledger.tell(place, EventKind::Call, bits, &|| {
            let on = sub_object.map(|_| format!(" on {}", call.actor())).unwrap_or_default();
            let names = function.args.fields().iter().map(|field| field.name.clone());
            Detail {
                name: Some(function.name.clone()),
                text: function.name.clone() + &on,
                values: names.zip(call.args()).collect(),
            }
        });
    }

    pub fn read_state(
        &mut self,
        message: &Message<'_>,
        ledger: &mut Ledger<'_>,
        on_entry: impl FnMut(usize),
    ) {
        let mut unread = message.payload.len();
        match self.read_entries(message, &mut unread, ledger, on_entry) {
            Ok(()) if unread == 0 => {}
            Ok(()) => ledger.problem(Subject::Message, self.why_opaque(), ""),
            Err(Malformed(detail)) => ledger.problem(Subject::Message, NOT_UNDERSTOOD, detail),
        }
        ledger.report.bits.unread += unread as u64;
        let (time, life) = (ledger.time, ledger.life(message.life));
        life.last_seen = life.last_seen.max(time);
    }

    /// Entries have no lengths, so the first whose class is unknown hides those behind it.
    fn read_entries(
        &mut self,
        message: &Message<'_>,
        unread: &mut usize,
        ledger: &mut Ledger<'_>,
        mut on_entry: impl FnMut(usize),
    ) -> Result<()> {
        let mut state = ObservedState::read(self.connection.version, message.payload)?;
        self.connection.newest_tick = self.connection.newest_tick.max(state.tick);
        ledger.report.bits.bunch_headers += (*unread - state.unread()) as u64;
        *unread = state.unread();
        while let Some(index) = state.next_channel()?
            && let Some(Occupant { life, actor: Some(actor), born }) = self.channels.get_mut(&index)
            && state.tick >= *born
            && self.observer.schema().is_some()
        {
            let observation = self.observer.read_entry(actor, &mut state)?;
            let bits = std::mem::replace(unread, state.unread()) - state.unread();
            tell_values(&self.observer, message.place.on(*life), actor, &observation, bits, ledger);
            on_entry(*life);
        }
        Ok(())
    }

    pub fn name_of(&self, part: Part, class: &str) -> Option<String> {
        let schema = self.observer.schema()?;
        match part {
            Part::Property(index) => Some(
                schema.classes()[schema.class_named(class)?].properties.get(index)?.name.clone(),
            ),
            Part::Call { class_guid, function } => {
                let target = self.observer.class(class_guid)?;
                let owner =
                    if target.name == class { "".into() } else { format!("{}.", target.name) };
                Some(format!("{owner}{}()", target.rpcs.get(function)?.name))
            }
            _ => None,
        }
    }
}

/// Tells of a spawn or update of `bits`, and attributes them.
fn tell_values(
    observer: &Observer,
    place: Place,
    actor: &ObservedActor,
    observation: &Observation,
    bits: usize,
    ledger: &mut Ledger<'_>,
) {
    let (mut rest, is_spawn) = (bits, matches!(observation, Observation::Spawn));
    for &(property, bits) in actor.carried() {
        ledger.spend(place, Part::Property(property), bits);
        rest -= bits;
    }
    ledger.spend(place, if is_spawn { Part::Spawn } else { Part::Framing }, rest);
    let kind = if is_spawn { EventKind::Spawn } else { EventKind::Update };
    let class_name =
        place.life.filter(|_| is_spawn).and_then(|life| ledger.life(life).class.clone());
    ledger.tell(place, kind, bits, &|| {
        if matches!(observation, Observation::StaleUpdate) {
            return Detail::new("overtaken by a newer one");
        }
        let of = actor.parent().map(|parent| format!(" of {parent}")).unwrap_or_default();
        let text = class_name.as_ref().map(|class| format!("{class} {}{of}", actor.id()));
        let value = |&(index, _): &(usize, usize)| {
            let property = observer.class(actor.class_guid())?.properties.get(index)?;
            Some((property.name.clone(), observer.value(actor, index)?.to_json()))
        };
        Detail {
            name: None,
            text: text.unwrap_or_default(),
            values: actor.carried().iter().filter_map(value).collect(),
        }
    });
}

fn give_up(
    message: &Message<'_>,
    cause: &'static str,
    detail: &'static str,
    ledger: &mut Ledger<'_>,
) {
    ledger.problem(Subject::Message, cause, detail);
    ledger.spend(message.place, Part::NotUnderstood, message.payload.len());
    message.tell_bytes(ledger);
}
