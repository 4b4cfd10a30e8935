//! Reading and writing properties, and calling RPCs.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use bunchwire::ActorId;

use super::on_endpoint;
use super::pointers::{Buffer, Strided, elements, items};
use crate::bw_status::{self, *};
use crate::endpoint::{End, Endpoint};
use crate::error::Result;
use crate::values::Layout;
use crate::{bw_actor, bw_endpoint, bw_property, bw_rpc, bw_type, ids};

/// An argument of a call.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct bw_value {
    /// What `data` holds.
    pub element: bw_type,
    /// The elements.
    pub data: *const c_void,
    /// How many.
    pub count: usize,
}

unsafe fn push(
    layout: &Layout<'_>,
    data: *const c_void,
    count: usize,
    out: &mut Vec<u64>,
) -> Result {
    layout.check_count(count)?;
    layout.push(unsafe { elements(data, count, layout.element_size()) }?, out)
}

unsafe fn take(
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
    element: bw_type,
    data: *mut c_void,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> bw_status {
    on_endpoint(endpoint, |Endpoint { side, schema, words, bytes, .. }| {
        let (end, property) = (side.end(), ids::property(schema, property)?);
        words.clear();
        end.words(property.on(actor, end.locate(actor))?, property.index, words);
        Layout::for_reading(&property.description.kind, element)
            .and_then(|layout| unsafe { take(&layout, words, bytes, (data, capacity, count)) })
            .map_err(|error| error.at(&property))
    })
}

/// Server: sets a property from `count` elements, laid out as for `bw_get`. Numbers are clamped to the
/// property's range, except in JSON. Only what differs once quantised is sent.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_set(
    server: *mut bw_endpoint,
    actor: bw_actor,
    property: bw_property,
    element: bw_type,
    data: *const c_void,
    count: usize,
) -> bw_status {
    on_endpoint(server, |Endpoint { side, schema, words, .. }| {
        let (server, property) = (side.server()?, ids::property(schema, property)?);
        let actor = property.on(actor, server.locate(ids::actor_id(actor)?))?;
        words.clear();
        Layout::for_writing(&property.description.kind, element)
            .and_then(|layout| unsafe { push(&layout, data, count, words) })
            .map_err(|error| error.at(&property))?;
        server.set_words(actor, property.index, words);
        Ok(())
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
    element: bw_type,
    data: *mut c_void,
    count: usize,
    stride: usize,
) -> bw_status {
    on_endpoint(endpoint, |Endpoint { side, schema, words, bytes, .. }| {
        let (end, property) = (side.end(), ids::property(schema, property)?);
        let layout = Layout::for_reading(&property.description.kind, element)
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
    element: bw_type,
    data: *const c_void,
    count: usize,
    stride: usize,
) -> bw_status {
    on_endpoint(server, |Endpoint { side, schema, hints, words, floats, .. }| {
        let (server, property) = (side.server()?, ids::property(schema, property)?);
        let layout = Layout::for_writing(&property.description.kind, element)
            .and_then(|layout| layout.check_fixed(count).map(|()| layout))
            .map_err(|error| error.at(&property))?;
        let values = Strided::new(data, actor_count, count * layout.element_size(), stride)?;
        let actors = unsafe { items(actors, actor_count, "actors") }?;
        words.clear();
        layout
            .push_all((0..actor_count).map(|index| unsafe { values.read(index) }), floats, words)
            .map_err(|error| error.at(&property))?;
        let (width, hints) =
            (words.len() / actor_count.max(1), hints.of(property.class, actor_count));
        for_all(actors, |index, actor| {
            let hint =
                hints[index].filter(|hint| hint.guid() == actor).or(ActorId::from_guid(actor));
            let actor = property.on(actor, hint.and_then(|hint| server.locate(hint)))?;
            hints[index] = Some(actor);
            server.set_words(actor, property.index, &words[index * width..][..width]);
            Ok(())
        })
    })
}

/// Calls an RPC with `count` arguments, each laid out as for `bw_set`. A client calls only on what it
/// owns. The call leaves at the end of the frame, after the actor's spawn.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_call(
    endpoint: *mut bw_endpoint,
    actor: bw_actor,
    rpc: bw_rpc,
    args: *const bw_value,
    count: usize,
) -> bw_status {
    on_endpoint(endpoint, |Endpoint { side, schema, .. }| {
        let (end, rpc, mut words) = (side.end(), ids::rpc(schema, rpc)?, Vec::new());
        let (actor, fields) = (rpc.on(actor, end.locate(actor))?, rpc.description.args.fields());
        if count != fields.len() {
            let problem = format!("its count of arguments is {}, not {count}", fields.len());
            return Err(BW_ERROR_TYPE.because(problem).at(&rpc));
        }
        for (index, (field, arg)) in
            fields.iter().zip(unsafe { items(args, count, "args") }?).enumerate()
        {
            Layout::for_writing(&field.kind, arg.element)
                .and_then(|layout| unsafe { push(&layout, arg.data, arg.count, &mut words) })
                .map_err(|error| error.at(format_args!("{rpc}, args[{index}]")))?;
        }
        Ok(match end {
            End::Server(server) => server.call_words(actor, rpc.index, words),
            End::Client(client) => client.call_words(actor, rpc.index, words),
        }?)
    })
}

/// Copies out an argument of the call in the last event, as `bw_get` does a property. The first is 0.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_get_arg(
    endpoint: *mut bw_endpoint,
    index: usize,
    element: bw_type,
    data: *mut c_void,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> bw_status {
    on_endpoint(endpoint, |Endpoint { call, bytes, .. }| {
        let call =
            call.as_ref().ok_or_else(|| BW_ERROR_INVALID.because("the last event is no RPC"))?;
        let (name, fields) = (&call.rpc().name, call.rpc().args.fields());
        let missing = || BW_ERROR_NOT_FOUND.because(format_args!("{name} has no argument {index}"));
        let field = fields.get(index).ok_or_else(missing)?;
        let words =
            fields[..index].iter().fold(call.words().2, |rest, it| &rest[it.kind.span(rest)..]);
        Layout::for_reading(&field.kind, element)
            .and_then(|layout| unsafe { take(&layout, words, bytes, (data, capacity, count)) })
            .map_err(|error| error.at(format_args!("{name}, argument {index}")))
    })
}
