//! Making a schema, and finding things in it.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use bunchwire::Schema;
use bunchwire::schema::Class;

use super::classes::{bw_class_desc, read_classes};
use super::pointers::{self, Buffer, required, text};
use crate::bw_status::{self, *};
use crate::error::{Error, Result, guard};
use crate::handles::SCHEMAS;
use crate::{bw_class, bw_property, bw_rpc, bw_schema, describe, ids};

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
    create(schema, || describe::schema(unsafe { read_classes(classes, count) }?))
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
