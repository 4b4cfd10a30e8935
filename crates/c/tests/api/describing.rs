//! Classes that are described in C.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use bunchwire::{Actor, Handle, Rpc, Schema};

use crate::support::*;

#[derive(Actor)]
#[net(cull_distance = 80.5, priority = 0.1, update_frequency = 10.0, rpcs(Knock))]
struct Door {
    #[net(position, step = 0.5, range = -8.5..=8.0)]
    position: [f32; 2],
    #[net(owner_only, range = -1..=100)]
    health: i32,
    #[net(angle, bits = 10, max_len = 5)]
    swings: Vec<[f32; 3]>,
    twin: Option<Handle<Door>>,
}

#[derive(Rpc)]
#[net(multicast, reliable)]
struct Knock(#[net(max_len = 9)] String);

fn field(name: &'static CStr, type_name: &'static CStr) -> bw_field_desc {
    bw_field_desc { name: name.as_ptr(), type_name: type_name.as_ptr(), ..sized() }
}

fn door(properties: &[bw_field_desc]) -> bw_class_desc {
    bw_class_desc {
        name: c"Door".as_ptr(),
        properties: properties.as_ptr(),
        property_count: properties.len(),
        ..sized()
    }
}

#[test]
fn structs_describe_the_same_class_as_the_derive() {
    let properties = [
        bw_field_desc {
            array_len: 2,
            step: 0.5,
            min: -8.5,
            max: 8.0,
            ..field(c"position", c"f32")
        },
        bw_field_desc {
            condition: c"owner_only".as_ptr(),
            min: -1.0,
            max: 100.0,
            ..field(c"health", c"i32")
        },
        bw_field_desc { bits: 10, array_len: 3, list_max_len: 5, ..field(c"swings", c"angle") },
        bw_field_desc { class_name: c"Door".as_ptr(), ..field(c"twin", c"reference") },
    ];
    let arg = bw_field_desc { type_name: c"text".as_ptr(), max_len: 9, ..sized() };
    let (name, target) = (c"Knock".as_ptr(), c"multicast".as_ptr());
    let knock = bw_rpc_desc { name, target, args: &arg, arg_count: 1, reliable: true, ..sized() };
    let class = bw_class_desc {
        rpcs: &knock,
        rpc_count: 1,
        position: c"position".as_ptr(),
        cull_distance: 80.5,
        priority: 0.1,
        update_frequency: 10.0,
        ..door(&properties)
    };
    let (schema, mut json) = (made(|out| unsafe { bw_schema_create(&class, 1, out) }), [1; 2000]);
    ok(unsafe { bw_schema_to_json(schema, json.as_mut_ptr(), json.len(), None) });
    assert_eq!(string(json.as_ptr()), Schema::builder().actor::<Door>().build().unwrap().to_json());
    ok(bw_schema_destroy(schema));
}

#[test]
fn a_wrong_description_is_named_and_makes_no_schema() {
    let health = field(c"health", c"u8");
    for (property, status, cause) in [
        (field(c"health", c"int"), BW_ERROR_CONFIG, "Door: unknown variant `int`, expected one of"),
        (
            bw_field_desc { bits: 3, ..health },
            BW_ERROR_CONFIG,
            "Door.health: the type u8 takes no `bits`",
        ),
        (bw_field_desc { max: 300.0, ..health }, BW_ERROR_CONFIG, "from 0 to 255"),
        (bw_field_desc { max: f64::NAN, ..health }, BW_ERROR_CONFIG, "`max` is NaN"),
        (
            bw_field_desc { step: f64::INFINITY, ..field(c"x", c"f32") },
            BW_ERROR_CONFIG,
            "`step` is inf",
        ),
        (bw_field_desc { size: 0, ..health }, BW_ERROR_INVALID, "the `size` of `properties` is 0"),
        (field(c"\xff", c"u8"), BW_ERROR_INVALID, "`name` is not UTF-8"),
        (sized(), BW_ERROR_NULL, "`type_name` is null"),
    ] {
        let mut schema = MaybeUninit::new(std::ptr::dangling_mut());
        fails(unsafe { bw_schema_create(&door(&[property]), 1, Some(&mut schema)) }, status, cause);
        assert_eq!(unsafe { schema.assume_init() }, null_mut());
    }
}

#[test]
fn a_name_that_is_not_found_lists_those_that_are() {
    let (game, mut found) = (Game::new(&[]), MaybeUninit::uninit());
    let (schema, ship) = (game.schema, game.class(c"ship"));
    let status = unsafe { bw_find_rpc(schema, ship, c"Fire".as_ptr(), Some(&mut found)) };
    fails(status, BW_ERROR_NOT_FOUND, r#"Ship: there is no RPC "Fire"; there are: Order, Report"#);
    let status = unsafe { bw_find_property(schema, 99, c"trim".as_ptr(), Some(&mut found)) };
    fails(status, BW_ERROR_NOT_FOUND, "no class 99");
}
