use std::f32::consts::{PI, TAU};

use super::*;

fn through<T: Net>(value: T, kind: &Kind) -> T {
    T::read(kind, &mut &words_of(&value, kind)[..])
}

#[test]
fn a_float_goes_to_the_nearest_step_and_stays_there() {
    for_each_seed(|rng| {
        let (step, reach) = (rng.random_range(0.01..3.0), rng.random_range(3.0..4000.0));
        let kind = Kind::Stepped(Steps::new(step, -reach..=reach));
        let value = rng.random_range(step - reach..=reach - step);
        assert!((through(value, &kind) - value).abs() <= step * 0.500_001);
        assert_eq!(
            words_of(&through(value as f32, &kind), &kind),
            words_of(&(value as f32), &kind)
        );
        assert_eq!(through(0.0f32, &kind).to_bits(), 0);
    });
}

#[test]
fn a_float_out_of_range_is_clamped_and_nan_is_zero() {
    let kind = Kind::Stepped(Steps::new(0.1f32.into(), -0.7..=0.3));
    let read = through([1e30, f64::NEG_INFINITY, f64::NAN], &Kind::Array(Box::new(kind), 3));
    assert_eq!(read, [0.3, -0.7, 0.0]);
}

#[test]
fn raw_floats_have_one_nan_and_one_zero() {
    assert_eq!(words_of(&-0.0f32, &Kind::F32), words_of(&0.0f32, &Kind::F32));
    assert_eq!(words_of(&-f32::NAN, &Kind::F32), words_of(&f32::NAN, &Kind::F32));
    assert_eq!(words_of(&-0.0f64, &Kind::F64), words_of(&0.0f64, &Kind::F64));
    assert_eq!(words_of(&-f64::NAN, &Kind::F64), words_of(&f64::NAN, &Kind::F64));
}

#[test]
fn an_angle_wraps_into_one_turn() {
    for_each_seed(|rng| {
        let (bits, radians) = (rng.random_range(1..=32), rng.random_range(-20.0..20.0f32));
        let read = through(radians, &Kind::Angle { bits });
        let error = (read - radians + PI).rem_euclid(TAU) - PI;
        assert!((0.0..TAU).contains(&read) && error.abs() <= PI / (bits as f32).exp2() + 1e-5);
    });
    assert!(through(-2e-9, &Kind::Angle { bits: 32 }) < TAU);
    assert_eq!(through(f32::INFINITY, &Kind::Angle { bits: 10 }), 0.0);
}

#[test]
fn a_rotation_is_close_and_keeps_its_word() {
    for_each_seed(|rng| {
        let (bits, parts) = (rng.random_range(rotation::BITS), random_quaternion(rng));
        let kind = Kind::Rotation { bits };
        let (words, read) = (words_of(&parts, &kind), through(parts, &kind));
        assert_eq!(words_of(&read, &kind), words);
        assert_eq!(words_of(&parts.map(|part| -part), &kind), words);

        let dot = |a: [f32; 4], b: [f32; 4]| (0..4).map(|i| a[i] * b[i]).sum::<f32>();
        let unit = match dot(parts, parts).sqrt().copysign(dot(parts, read)) {
            0.0 => rotation::IDENTITY,
            length => parts.map(|part| part / length),
        };
        let steps_off = (0..4).map(|i| (unit[i] - read[i]).abs() * (bits as f32 - 0.5).exp2());
        assert!(steps_off.fold(0.0, f32::max) < 3.0, "{unit:?} {read:?} {bits}");
    });
    assert_eq!(through([f32::NAN; 4], &Kind::Rotation { bits: 12 }), rotation::IDENTITY);
}

#[test]
fn a_flat_position_has_no_height() {
    let (kind, mut words) =
        (<[f32; 2]>::kind(&Hints { position: true, ..Hints::NONE }), Vec::new());
    [12.344f32, -20_000.0].write(&kind, &mut words);
    assert_eq!((words.len(), kind.position(&words)), (2, [12.34, -20_000.0, 0.0]));
}
