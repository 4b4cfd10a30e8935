use std::time::Duration;

use bunchwire::testkit::{Conditions, Fate, Peer, Testbed};

use crate::Outcome;

#[test]
fn a_door_opens_on_a_lossy_link() -> Outcome {

    use bunchwire::testkit::{Conditions, Testbed};
    use bunchwire::{Actor, Schema, Setup};

    #[derive(Actor)]
    struct Door {
        open: bool,
    }

    let mut bed = Testbed::new(Setup::new(Schema::builder().actor::<Door>().build()?), 7)?;
    let ann = bed.join("Ann");
    bed.network.set_all(Conditions::CLEAN.with_loss(0.3));
    let door = bed.server.spawn(Door { open: false })?;
    bed.steps(3);
    bed.server[door].open = true;
    bed.settle();
    assert!(bed[ann][door].open);

    Ok(())
}

fn a_link_that_changes(bed: &mut Testbed, ann: Peer) {

    // In 5 s, Ann's link narrows to 256 kbit/s with a buffer of 300 ms.
    let narrow = Conditions::CLEAN.with_bandwidth(32_000).with_buffer(Duration::from_millis(300));
    bed.network.set_link_after(Duration::from_secs(5), ann, narrow);

}

fn one_chosen_packet(bed: &mut Testbed) {

    // Lose the next datagram that opens a channel.
    bed.network.choose(1, Fate::Drop, |packet| packet.has(|bunch| bunch.open));

}
