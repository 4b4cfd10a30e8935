use std::net::SocketAddr;
use std::time::Duration;

use bunchwire::Server;

fn a_frame(server: &mut Server, now: Duration, waiting: Vec<(SocketAddr, &[u8])>) {

    for (from, datagram) in waiting { server.receive(now, from, datagram); }
    server.dispatch(now);                               // timeouts, clean-up
    while let Some(event) = server.poll_event() { }     // the game
    server.flush(now);                                  // replication
    for transmit in server.transmits() { }              // to the socket

}
