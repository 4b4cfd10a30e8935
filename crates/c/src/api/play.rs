//! Prediction, interpolation and lag compensation.

use std::ffi::c_void;
use std::time::Duration;

use bunchwire::Schema;
use bunchwire::play::{Classes, input_kind};
use bunchwire::schema::Kind;

use super::callbacks::{call_back, on_actors};
use super::calls::given_args;
use super::on_endpoint;
use super::pointers::{items, required};
use super::structs::{extensible, read_struct};
use crate::access::{Access, Subject};
use crate::bw_status::{self, *};
use crate::endpoint::Endpoint;
use crate::error::Result;
use crate::ids::{self, actor_id, guid, no_actor};
use crate::play::Rules;
use crate::{bw_actor, bw_class, bw_endpoint, bw_object, bw_property, bw_value};

const DEFAULT_RATE: u32 = 30;
const HIGHEST_RATE: u32 = 1000;

/// One step of a pawn, or of the world. The library fills it, and may add to its end.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct bw_step {
    /// The library's `sizeof(bw_step)`.
    pub size: usize,
    /// The endpoint that steps.
    pub endpoint: *mut bw_endpoint,
    /// The pawn whose input `bw_get_arg` has, or 0 while the world moves.
    pub pawn: bw_actor,
    /// What that is attached to, such as its car.
    pub attached_to: bw_actor,
    /// The server's tick. On a client it is an estimate.
    pub tick: u64,
    /// The class of `pawn`.
    pub pawn_class: bw_class,
    /// The length of a step.
    pub seconds: f32,
    /// Whether it has run before, or its result is thrown away. Make no sound then.
    pub is_replay: bool,
}

/// Moves the game on by one step. Both ends run it, and a client runs it again after a correction, so
/// change nothing but the step's actors, and keep all that it needs in their fixed-size properties. Those
/// are rounded as on the wire before and after. `step` lasts until it returns.
pub type bw_step_fn = Option<unsafe extern "C-unwind" fn(user: *mut c_void, step: *const bw_step)>;

/// What is predicted, interpolated and rewound. Give both ends the same. Zero is each field's default.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct bw_play_desc {
    /// Set this to `sizeof(bw_play_desc)`.
    pub size: usize,
    /// The classes that steps read and move. One that has an `input` is a pawn's.
    pub predicted: *const bw_class,
    /// How many.
    pub predicted_count: usize,
    /// The classes that are drawn between their updates, and that no step sees.
    pub interpolated: *const bw_class,
    /// How many.
    pub interpolated_count: usize,
    /// Steps a second, up to 1000: by default 30. Make it the server's tick rate.
    pub rate: u32,
    /// The time in which a correction is drawn two thirds of the way: by default 100.
    pub smoothing_ms: u32,
    /// How far the server can rewind: by default 800.
    pub reach_ms: u32,
    /// A client interpolates what is further than this from its pawn. By default it predicts all.
    pub predict_distance: f32,
    /// Whether a client predicts other players' pawns too, as to bump into them. It steps each with its
    /// property `input`, if the class has one of the input's type.
    pub predicts_pawns: bool,
    /// Applies one input to one pawn. A class with an input needs it.
    pub step_pawn: bw_step_fn,
    /// Moves what no input moves, after the pawns. It may be null.
    pub step_world: bw_step_fn,
    /// For those two.
    pub user: *mut c_void,
}

extensible!(bw_play_desc: user);

/// The game's step functions, with what they are given.
struct Steps {
    endpoint: *mut bw_endpoint,
    step_pawn: bw_step_fn,
    step_world: bw_step_fn,
    user: *mut c_void,
    seconds: f32,
}

// Only C follows the pointers, on the thread that it calls `bw_simulate` from.
unsafe impl Send for Steps {}

