//! Reading and writing properties.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use bunchwire::schema::Kind;
use bunchwire::{ActorId, Value};

use super::callbacks::on_actors;
use super::pointers::{Buffer, Strided, elements, items};
use crate::access::{Access, Subject};
use crate::endpoint::End;
use crate::error::{Error, Result};
use crate::values::{Given, Layout};
use crate::{
    BW_VIEW_CURRENT, bw_actor, bw_endpoint, bw_get_in, bw_property, bw_status, bw_type, ids,
};

/// The `count` elements at `data`, as a value of `kind`.
pub(super) unsafe fn given<'a>(
    kind: &Kind,
    r#type: bw_type,
    data: *const c_void,
    count: usize,
) -> Result<Given<'a>> {
    let layout = Layout::for_writing(kind, r#type)?;
    layout.check_count(count)?;
    Ok(Given(layout, unsafe { elements(data, count, layout.element_size()) }?))
}

/// Fills a caller's buffer with a value, by way of `bytes`.
pub(super) unsafe fn copy_out(
    value: &Value<'_>,
    r#type: bw_type,
    bytes: &mut Vec<u8>,
    data: *mut c_void,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> Result {
    let layout = Layout::for_reading(value.kind(), r#type)?;
    bytes.clear();
    layout.read(value, bytes);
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
    unsafe { bw_get_in(endpoint, BW_VIEW_CURRENT, actor, property, r#type, data, capacity, count) }
}

/// Sets a property from `count` elements, laid out as for `bw_get`. Numbers are clamped to the
/// property's range, with one warning, except in JSON. Only what differs once quantised is sent.
///
/// Outside a step, a client can set only the owner-written properties of an actor that it is the writer of.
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
    on_actors(server, |Access { schema, subject, .. }| {
        let property = ids::property(schema, property)?;
        let value = unsafe { given(&property.description.kind, r#type, data, count) };
        subject.set(actor, &property, value.map_err(|error| error.at(&property))?)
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
    on_actors(endpoint, |Access { schema, bytes, subject }| {
        let (view, property) = (subject.view(BW_VIEW_CURRENT)?, ids::property(schema, property)?);
        let layout = Layout::for_reading(&property.description.kind, r#type)
            .and_then(|layout| layout.check_fixed(count).map(|()| layout))
            .map_err(|error| error.at(&property))?;
        let values = Strided::new(data, actor_count, count * layout.element_size(), stride)?;
        for_all(unsafe { items(actors, actor_count, "actors") }?, |index, actor| {
            view.read(actor, &property, |value| {
                bytes.clear();
                layout.read(value, bytes);
                unsafe { values.write(index, bytes) };
                Ok(())
            })
        })
    })
}

/// `bw_set` for many actors, laid out as for `bw_get_many`, and skipping the same ones. It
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
    on_actors(server, |Access { schema, subject, .. }| {
        let property = ids::property(schema, property)?;
        let layout = Layout::for_writing(&property.description.kind, r#type)
            .and_then(|layout| layout.check_fixed(count).map(|()| layout))
            .map_err(|error| error.at(&property))?;
        let values = Strided::new(data, actor_count, count * layout.element_size(), stride)?;
        let actors = unsafe { items(actors, actor_count, "actors") }?;
        let value = |index| Given(layout, unsafe { values.read(index) });
        let Subject::Endpoint { end: End::Server(server), hints, .. } = subject else {
            return for_all(actors, |index, actor| subject.set(actor, &property, value(index)));
        };
        let hints = hints.of(property.class, actor_count);
        for_all(actors, |index, actor| {
            let hint =
                hints[index].filter(|hint| hint.guid() == actor).or(ActorId::from_guid(actor));
            let actor = property.on(actor, hint.and_then(|hint| server.locate(hint)))?;
            hints[index] = Some(actor);
            server
                .set_value(actor, property.index, value(index))
                .map_err(|error| Error::from(error).at(&property))
        })
    })
}
