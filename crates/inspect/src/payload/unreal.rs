//! Unreal's actor channels, as far as they can be read without the game's classes.
//!
//! ```text
//! message  [count u16 · required NetGUIDs] · [spawn] · blocks
//! spawn    NetGUID · [archetype · level · location · rotation · scale · velocity] · the class's own data
//! block    has properties u1 · is the actor u1 · [sub-object] · length packed · payload
//! ```

use bunchwire::internals::wire::{BitReader, Export, Malformed, Result, Side};
use serde_json::Value;

use super::paths::Paths;
use super::{Message, Part};
use crate::ledger::Ledger;
use crate::{Detail, EventKind, Subject};

/// What a class may add to its spawn, with no length: nothing, or what a player controller does.
const CLASS_DATA_BITS: [usize; 2] = [0, 72];
const VECTOR_SCALE: f64 = 10.0;
/// Sub-objects of one actor that are counted each for itself.
const NAMED_BLOCKS: usize = 256;

const NOT_UNDERSTOOD: &str = "they do not fit Unreal 5.7's spawn header and content blocks: \
    another release, Iris, or a Bunchwire game that needs --schema";

#[derive(Default)]
struct Spawn {
    actor: u64,
    /// The archetype and the level, unless the actor is placed in a level.
    origin: Option<(u64, u64)>,
    transform: Vec<(&'static str, [f64; 3])>,
    bits: usize,
}

struct Block {
    /// `None` is the actor itself.
    object: Option<u64>,
    has_properties: bool,
    bits: usize,
}

/// As much of a message as has been read.
#[derive(Default)]
struct Contents {
    spawn: Option<Spawn>,
    blocks: Vec<Block>,
}

/// Whether a message on a channel of unknown kind is an actor's.
pub(super) fn fits(message: &Message<'_>) -> bool {
    Contents::default().read(message).is_ok()
}

pub(super) fn read(message: &Message<'_>, paths: &Paths, ledger: &mut Ledger<'_>) {
    let (place, mut contents) = (message.place, Contents::default());
    let outcome = contents.read(message);
    let mut rest = message.payload.len();
    if let Some(spawn) = &contents.spawn {
        spawn.bind(message.life, paths, ledger);
        ledger.spend(place, Part::Spawn, spawn.bits);
        rest -= spawn.bits;
    }
    for block in &contents.blocks {
        let has_room = ledger.life(message.life).parts.len() < NAMED_BLOCKS;
        ledger.spend(place, Part::Block(block.object.filter(|_| has_room)), block.bits);
        rest -= block.bits;
    }
    match outcome {
        Ok(()) => ledger.spend(place, Part::Framing, rest),
        Err(malformed) => {
            ledger.spend(place, Part::NotUnderstood, rest);
            ledger.problem(Subject::Message, NOT_UNDERSTOOD, malformed.0);
        }
    }
    let kind = match &contents.spawn {
        Some(_) => EventKind::Spawn,
        None if outcome.is_err() => return message.tell_bytes(ledger),
        None if contents.blocks.iter().any(|block| block.has_properties) => EventKind::Update,
        None => EventKind::Call,
    };
    ledger.tell(place, kind, message.payload.len(), &|| contents.describe(paths));
}

pub(super) fn name_of_block(object: Option<u64>, paths: &Paths) -> String {
    object.map_or("(itself)".into(), |guid| paths.label(guid))
}

impl Contents {
    fn read(&mut self, message: &Message<'_>) -> Result<()> {
        let (mut bits, from) = (message.payload, message.place.from);
        if message.header.required_guids {
            (0..bits.read(16)?).try_for_each(|_| bits.read_packed().map(drop))?;
        }
        if !message.is_first || from == Side::Client {
            self.blocks = read_blocks(bits, from)?;
            return Ok(());
        }
        let start = bits.len();
        let spawn = self.spawn.insert(Spawn::read_identity(&mut bits)?);
        spawn.bits = start - bits.len();
        if spawn.origin.is_some() {
            spawn.transform = read_transform(&mut bits)?;
        }
        let mut outcome = Ok(());
        for class_data in CLASS_DATA_BITS.into_iter().filter(|&skip| skip <= bits.len()) {
            let rest = bits.slice(class_data, bits.len());
            match read_blocks(rest, from) {
                Ok(blocks) => {
                    (self.blocks, spawn.bits) = (blocks, start - rest.len());
                    return Ok(());
                }
                Err(malformed) => outcome = outcome.and(Err(malformed)),
            }
        }
        outcome
    }

