//! The life of actor channels: opening, closing, reuse, and the calls that they carry.

#[path = "../common/mod.rs"]
mod common;

use bunchwire::testkit::Conditions;
use bunchwire::*;
use common::*;

#[test]
fn smoke() {
    for envelope in [Envelope::Sealed, Envelope::Plain] {
        let mut bed = bed_with(|s| s.envelope = envelope);
        let ann = bed.join("Ann");
        println!("{:#?}", bed.events(ann));
        let c = owned_crate(&mut bed, ann);
        bed.network.set_all(Conditions {
            loss: 0.2,
            duplication: 0.1,
            delay: seconds(0.05),
            jitter: seconds(0.05),
            bandwidth: None,
        });
        for i in 0..300 {
            bed.server[c].position[0] += 0.2;
            bed.server[c].items.push(i);
            bed.server.call(c, Tell(i as u32)).unwrap();
            bed.step();
        }
        bed.settle();
        assert_eq!(bed[ann].properties(c), bed.server.properties(c));
        assert_eq!(client_calls::<Tell>(&bed.events(ann)).len(), 300);
        bed.server.kick(bed.player(ann), "bye").unwrap();
        bed.settle();
        println!("{:?} {:?} {:?}", bed.events(ann), bed.server_events(), bed.server.table_sizes());
    }
}
