//! Calling RPCs, and reading their arguments.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use super::on_endpoint;
use super::pointers::items;
use super::values::{copy_out, given};
use crate::bw_status::{self, *};
use crate::endpoint::{End, Endpoint};
use crate::error::Result;
use crate::{bw_actor, bw_endpoint, bw_rpc, bw_type, ids};

/// An argument of a call. This struct never grows.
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
        let (actor, fields) = (rpc.on(actor, end.locate(actor))?, rpc.description.args.fields());
        if count != fields.len() {
            let problem = format!("its count of arguments is {}, not {count}", fields.len());
            return Err(BW_ERROR_TYPE.because(problem).at(&rpc));
        }
        let args = fields.iter().zip(unsafe { items(args, count, "args") }?).enumerate();
        let args = args.map(|(index, (field, arg))| {
            unsafe { given(&field.kind, arg.r#type, arg.data, arg.count) }
                .map_err(|error| error.at(format_args!("{rpc}, args[{index}]")))
        });
        let args = args.collect::<Result<Vec<_>>>()?;
        Ok(match end {
            End::Server(server) => server.call_with(actor, rpc.index, args),
            End::Client(client) => client.call_with(actor, rpc.index, args),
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
    r#type: bw_type,
    data: *mut c_void,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> bw_status {
    on_endpoint(endpoint, |Endpoint { call, bytes, .. }| {
        let call =
            call.as_ref().ok_or_else(|| BW_ERROR_INVALID.because("the last event is no RPC"))?;
        let (name, args) = (&call.rpc().name, call.value());
        let missing = || BW_ERROR_NOT_FOUND.because(format_args!("{name} has no argument {index}"));
        let arg = args.parts().nth(index).ok_or_else(missing)?;
        unsafe { copy_out(&arg, r#type, bytes, data, capacity, count) }
            .map_err(|error| error.at(format_args!("{name}, argument {index}")))
    })
}
