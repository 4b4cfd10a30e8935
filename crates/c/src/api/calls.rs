//! Calling RPCs, and reading their arguments.

use std::ffi::c_void;
use std::fmt::Display;
use std::mem::MaybeUninit;

use bunchwire::schema::Kind;

use super::callbacks::on_actors;
use super::on_endpoint;
use super::pointers::items;
use super::values::{copy_out, given};
use crate::access::{Access, Subject};
use crate::bw_status::{self, *};
use crate::endpoint::{End, Endpoint};
use crate::error::Result;
use crate::values::Given;
use crate::{bw_actor, bw_endpoint, bw_rpc, bw_type, ids};

/// An argument of a call, or a field of an input. This struct never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct bw_value {
    /// What `data` holds.
    pub r#type: bw_type,
    /// The elements.
    pub data: *const c_void,
    /// How many.
    pub count: usize,
}

/// One value for each field of `kind`, or for the whole if it is no struct.
pub(super) unsafe fn given_args<'a>(
    kind: &Kind,
    args: *const bw_value,
    count: usize,
    place: &dyn Display,
) -> Result<Vec<Given<'a>>> {
    let kinds = match kind {
        Kind::Struct(fields) => fields.iter().map(|field| &field.kind).collect(),
        whole => vec![whole],
    };
    if count != kinds.len() {
        let problem = format!("its count of arguments is {}, not {count}", kinds.len());
        return Err(BW_ERROR_TYPE.because(problem).at(place));
    }
    let args = kinds.into_iter().zip(unsafe { items(args, count, "args") }?).enumerate();
    args.map(|(index, (kind, arg))| {
        unsafe { given(kind, arg.r#type, arg.data, arg.count) }
            .map_err(|error| error.at(format_args!("{place}, args[{index}]")))
    })
    .collect()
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
        let (end, rpc) = (side.end(), ids::rpc(schema, rpc)?);
        let actor = rpc.on(actor, end.locate(actor))?;
        let args = unsafe { given_args(&rpc.description.args, args, count, &rpc) }?;
        Ok(match end {
            End::Server(server) => server.call_with(actor, rpc.index, args),
            End::Client(client) => client.call_with(actor, rpc.index, args),
        }?)
    })
}

/// Copies out an argument of the call in the last event, as `bw_get` does a property. The first is 0.
/// In `step_pawn` it is a field of the input.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_get_arg(
    endpoint: *mut bw_endpoint,
    index: usize,
    r#type: bw_type,
    data: *mut c_void,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> bw_status {
    on_actors(endpoint, |Access { bytes, subject, .. }| {
        let args = match subject {
            Subject::Step { step, .. } => {
                step.input().map(|it| ("the input", it)).ok_or("the world's step has no input")
            }
            Subject::Endpoint { call: Some(call), .. } => Ok((&*call.rpc().name, call.value())),
            _ => Err("the last event is no RPC"),
        };
        let (name, args) = args.map_err(|problem| BW_ERROR_INVALID.because(problem))?;
        let missing = || BW_ERROR_NOT_FOUND.because(format_args!("{name} has no argument {index}"));
        let arg = match args.kind() {
            Kind::Struct(_) => &args.parts().nth(index).ok_or_else(missing)?,
            _ => (index == 0).then_some(&args).ok_or_else(missing)?,
        };
        unsafe { copy_out(arg, r#type, bytes, data, capacity, count) }
            .map_err(|error| error.at(format_args!("{name}, argument {index}")))
    })
}
