//! Unreal's timing block, as other implementations write it.

use bunchwire::internals::wire::{BitReader, BitWriter, Datagram};

use crate::support::*;

/// A packet of ours with another timing block, whose frame-time flag is set, and `frame_time` behind it.
fn flagged(bytes: &[u8], frame_time: &[u8]) -> Vec<u8> {
    let Datagram { prefix, mut body } = Datagram::read(WireLayout::V5_7.into(), bytes).unwrap();
    if prefix.handshake {
        return bytes.into();
    }
    let words = { body }.read(4).unwrap() as usize + 1;
    let mut out = BitWriter::new();
    out.append(BitReader::new(bytes).take(6).unwrap());
    out.append(body.take(32 + 32 * words).unwrap());
    if body.read_bit().unwrap() && body.read(11).unwrap() >> 10 == 1 {
        body.read(8).unwrap();
    }
    out.write_bit(true);
    out.write(1023, 10);
    out.write_bit(true);
    out.write_bytes(frame_time);
    out.append(body);
    out.write_bit(true);
    out.bytes().into()
}

#[test]
fn a_flagged_frame_time_is_read_with_or_without_its_byte() {
    // Unreal's client leaves the byte out, and another implementation's has it.
    for from_client in [&[][..], &[16]] {
        let mut bed = bed_on((Envelope::Plain, WireLayout::V5_7));
        let (sender, caught) = std::sync::mpsc::channel();
        bed.network.set_filter(move |packet| {
            sender.send((packet.direction, packet.bytes.to_vec())).unwrap();
            Fate::Drop
        });
        let ann = dial(&mut bed, "Ann", "?Name=Ann");
        for _ in 0..60 {
            bed.step();
            let (now, addr) = (bed.now(), bed.addr(ann));
            for (direction, bytes) in Vec::from_iter(caught.try_iter()) {
                if direction == Direction::ToServer {
                    bed.server.receive(now, addr, &flagged(&bytes, from_client));
                } else {
                    bed[ann].receive(now, Testbed::SERVER_ADDR, &flagged(&bytes, &[33]));
                }
            }
        }
        assert_eq!(bed[ann].state(), ClientState::Joined, "{from_client:?}");
    }
}
