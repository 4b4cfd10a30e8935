//! Making a schema, and finding things in it.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use bunchwire::Schema;
use bunchwire::schema::Class;
use serde_json::json;

use super::pointers::{self, Buffer, Extensible, optional_text, read_structs, required, text};
use crate::bw_status::{self, *};
use crate::describe::{self, Entry};
use crate::error::{Error, Result, guard};
use crate::handles::SCHEMAS;
use crate::{bw_class, bw_property, bw_rpc, bw_schema, ids};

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
    /// Its arguments.
    pub args: *const bw_field_desc,
    /// How many.
    pub arg_count: usize,
    /// Whether a call is sent again until it arrives.
    pub reliable: bool,
}

/// A class. A field that is left at zero has the schema file's default.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct bw_class_desc {
    /// Set this to `sizeof(bw_class_desc)`.
    pub size: usize,
    /// Its name.
    pub name: *const c_char,
    /// Its properties.
    pub properties: *const bw_field_desc,
    /// How many.
    pub property_count: usize,
    /// Its RPCs.
    pub rpcs: *const bw_rpc_desc,
    /// How many.
    pub rpc_count: usize,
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
}

unsafe impl Extensible for bw_field_desc {}
unsafe impl Extensible for bw_rpc_desc {}
unsafe impl Extensible for bw_class_desc {}

unsafe fn entries<T: Extensible>(
    (start, count, name): (*const T, usize, &str),
    entry: unsafe fn(&T) -> Result<Entry>,
) -> Result<Vec<Entry>> {
    unsafe { read_structs(start, count, name)?.iter().map(|it| entry(it)).collect() }
}

unsafe fn field_entry(field: &bw_field_desc) -> Result<Entry> {
    describe::check_finite([("step", field.step), ("min", field.min), ("max", field.max)])?;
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
        .with("condition", unsafe { optional_text(field.condition, "condition") }?))
}

unsafe fn rpc_entry(rpc: &bw_rpc_desc) -> Result<Entry> {
    Ok(Entry::default()
        .with("name", Some(unsafe { text(rpc.name, "name") }?))
        .with("target", Some(unsafe { text(rpc.target, "target") }?))
        .with("reliable", Some(rpc.reliable))
        .with("args", Some(unsafe { entries((rpc.args, rpc.arg_count, "args"), field_entry) }?)))
}

unsafe fn class_entry(class: &bw_class_desc) -> Result<Entry> {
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
    Ok(Entry::default()
        .with("name", Some(unsafe { text(class.name, "name") }?))
        .with("position", unsafe { optional_text(class.position, "position") }?)
        .with("relevancy", relevancy)
        .with_number("priority", class.priority)
        .with_number("update_frequency", class.update_frequency)
        .with("properties", Some(unsafe { entries(properties, field_entry) }?))
        .with("rpcs", Some(unsafe { entries((class.rpcs, class.rpc_count, "rpcs"), rpc_entry) }?)))
}

fn create(
    schema: Option<&mut MaybeUninit<*mut bw_schema>>,
    make: impl FnOnce() -> Result<Schema>,
) -> bw_status {
    guard(|| {
        let handle = required(schema, "schema")?.write(ptr::null_mut());
        *handle = SCHEMAS.insert(make()?);
        Ok(())
    })
}

/// Makes a schema of `count` classes. `PlayerController` and `PlayerState` are in every schema.
///
/// Keeps no pointer. The caller owns `*schema`, which is null after an error. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_schema_create(
    classes: *const bw_class_desc,
    count: usize,
    schema: Option<&mut MaybeUninit<*mut bw_schema>>,
) -> bw_status {
    create(schema, || {
        describe::schema(unsafe { entries((classes, count, "classes"), class_entry) }?)
    })
}