    fn describe(&self, paths: &Paths) -> Detail {
        let mut detail = Detail::default();
        if let Some(spawn) = &self.spawn {
            detail = Detail::new(format!("{} {}", spawn.class(paths), spawn.actor));
            if let Some(name) = paths.name(spawn.actor) {
                detail = detail.with("name", name);
            }
            for &(name, vector) in &spawn.transform {
                detail = detail.with(name, vector);
            }
        }
        for block in &self.blocks {
            let name = format!("{}.bits", name_of_block(block.object, paths));
            let earlier = detail.values.get(&name).and_then(Value::as_u64).unwrap_or(0);
            detail = detail.with(name, earlier + block.bits as u64);
        }
        detail
    }
}

impl Spawn {
    fn read_identity(bits: &mut BitReader<'_>) -> Result<Self> {
        let mut spawn = Self { actor: read_object(bits)?, ..Self::default() };
        if spawn.actor.is_multiple_of(2) {
            spawn.origin = Some((read_object(bits)?, Export::read_reference(bits)?));
        }
        Ok(spawn)
    }

    /// An archetype is usually its class's default object. A level actor's class is not sent.
    fn class(&self, paths: &Paths) -> String {
        let Some((archetype, _)) = self.origin else { return "(level actor)".into() };
        paths.label(archetype).trim_start_matches("Default__").into()
    }

    fn bind(&self, life: usize, paths: &Paths, ledger: &mut Ledger<'_>) {
        let class = ledger.keep(&self.class(paths));
        let name = paths.name(self.actor).map(|name| ledger.keep(name));
        ledger.report.spawns += 1;
        let life = ledger.life(life);
        (life.actor, life.class, life.name) = (Some(self.actor), Some(class), name);
    }
}

fn read_object(bits: &mut BitReader<'_>) -> Result<u64> {
    Some(Export::read_reference(bits)?).filter(|&guid| guid != 0).ok_or(Malformed("a null NetGUID"))
}

fn read_transform(bits: &mut BitReader<'_>) -> Result<Vec<(&'static str, [f64; 3])>> {
    let mut transform = Vec::new();
    for name in ["location", "rotation", "scale", "velocity"] {
        if bits.read_bit()? {
            let read = if name == "rotation" { read_rotation } else { read_vector };
            transform.push((name, read(bits)?));
        }
    }
    Ok(transform)
}

fn three(mut read: impl FnMut() -> Result<f64>) -> Result<[f64; 3]> {
    Ok([read()?, read()?, read()?])
}

/// Pitch, yaw and roll in degrees, to the hundredth.
fn read_rotation(bits: &mut BitReader<'_>) -> Result<[f64; 3]> {
    three(|| {
        let share = if bits.read_bit()? { bits.read(16)? as f64 / 65536.0 } else { 0.0 };
        Ok((share * 36000.0).round() / 100.0)
    })
}

fn read_vector(bits: &mut BitReader<'_>) -> Result<[f64; 3]> {
    let is_quantised = bits.read_bit()?;
    let (width, flag) =
        if is_quantised { (bits.read(6)? as u32, bits.read_bit()?) } else { (0, true) };
    three(|| match (width, flag) {
        (0, true) => Ok(f64::from_bits(bits.read(64)?)),
        (0, false) => Ok(f32::from_bits(bits.read(32)? as u32).into()),
        (_, is_scaled) => {
            let number = (bits.read(width)? << (64 - width)) as i64 >> (64 - width);
            Ok(number as f64 / if is_scaled { VECTOR_SCALE } else { 1.0 })
        }
    })
}

fn read_blocks(mut bits: BitReader<'_>, from: Side) -> Result<Vec<Block>> {
    let mut blocks = Vec::new();
    while !bits.is_empty() {
        let (has_properties, is_actor) = (bits.read_bit()?, bits.read_bit()?);
        let object = if is_actor { None } else { Some(read_object(&mut bits)?) };
        let has_payload = is_actor || from == Side::Client || read_sub_object(&mut bits)?;
        let length = if has_payload { bits.read_packed()? } else { 0 };
        let payload = bits.take(length.try_into().unwrap_or(usize::MAX))?;
        blocks.push(Block { object, has_properties, bits: payload.len() });
    }
    Ok(blocks)
}

/// Reads what the server says of a sub-object, and returns whether it lives on.
fn read_sub_object(bits: &mut BitReader<'_>) -> Result<bool> {
    let is_stably_named = bits.read_bit()?;
    if is_stably_named {
        return Ok(true);
    }
    let is_destroyed = bits.read_bit()?;
    if is_destroyed {
        return bits.read(8).map(|_| false);
    }
    let _class = Export::read_reference(bits)?;
    let is_actor_the_outer = bits.read_bit()?;
    if !is_actor_the_outer {
        Export::read_reference(bits)?;
    }
    Ok(true)
}
