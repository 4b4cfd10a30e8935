//! Which pages and hosts a site lets in.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use bunchwire::host::Site;

use crate::rig::{Rig, setup};

/// The status of the answer to a request for a WebSocket, or for any other path.
fn status(addr: SocketAddr, path: &str, headers: &str) -> u16 {
    let upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
        Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==";
    let (mut stream, mut start) = (TcpStream::connect(addr).unwrap(), [0; 12]);
    write!(stream, "GET {path} HTTP/1.1\r\n{upgrade}\r\n{headers}\r\n\r\n").unwrap();
    stream.read_exact(&mut start).unwrap();
    str::from_utf8(&start[9..]).unwrap().parse().unwrap()
}

fn from_page(rig: &Rig, origin: &str, host: &str) -> u16 {
    status(rig.addr, "/socket", &format!("Origin: {origin}\r\nHost: {host}"))
}

#[test]
fn an_allowed_origin_matches_however_it_is_spelled() {
    for (allowed, sent) in [
        ("https://game.example:443", "https://game.example"),
        ("HTTP://Game.Example:80/", "http://game.example"),
        ("http://[2001:DB8:0::1]:8000", "http://[2001:db8::1]:8000"),
        ("capacitor://localhost", "capacitor://localhost"),
    ] {
        let rig = Rig::with(&setup(), Site::local(0).allow_origin(allowed));
        assert_eq!(from_page(&rig, sent, "localhost"), 101, "{allowed}");
        assert_eq!(from_page(&rig, "http://game.example:443", "localhost"), 403, "{allowed}");
    }
}

#[test]
fn a_site_on_loopback_answers_only_to_its_own_names_and_those_allowed() {
    let site = Site::local(0).allow_origin("https://game.example").file("/motd", "text/plain", "");
    let rig = Rig::with(&setup(), site);
    for own in ["localhost:1", "LOCALHOST", "game.localhost:1", "127.0.0.1:1", "[::1]:1"] {
        assert_eq!(from_page(&rig, &format!("http://{own}"), own), 101, "{own}");
    }
    assert_eq!(from_page(&rig, "https://game.example", "game.example"), 101);
    assert_eq!(status(rig.addr, "/motd", "Host: game.example"), 200);
    assert_eq!(from_page(&rig, "http://game.example", "game.example"), 403);
    for other in ["other.example:1", "localhost.example", "127.0.0.1.example", "notlocalhost"] {
        assert_eq!(from_page(&rig, &format!("http://{other}"), other), 403, "{other}");
        for path in ["/motd", "/metrics"] {
            assert_eq!(status(rig.addr, path, &format!("Host: {other}")), 403, "{other}{path}");
        }
    }
}
