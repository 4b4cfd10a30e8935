//! Which of the server's ticks a copy is from, and what each class has cost.

use bunchwire::{ClientEvent, Emulation};

use crate::game::*;

#[test]
fn every_state_says_its_tick_under_loss_and_after_a_long_silence() {
    let (mut bed, ann) = solo(bed());
    let mut emulation = Emulation::default();
    (emulation.loss_percent, emulation.lag) = (30.0, seconds(0.1));
    bed.server.set_emulation(emulation);
    bed.steps(700);
    let (mut crates, mut late_spawns, mut changes) = (Vec::new(), 0, 0);
    for _ in 0..100 {
        crates.push(bed.server.spawn(Crate::default()).unwrap());
        let tick = bed.server.tick_number();
        // Every other one keeps its first state, so that only its spawn can say the tick.
        crates
            .iter()
            .step_by(2)
            .chain(crates.last())
            .for_each(|&actor| bed.server[actor].health = tick as u16);
        bed.step();
        for event in bed.events(ann) {
            let (actor, tick) = match event {
                ClientEvent::Spawned(actor) => (actor, bed[ann].tick_of(actor).unwrap()),
                ClientEvent::Changed(change) => (change.actor, change.tick),
                _ => continue,
            };
            assert_eq!(u64::from(bed[ann][bed[ann].handle::<Crate>(actor).unwrap()].health), tick);
            assert!(tick <= bed[ann].newest_tick());
            late_spawns += usize::from(tick + 3 < bed[ann].newest_tick());
            changes += 1;
        }
    }
    assert!(late_spawns > 0 && changes > 500, "{late_spawns} {changes}");
}

#[test]
fn bits_are_counted_for_the_class_that_caused_them() {
    let (mut bed, _) = solo(bed());
    let class = bed.server.schema().class_named("Crate").unwrap();
    let mut before = bed.server.bits_by_class();
    assert_eq!(before[class], 0);
    let actor = bed.server.spawn(Crate::default()).unwrap();
    bed.settle();
    before[class] = bed.server.bits_by_class()[class];
    assert!(before[class] > 100);

    bed.server[actor].health = 1;
    bed.settle();
    // A bit for each of five fixed-size properties, and the value.
    before[class] += 5 + 16;
    assert_eq!(bed.server.bits_by_class(), before);
}