impl Steps {
    fn run(&self, access: &mut Access<'_, '_>) {
        let Subject::Step { step, .. } = &access.subject else { return };
        let pawn = step.pawn();
        let Some(function) = (if pawn.is_some() { self.step_pawn } else { self.step_world }) else {
            return;
        };
        let class = pawn.and_then(|it| access.schema.class_named(&step.state(it)?.class().name));
        let step = bw_step {
            size: size_of::<bw_step>(),
            endpoint: self.endpoint,
            pawn: guid(pawn),
            attached_to: guid(pawn.and_then(|pawn| step.attached_to(pawn))),
            tick: step.tick(),
            pawn_class: class.map_or(0, ids::class_id),
            seconds: self.seconds,
            is_replay: step.is_replay(),
        };
        call_back(self.endpoint, access, || unsafe { function(self.user, &step) });
    }
}

unsafe fn read_rules(
    endpoint: *mut bw_endpoint,
    schema: &Schema,
    desc: bw_play_desc,
) -> Result<Rules> {
    let bw_play_desc { step_pawn, step_world, user, predict_distance, predicts_pawns, .. } = desc;
    let rate = if desc.rate == 0 { DEFAULT_RATE } else { desc.rate };
    if rate > HIGHEST_RATE {
        return Err(BW_ERROR_INVALID.because(format_args!("`rate` is over {HIGHEST_RATE}")));
    }
    if predict_distance.is_nan() || predict_distance < 0.0 {
        let problem = format!("`predict_distance` is {predict_distance}");
        return Err(BW_ERROR_INVALID.because(problem));
    }
    let millis = |millis: u32| (millis > 0).then(|| Duration::from_millis(millis.into()));
    let mut classes = Classes::new().with_rate(rate);
    if let Some(smoothing) = millis(desc.smoothing_ms) {
        classes = classes.with_smoothing(smoothing);
    }
    for &class in unsafe { items(desc.interpolated, desc.interpolated_count, "interpolated") }? {
        classes = classes.interpolated_class(schema, ids::class(schema, class)?.0)?;
    }
    for &class in unsafe { items(desc.predicted, desc.predicted_count, "predicted") }? {
        let (index, class) = ids::class(schema, class)?;
        classes = match input_kind(class) {
            Some(_) => {
                required(step_pawn, "step_pawn").map(|_| classes.pawn_class(schema, index))?
            }
            None => classes.predicted_class(schema, index),
        }?;
    }
    let steps = Steps { endpoint, step_pawn, step_world, user, seconds: 1.0 / rate as f32 };
    let (reach, step) =
        (millis(desc.reach_ms), Box::new(move |it: &mut Access<'_, '_>| steps.run(it)));
    Ok(Rules { classes, reach, predict_distance, predicts_pawns, step })
}

/// Has a client predict and interpolate, and a server step and rewind. Call it once, before the first
/// frame. A class in both lists is predicted.
///
/// Keeps the two functions and `user`, which only `bw_simulate` uses. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_start_play(
    endpoint: *mut bw_endpoint,
    desc: *const bw_play_desc,
) -> bw_status {
    on_endpoint(endpoint, |Endpoint { side, schema, play, .. }| {
        play.start(&side.end(), unsafe {
            read_rules(endpoint, schema, read_struct(desc, "desc")?)
        }?)
    })
}

/// Says what a pawn does from now on, with one value for each field of its class's input. On a client it
/// is a local player's pawn, and a press that ends before the next step still counts. On a server it is
/// one without a player, such as a bot. All zeros must mean hands off.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_set_input(
    endpoint: *mut bw_endpoint,
    pawn: bw_actor,
    values: *const bw_value,
    count: usize,
) -> bw_status {
    on_endpoint(endpoint, |Endpoint { side, schema, play, .. }| {
        let end = side.end();
        let (pawn, class) = end.locate(pawn).ok_or_else(|| no_actor(pawn))?;
        let class = &schema.classes()[class];
        let kind = input_kind(class)
            .ok_or_else(|| BW_ERROR_TYPE.because(format_args!("{} has no input", class.name)))?;
        let place = format_args!("the input of {}", class.name);
        let mut values = unsafe { given_args(kind, values, count, &place) }?;
        match kind {
            Kind::Struct(_) => play.set_input(&end, pawn, values),
            _ => play.set_input(&end, pawn, values.remove(0)),
        }
    })
}

