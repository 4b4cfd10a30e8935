//! Classes as C structs.

use std::ffi::c_char;

use serde_json::json;

use super::pointers::{optional_text, text};
use super::structs::{Extensible, extensible, read_structs};
use super::unknown_constant;
use crate::bw_status::*;
use crate::describe::{self, ClassEntry, Entry};
use crate::error::Result;

/// In a property's `flags`: the client that owns the actor writes it. It must be of a fixed size.
pub const BW_FIELD_OWNER_WRITES: u64 = 1;

/// A property, or an argument of an RPC. Names of types and conditions are those of the schema file,
/// and a field that is left at zero has the file's default. Structs, enums and maps need the file.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct bw_field_desc {
    /// Set this to `sizeof(bw_field_desc)`.
    pub size: usize,
    /// An argument may go without.
    pub name: *const c_char,
    /// "bool", "u8" to "i64", "f32", "f64", "angle", "rotation", "reference", "text" or "bytes".
    pub type_name: *const c_char,
    /// Who gets a property, such as "owner_only".
    pub condition: *const c_char,
    /// The class of a reference.
    pub class_name: *const c_char,
    /// What a float is rounded to. It needs a range.
    pub step: f64,
    /// The least value of a number.
    pub min: f64,
    /// The greatest.
    pub max: f64,
    /// The precision of an angle or a rotation.
    pub bits: u32,
    /// The most bytes of text or bytes.
    pub max_len: u32,
    /// Makes it an array of so many.
    pub array_len: u32,
    /// Makes it a list of at most so many, of arrays if `array_len` is set too.
    pub list_max_len: u32,
    /// Any of the `BW_FIELD_` constants.
    pub flags: u64,
}

/// An RPC.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct bw_rpc_desc {
    /// Set this to `sizeof(bw_rpc_desc)`.
    pub size: usize,
    /// Its name.
    pub name: *const c_char,
    /// Where it runs: "server", "client" or "multicast".
    pub target: *const c_char,
    /// Whether a call is sent again until it arrives.
    pub reliable: bool,
    /// Its arguments.
    pub args: *const bw_field_desc,
    /// How many.
    pub arg_count: usize,
}

/// A class. A field that is left at zero has the schema file's default.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct bw_class_desc {
    /// Set this to `sizeof(bw_class_desc)`.
    pub size: usize,
    /// Its name.
    pub name: *const c_char,
    /// The name of the property that says where an actor is.
    pub position: *const c_char,
    /// "always", "owner_only" or "with_owner", in place of a cull distance.
    pub relevancy: *const c_char,
    /// How far an actor is seen.
    pub cull_distance: f32,
    /// Its share of a full connection.
    pub priority: f32,
    /// The most updates a second.
    pub update_frequency: f32,
    /// Its properties.
    pub properties: *const bw_field_desc,
    /// How many.
    pub property_count: usize,
    /// Its RPCs.
    pub rpcs: *const bw_rpc_desc,
    /// How many.
    pub rpc_count: usize,
    /// The name of the angle or rotation that says how it is turned. What is attached turns with it.
    pub orientation: *const c_char,
    /// Whether such an angle turns about the y axis, and not about z.
    pub y_up: bool,
    /// The name of a counter to raise with each teleport, so that the way between is never drawn.
    pub teleports: *const c_char,
    /// The fields of a player's input for one step, each of a fixed size. They make it a pawn's class,
    /// which also gets the property "last_input" and the RPC "Inputs".
    pub input: *const bw_field_desc,
    /// How many.
    pub input_count: usize,
}

extensible!(bw_field_desc: list_max_len, flags);
extensible!(bw_rpc_desc: arg_count);
extensible!(bw_class_desc: rpc_count, input_count);

pub(super) unsafe fn read_classes(
    start: *const bw_class_desc,
    count: usize,
) -> Result<Vec<ClassEntry>> {
    unsafe { entries((start, count, "classes"), class_entry) }
}

unsafe fn entries<T: Extensible, E>(
    (start, count, name): (*const T, usize, &str),
    entry: unsafe fn(&T) -> Result<E>,
) -> Result<Vec<E>> {
    unsafe { read_structs(start, count, name)?.iter().map(|it| entry(it)).collect() }
}

unsafe fn field_entry(field: &bw_field_desc) -> Result<Entry> {
    describe::check_finite([("step", field.step), ("min", field.min), ("max", field.max)])?;
    if field.flags & !BW_FIELD_OWNER_WRITES != 0 {
        return Err(unknown_constant("flags", "BW_FIELD_"));
    }
    let mut entry = Entry::default()
        .with("type", Some(unsafe { text(field.type_name, "type_name") }?))
        .with("class", unsafe { optional_text(field.class_name, "class_name") }?)
        .with_number("step", field.step)
        .with_range(field.min, field.max)
        .with_number("bits", field.bits)
        .with_number("max_len", field.max_len);
    if field.array_len > 0 {
        entry = entry.inside("array").with_number("len", field.array_len);
    }
    if field.list_max_len > 0 {
        entry = entry.inside("list").with_number("max_len", field.list_max_len);
    }
    Ok(entry
        .with("name", unsafe { optional_text(field.name, "name") }?)
        .with_number("owner_writes", field.flags & BW_FIELD_OWNER_WRITES != 0)
        .with("condition", unsafe { optional_text(field.condition, "condition") }?))
}

unsafe fn rpc_entry(rpc: &bw_rpc_desc) -> Result<Entry> {
    Ok(Entry::default()
        .with("name", Some(unsafe { text(rpc.name, "name") }?))
        .with("target", Some(unsafe { text(rpc.target, "target") }?))
        .with("reliable", Some(rpc.reliable))
        .with("args", Some(unsafe { entries((rpc.args, rpc.arg_count, "args"), field_entry) }?)))
}

unsafe fn class_entry(class: &bw_class_desc) -> Result<ClassEntry> {
    describe::check_finite([
        ("cull_distance", class.cull_distance.into()),
        ("priority", class.priority.into()),
        ("update_frequency", class.update_frequency.into()),
    ])?;
    let relevancy =
        match (unsafe { optional_text(class.relevancy, "relevancy") }?, class.cull_distance) {
            (name, 0.0) => name.map(|name| json!(name)),
            (None, distance) => Some(json!({ "within": distance })),
            _ => {
                return Err(
                    BW_ERROR_CONFIG.because("give a `relevancy` or a `cull_distance`, not both")
                );
            }
        };
    let properties = (class.properties, class.property_count, "properties");
    let entry = Entry::default()
        .with("name", Some(unsafe { text(class.name, "name") }?))
        .with("position", unsafe { optional_text(class.position, "position") }?)
        .with("orientation", unsafe { optional_text(class.orientation, "orientation") }?)
        .with("teleports", unsafe { optional_text(class.teleports, "teleports") }?)
        .with_number("y_up", class.y_up)
        .with("relevancy", relevancy)
        .with_number("priority", class.priority)
        .with_number("update_frequency", class.update_frequency)
        .with("properties", Some(unsafe { entries(properties, field_entry) }?));
    let rpcs = unsafe { entries((class.rpcs, class.rpc_count, "rpcs"), rpc_entry) }?;
    let input = unsafe { entries((class.input, class.input_count, "input"), field_entry) }?;
    Ok(ClassEntry::new(entry, rpcs, input))
}
