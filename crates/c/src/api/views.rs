//! Reading actors as they are drawn, predicted or rewound.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use bunchwire::ActorId;

use super::callbacks::on_actors;
use super::pointers::{Buffer, required};
use super::values::copy_out;
use crate::access::Access;
use crate::{bw_actor, bw_class, bw_endpoint, bw_property, bw_status, bw_type, bw_view, ids};

/// A place in the world. This struct never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct bw_transform {
    /// With a z of 0 for a class in two dimensions.
    pub position: [f64; 3],
    /// A quaternion: x, y, z and w.
    pub rotation: [f32; 4],
}

/// `bw_get` in any view.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_get_in(
    endpoint: *mut bw_endpoint,
    view: bw_view,
    actor: bw_actor,
    property: bw_property,
    r#type: bw_type,
    data: *mut c_void,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> bw_status {
    on_actors(endpoint, |Access { schema, bytes, subject }| {
        let property = ids::property(schema, property)?;
        subject.view(view)?.read(actor, &property, |value| {
            unsafe { copy_out(value, r#type, bytes, data, capacity, count) }
                .map_err(|error| error.at(&property))
        })
    })
}

/// `bw_list_actors` in any view.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_list_actors_in(
    endpoint: *mut bw_endpoint,
    view: bw_view,
    actor_class: bw_class,
    actors: *mut bw_actor,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> bw_status {
    on_actors(endpoint, |Access { schema, subject, .. }| {
        let wanted = (actor_class != 0).then(|| ids::class(schema, actor_class)).transpose()?;
        let listed = subject.view(view)?.actors(schema, wanted.map(|(index, _)| index))?;
        let listed = Vec::from_iter(listed.into_iter().map(ActorId::guid));
        unsafe { Buffer::new(actors.cast(), capacity, size_of::<bw_actor>(), count) }?
            .fill(bytemuck::cast_slice(&listed), false)
    })
}

/// An actor's place in the world, from its position and orientation and those of what it is attached
/// to. The view is the current, the drawn or the rewound one.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_get_transform(
    endpoint: *mut bw_endpoint,
    view: bw_view,
    actor: bw_actor,
    transform: Option<&mut MaybeUninit<bw_transform>>,
) -> bw_status {
    on_actors(endpoint, |Access { schema, subject, .. }| {
        let output = required(transform, "transform")?;
        let place = subject.view(view)?.transform(schema, actor)?;
        output.write(bw_transform { position: place.point(), rotation: place.rotation() });
        Ok(())
    })
}
