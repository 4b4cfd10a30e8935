//! `#[derive(Blend)]`.

use std::f32::consts::TAU;

use bunchwire::play::Blend;
use bunchwire::{Actor, Net};

#[derive(Net, Blend, Clone, Debug, PartialEq)]
struct Turret(#[net(angle)] f32, u8);

#[derive(Clone, Debug, PartialEq)]
struct Metres(f32);

impl From<Metres> for f32 {
    fn from(it: Metres) -> Self {
        it.0
    }
}

impl From<f32> for Metres {
    fn from(it: f32) -> Self {
        Self(it)
    }
}

#[derive(Actor, Blend, Clone, Debug, PartialEq)]
struct Tank {
    #[net(position)]
    position: [f64; 2],
    #[net(rotation, orientation)]
    rotation: [f32; 4],
    turret: Turret,
    #[net(as = f32)]
    height: Metres,
    name: String,
    #[net(skip)]
    heat: f32,
    #[net(teleports)]
    respawns: u8,
}

#[test]
fn each_field_blends_as_its_attributes_say() {
    let from = Tank {
        position: [0.0; 2],
        rotation: [0.0, 0.0, 0.0, 1.0],
        turret: Turret(TAU - 0.1, 1),
        height: Metres(1.0),
        name: "old".into(),
        heat: 0.0,
        respawns: 0,
    };
    let to = Tank {
        position: [4.0, 8.0],
        // A quarter turn about z, written with the far one of its two quaternions.
        rotation: [0.0, 0.0, -(TAU / 8.0).sin(), -(TAU / 8.0).cos()],
        turret: Turret(0.3, 2),
        height: Metres(3.0),
        name: "new".into(),
        heat: 1.0,
        respawns: 0,
    };
    let half = from.blend(&to, 0.5);
    assert_eq!((half.position, half.height, half.turret.1), ([2.0, 4.0], Metres(2.0), 2));
    assert_eq!((half.name.as_str(), half.heat), ("new", 1.0));
    assert!(
        (half.turret.0 - 0.1).abs() < 1e-5 && (half.rotation[2] - (TAU / 16.0).sin()).abs() < 1e-5
    );
    assert!(!from.jumps_to(&to) && from.jumps_to(&Tank { respawns: 1, ..to }));
}
