//! Reading and writing properties.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use bunchwire::ActorId;
use bunchwire::internals::watch_clamps;
use bunchwire::schema::Kind;

use super::on_endpoint;
use super::pointers::{Buffer, Strided, elements, items};
use crate::endpoint::Endpoint;
use crate::error::Result;
use crate::values::Layout;
use crate::{bw_actor, bw_endpoint, bw_property, bw_status, bw_type, ids};

pub(super) unsafe fn push(
    layout: &Layout<'_>,
    data: *const c_void,
    count: usize,
    out: &mut Vec<u64>,
) -> Result {
    layout.check_count(count)?;
    layout.push(unsafe { elements(data, count, layout.element_size()) }?, out)
}

pub(super) unsafe fn take(
    layout: &Layout<'_>,
    words: &[u64],
    bytes: &mut Vec<u8>,
    (data, capacity, count): (*mut c_void, usize, Option<&mut MaybeUninit<usize>>),
) -> Result {
    bytes.clear();
    layout.take(words, bytes);
    unsafe { Buffer::new(data, capacity, layout.element_size(), count) }?
        .fill(bytes, layout.is_text())
}

/// Does `each` for every actor, whatever happens to the others, and gives the first error.
#[inline]
fn for_all(actors: &[bw_actor], mut each: impl FnMut(usize, bw_actor) -> Result) -> Result {
    let mut outcome = Ok(());
    for (index, &actor) in actors.iter().enumerate() {
        if let Err(error) = each(index, actor)
            && outcome.is_ok()
        {
            outcome = Err(error.at(format_args!("actors[{index}]")));
        }
    }
    outcome
}

/// Copies a property into a buffer of `capacity` elements. `count` may be null. Otherwise it gets the
/// number of elements, even if they do not fit, so a capacity of 0 asks for the size.
///
/// Arrays, structs and lists are their numbers in order, an option is a list of at most one, and an
/// enum without data is its index. An integer type must hold the property's whole range.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_get(
    endpoint: *mut bw_endpoint,
    actor: bw_actor,
    property: bw_property,
    r#type: bw_type,
    data: *mut c_void,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> bw_status {
    on_endpoint(endpoint, |Endpoint { side, schema, words, bytes, .. }| {
        let (end, property) = (side.end(), ids::property(schema, property)?);
        words.clear();
        end.words(property.on(actor, end.locate(actor))?, property.index, words);
        Layout::for_reading(&property.description.kind, r#type)
            .and_then(|layout| unsafe { take(&layout, words, bytes, (data, capacity, count)) })
            .map_err(|error| error.at(&property))
    })
}

/// Server: sets a property from `count` elements, laid out as for `bw_get`. Numbers are clamped to the
/// property's range, with one warning, except in JSON. Only what differs once quantised is sent.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_set(
    server: *mut bw_endpoint,
    actor: bw_actor,
    property: bw_property,
    r#type: bw_type,
    data: *const c_void,
    count: usize,
) -> bw_status {
    on_endpoint(server, |Endpoint { side, schema, .. }| {
        let (server, property) = (side.server()?, ids::property(schema, property)?);
        let actor = property.on(actor, server.locate(ids::actor_id(actor)?))?;
        let write = |kind: &Kind, words: &mut Vec<u64>| unsafe {
            push(&Layout::for_writing(kind, r#type)?, data, count, words)
        };
        server.set_words_with(actor, property.index, write).map_err(|error| error.at(&property))
    })
}

/// `bw_get` for many actors, of a property that is always `count` elements. The value of `actors[i]`
/// goes `i * stride` bytes into `data`, and a stride of 0 puts them side by side. An actor that is
/// gone or of another class is skipped: the rest are read, and the status is about the first such.
///
/// Keeps no pointer. The values must not overlap `actors`. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_get_many(
    endpoint: *mut bw_endpoint,
    actors: *const bw_actor,
    actor_count: usize,
    property: bw_property,
    r#type: bw_type,
    data: *mut c_void,
    count: usize,
    stride: usize,
) -> bw_status {
    on_endpoint(endpoint, |Endpoint { side, schema, words, bytes, .. }| {
        let (end, property) = (side.end(), ids::property(schema, property)?);
        let layout = Layout::for_reading(&property.description.kind, r#type)
            .and_then(|layout| layout.check_fixed(count).map(|()| layout))
            .map_err(|error| error.at(&property))?;
        let values = Strided::new(data, actor_count, count * layout.element_size(), stride)?;
        for_all(unsafe { items(actors, actor_count, "actors") }?, |index, actor| {
            words.clear();
            bytes.clear();
            end.words(property.on(actor, end.locate(actor))?, property.index, words);
            layout.take(words, bytes);
            unsafe { values.write(index, bytes) };
            Ok(())
        })
    })
}

/// Server: `bw_set` for many actors, laid out as for `bw_get_many`, and skipping the same ones. It
/// quantises straight from `data`, and is the way to write what moves in every frame.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_set_many(
    server: *mut bw_endpoint,
    actors: *const bw_actor,
    actor_count: usize,
    property: bw_property,
    r#type: bw_type,
    data: *const c_void,
    count: usize,
    stride: usize,
) -> bw_status {
    on_endpoint(server, |Endpoint { side, schema, hints, words, floats, .. }| {
        let (server, property) = (side.server()?, ids::property(schema, property)?);
        let layout = Layout::for_writing(&property.description.kind, r#type)
            .and_then(|layout| layout.check_fixed(count).map(|()| layout))
            .map_err(|error| error.at(&property))?;
        let values = Strided::new(data, actor_count, count * layout.element_size(), stride)?;
        let actors = unsafe { items(actors, actor_count, "actors") }?;
        words.clear();
        let value = |index| unsafe { values.read(index) };
        let (outcome, is_any_clamped) =
            watch_clamps(|| layout.push_all((0..actor_count).map(value), floats, words));
        outcome.map_err(|error| error.at(&property))?;
        let (width, hints) =
            (words.len() / actor_count.max(1), hints.of(property.class, actor_count));
        for_all(actors, |index, actor| {
            let hint =
                hints[index].filter(|hint| hint.guid() == actor).or(ActorId::from_guid(actor));
            let actor = property.on(actor, hint.and_then(|hint| server.locate(hint)))?;
            hints[index] = Some(actor);
            if is_any_clamped {
                return server.set_words_with(actor, property.index, |kind, words| {
                    Layout::for_writing(kind, r#type)?.push(value(index), words)
                });
            }
            server.set_words(actor, property.index, &words[index * width..][..width]);
            Ok(())
        })
    })
}
