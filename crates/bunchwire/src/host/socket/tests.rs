use std::time::Duration;

use super::*;

fn bind(addr: &str) -> Socket {
    Socket::bind(addr.parse().unwrap()).unwrap()
}

/// IPv4, IPv4 through an IPv6 socket, and IPv6, as far as this machine has them.
fn servers() -> impl Iterator<Item = Socket> {
    let with_ipv6 = ["[::ffff:127.0.0.1]:0", "[::1]:0"].into_iter();
    let with_ipv6 = with_ipv6.filter(|_| UdpSocket::bind("[::1]:0").is_ok());
    ["127.0.0.1:0"].into_iter().chain(with_ipv6).map(bind)
}

/// Polls until `count` things have come. The bound only keeps a failure from hanging.
fn gather<T>(count: usize, mut poll: impl FnMut(&mut Vec<T>)) -> Vec<T> {
    let mut all = Vec::new();
    for _ in 0..10_000 {
        poll(&mut all);
        if all.len() >= count {
            break;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    all
}

fn receive(socket: &mut Socket, count: usize) -> Vec<(SocketAddr, Vec<u8>)> {
    gather(count, |all| socket.receive(|from, datagram| all.push((from, datagram.to_vec()))))
}

fn send(socket: &mut Socket, datagrams: &[(SocketAddr, Vec<u8>)]) {
    socket.send(datagrams.iter().map(|(to, datagram)| (*to, &datagram[..])));
}

#[test]
fn datagrams_keep_their_bounds_and_order_through_batching() {
    let sizes = [&[1100; 70][..], &[40, 40, 7, 40, 41, 1, 1], &[9; 70]].concat();
    let traffic = |addr| -> Vec<_> {
        sizes.iter().enumerate().map(|(n, &size)| (addr, vec![n as u8; size])).collect()
    };
    for mut server in servers() {
        let server_addr = canonical(server.local_addr());
        let mut client = Socket::for_peer(server.local_addr()).unwrap();
        assert!(client.local_addr().ip().is_loopback());

        send(&mut client, &traffic(server_addr));
        let heard = receive(&mut server, sizes.len());
        assert!(heard == traffic(client.local_addr()), "to {server_addr}");
        send(&mut server, &heard);
        assert!(receive(&mut client, sizes.len()) == traffic(server_addr), "from {server_addr}");
        assert_eq!(server.unsent(), 0);
    }
}

#[test]
fn the_portable_calls_carry_a_run_both_ways() {
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    udp.set_nonblocking(true).unwrap();
    let mut native = bind("127.0.0.1:0");
    let local_addr = udp.local_addr().unwrap();
    let calls = Calls::Portable;
    let max_segments = calls.max_segments();
    let mut portable = Socket { udp, local_addr, calls, max_segments, ..bind("127.0.0.1:0") };

    let run = |addr| [vec![1; 8], vec![2; 8], vec![3]].map(|datagram| (addr, datagram));
    send(&mut native, &run(local_addr));
    let heard = receive(&mut portable, 3);
    assert_eq!(heard, run(native.local_addr()));
    send(&mut portable, &heard);
    assert_eq!(receive(&mut native, 3), run(local_addr));
}

#[test]
fn a_run_ends_where_the_destination_changes() {
    let [mut server, mut a, mut b] = ["127.0.0.1:0"; 3].map(bind);
    send(&mut server, &[(a.local_addr(), vec![1; 8]), (b.local_addr(), vec![2; 8])]);
    assert_eq!(receive(&mut a, 1), [(server.local_addr(), vec![1; 8])]);
    assert_eq!(receive(&mut b, 1), [(server.local_addr(), vec![2; 8])]);
}

#[test]
fn what_cannot_be_sent_is_counted_and_harms_nothing_else() {
    let [mut server, mut client] = ["127.0.0.1:0"; 2].map(bind);
    let (to, no_port) = (client.local_addr(), "127.0.0.1:0".parse().unwrap());
    let segments = server.max_segments;
    let doomed = [(to, vec![0; 70_000]), (no_port, vec![1]), (no_port, vec![1])];
    send(&mut server, &[&doomed[..], &[(to, vec![2])]].concat());
    assert_eq!(receive(&mut client, 1), [(server.local_addr(), vec![2])]);
    assert_eq!((server.unsent(), server.max_segments), (3, segments));
    assert_eq!(server.unreachable().count(), 0);
}

#[cfg(windows)]
#[test]
fn windows_is_not_asked_to_segment() {
    assert_eq!(bind("127.0.0.1:0").max_segments, 1);
}

#[test]
fn a_port_in_use_is_explained() {
    let first = bind("127.0.0.1:0");
    let error = Socket::bind(first.local_addr()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::AddrInUse);
    let message = error.to_string();
    assert!(message.contains(&first.local_addr().to_string()) && message.ends_with("another port"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_dead_peer_is_reported_and_costs_the_living_nothing() {
    for mut server in servers() {
        let mut living = Socket::for_peer(server.local_addr()).unwrap();
        // Connected to itself it refuses all others, and no other test can take its port.
        let dead = UdpSocket::bind((living.local_addr().ip(), 0)).unwrap();
        let dead_addr = dead.local_addr().unwrap();
        dead.connect(dead_addr).unwrap();

        let round = [(dead_addr, vec![0]), (living.local_addr(), vec![1])];
        send(&mut server, &[&round[..], &round, &round, &round[..1]].concat());
        assert_eq!(receive(&mut living, 3).len(), 3);
        send(&mut living, &[(canonical(server.local_addr()), vec![2])]);
        assert_eq!(receive(&mut server, 1), [(living.local_addr(), vec![2])]);

        assert_eq!(gather(1, |all| all.extend(server.unreachable())), [dead_addr]);
        assert_eq!(server.unsent(), 0);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_wildcard_socket_answers_from_the_address_that_was_asked() {
    use nix::sys::socket::{setsockopt, sockopt::BindToDevice};

    let has_ipv6 = UdpSocket::bind("[::1]:0").is_ok();
    for wildcard in ["0.0.0.0:0"].into_iter().chain(has_ipv6.then_some("[::]:0")) {
        let wildcard = wildcard.parse().unwrap();
        let socket = unbound(wildcard).unwrap();
        setsockopt(&socket, BindToDevice, &"lo".into()).unwrap();
        let mut server = Socket::serve(socket, wildcard).unwrap();
        for host in [2, 3, 1] {
            let asked = SocketAddr::from(([127, 0, 0, host], server.local_addr().port()));
            let mut client = Socket::for_peer(asked).unwrap();
            let run = [(asked, vec![host]), (asked, vec![host])];
            send(&mut client, &run);
            let heard = receive(&mut server, 2);
            send(&mut server, &heard);
            assert_eq!(receive(&mut client, 2), run);
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn one_call_reaches_many_peers() {
    for server in servers() {
        let addr = canonical(server.local_addr());
        let mut peers = [0; 3].map(|_| Socket::for_peer(addr).unwrap());
        let to = peers.each_ref().map(|peer| server.destination(peer.local_addr()));
        assert_eq!(batch::send(&server.udp, to.into_iter().zip([&[0][..], &[1], &[2]])), 3);
        (0..).zip(&mut peers).for_each(|(n, peer)| assert_eq!(receive(peer, 1), [(addr, vec![n])]));
    }
}

#[test]
fn a_failure_in_the_middle_of_a_batch_loses_only_that_datagram() {
    let mut server = bind("127.0.0.1:0");
    let mut peers: Vec<_> = (0..batch::SIZE + 1).map(|_| bind("127.0.0.1:0")).collect();
    let mut datagrams: Vec<_> =
        (0..).zip(&peers).map(|(n, it)| (it.local_addr(), vec![n])).collect();
    datagrams.insert(batch::LEAST, ("127.0.0.1:0".parse().unwrap(), vec![0]));
    send(&mut server, &datagrams);
    let from = server.local_addr();
    (0..).zip(&mut peers).for_each(|(n, peer)| assert_eq!(receive(peer, 1), [(from, vec![n])]));
    assert_eq!(server.unsent(), 1);
}