/// Makes a schema from the `size` bytes of a schema file.
///
/// Keeps no pointer. The caller owns `*schema`, which is null after an error. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_schema_from_json(
    json: *const c_void,
    size: usize,
    schema: Option<&mut MaybeUninit<*mut bw_schema>>,
) -> bw_status {
    create(schema, || {
        Ok(Schema::from_json(unsafe { pointers::items(json.cast::<u8>(), size, "json") }?)?)
    })
}

/// Copies out the text of a schema's file, with a NUL. `length` may be null, and leaves the NUL out.
///
/// Keeps no pointer. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_schema_to_json(
    schema: *const bw_schema,
    json: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> bw_status {
    guard(|| {
        let file = SCHEMAS.get(schema)?.to_json();
        unsafe { Buffer::new(json.cast(), capacity, 1, length) }?.fill(file.as_bytes(), true)
    })
}

/// Gives up a schema. Endpoints that were made from it, and what was found in it, stay valid.
///
/// The handle is stale from now on. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_schema_destroy(schema: *mut bw_schema) -> bw_status {
    guard(|| SCHEMAS.remove(schema).map(drop))
}

fn not_found<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a String>) -> Error {
    let known = Vec::from_iter(known.map(String::as_str)).join(", ");
    let known = if known.is_empty() { "none" } else { &known };
    BW_ERROR_NOT_FOUND.because(format_args!("there is no {what} {name:?}; there are: {known}"))
}

/// Finds a class by its name, exactly or else ignoring case.
///
/// Keeps no pointer. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_find_class(
    schema: *const bw_schema,
    name: *const c_char,
    actor_class: Option<&mut MaybeUninit<bw_class>>,
) -> bw_status {
    guard(|| {
        let found = required(actor_class, "actor_class")?.write(0);
        let (schema, name) = (SCHEMAS.get(schema)?, unsafe { text(name, "name") }?);
        let missing = || not_found("class", name, schema.classes().iter().map(|it| &it.name));
        *found = ids::class_id(schema.class_named(name).ok_or_else(missing)?);
        Ok(())
    })
}

unsafe fn find_member(
    (schema, class, name): (*const bw_schema, bw_class, *const c_char),
    found: Result<&mut MaybeUninit<u64>>,
    find: impl FnOnce(usize, &Class, &str) -> Result<u64>,
) -> bw_status {
    guard(|| {
        let (found, schema) = (found?.write(0), SCHEMAS.get(schema)?);
        let ((index, class), name) = (ids::class(&schema, class)?, unsafe { text(name, "name") }?);
        *found = find(index, class, name).map_err(|error| error.at(&class.name))?;
        Ok(())
    })
}

/// Finds a property of a class by its name, exactly or else ignoring case.
///
/// Keeps no pointer. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_find_property(
    schema: *const bw_schema,
    actor_class: bw_class,
    name: *const c_char,
    property: Option<&mut MaybeUninit<bw_property>>,
) -> bw_status {
    let find = |index, class: &Class, name: &str| {
        let missing = || not_found("property", name, class.properties.iter().map(|it| &it.name));
        Ok(ids::property_id(index, class.property(name).ok_or_else(missing)?))
    };
    unsafe { find_member((schema, actor_class, name), required(property, "property"), find) }
}

/// Finds an RPC of a class by its name, exactly or else ignoring case.
///
/// Keeps no pointer. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_find_rpc(
    schema: *const bw_schema,
    actor_class: bw_class,
    name: *const c_char,
    rpc: Option<&mut MaybeUninit<bw_rpc>>,
) -> bw_status {
    let find = |index, class: &Class, name: &str| {
        let missing = || not_found("RPC", name, class.rpcs.iter().map(|it| &it.name));
        Ok(ids::rpc_id(index, class.rpc(name).ok_or_else(missing)?))
    };
    unsafe { find_member((schema, actor_class, name), required(rpc, "rpc"), find) }
}

/// A property's bit in the `changed` of an event about an actor of its class.
///
/// Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_property_bit(property: bw_property) -> u64 {
    ids::property_bit(property)
}