/// Client: says where the player of `pawn` points, as three floats each. The server rewinds most exactly
/// what is nearest to this ray, or without one to the pawn.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_set_aim(
    client: *mut bw_endpoint,
    pawn: bw_actor,
    origin: *const f32,
    direction: *const f32,
) -> bw_status {
    on_endpoint(client, |Endpoint { side, play, .. }| {
        let client = side.client()?;
        let (origin, direction) =
            unsafe { (point(origin, "origin")?, point(direction, "direction")?) };
        play.of_pawn(client, actor_id(pawn)?)?.set_aim(origin, direction);
        Ok(())
    })
}

pub(super) unsafe fn point(start: *const f32, name: &str) -> Result<[f32; 3]> {
    let point = *required(unsafe { start.cast::<[f32; 3]>().as_ref() }, name)?;
    let problem = || BW_ERROR_INVALID.because(format_args!("`{name}` is not finite"));
    point.iter().all(|it| it.is_finite()).then_some(point).ok_or_else(problem)
}

/// Takes the steps that are due, and on a client moves `BW_VIEW_DRAWN` on. Call it once in each frame,
/// after the events. Then take the events again, for the steps' actions.
///
/// Locks the endpoint, and calls the step functions on this thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_simulate(endpoint: *mut bw_endpoint) -> bw_status {
    on_endpoint(endpoint, |Endpoint { side, schema, bytes, play, .. }| {
        play.simulate(side.end(), schema, bytes)
    })
}

/// In `step_pawn`: asks for something beyond the step's actors, such as a shot. Each end gets the `size`
/// bytes of its own step once, as `BW_EVENT_ACTION`, and they are not sent. A step has one action at most.
///
/// Keeps no pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_act(
    endpoint: *mut bw_endpoint,
    data: *const c_void,
    size: usize,
) -> bw_status {
    on_actors(endpoint, |access| match &mut access.subject {
        Subject::Step { action: Some(_), .. } => {
            Err(BW_ERROR_INVALID.because("this step has an action already"))
        }
        Subject::Step { step, action } if step.pawn().is_some() => {
            **action = Some(unsafe { items(data.cast::<u8>(), size, "data") }?.to_vec());
            Ok(())
        }
        _ => Err(BW_ERROR_UNSUPPORTED.because("only `step_pawn` can act")),
    })
}

/// Client: says that `object`, which the game shows at once, stands for an actor that the server will spawn,
/// such as a projectile. That is the next actor of the class of `property` that this client owns, and that
/// spawns with `key` in this integer property. The key is usually the `input` of a `BW_EVENT_ACTION`. If one
/// input spawns several, or there are child players, put an index in its higher bits.
///
/// One of two things follows. Either the actor's events have the `object`, from `BW_EVENT_SPAWNED` to
/// `BW_EVENT_DESPAWNED`, and `BW_VIEW_DRAWN` does not list the actor. Or `BW_EVENT_NOT_SPAWNED` has it, after
/// three round trips and 0.25 s, or the end of the connection. If the last event was an action, that also comes
/// as soon as the action is overruled. The game moves and draws the object all along.
///
/// Never follows `object`. Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_predict_spawn(
    client: *mut bw_endpoint,
    property: bw_property,
    key: u64,
    object: bw_object,
) -> bw_status {
    on_endpoint(client, |Endpoint { side, schema, play, .. }| {
        play.predict_spawn(side.client()?, &ids::property(schema, property)?, key, object)
    })
}

/// Server: does not carry out the action in the last event. Its player gets `BW_EVENT_OVERRULED`.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_overrule(server: *mut bw_endpoint) -> bw_status {
    on_endpoint(server, |Endpoint { side, play, .. }| play.overrule(side.server()?))
}

/// Server: puts `BW_VIEW_REWOUND` at a client's `drawn_tick`, which has come in a call of the game's. A
/// tick that is out of reach gives the nearest one within it.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_rewind(server: *mut bw_endpoint, tick: f64) -> bw_status {
    on_endpoint(server, |Endpoint { side, play, .. }| {
        side.server()?;
        if !tick.is_finite() {
            return Err(BW_ERROR_INVALID.because("`tick` is not finite"));
        }
        play.rewind(tick)
    })
}
