use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;

use crate::process::{Machine, Process, complaint};

const SERVER: [&str; 4] = ["server", "--json", "--listen", "127.0.0.1:0"];

#[test]
fn a_bare_port_serves_the_dashboard_and_the_game_on_loopback() {
    let (machine, token) = (Machine::new(), "from-the-environment");
    let mut command = machine.command(&SERVER);
    let mut server =
        Process::start(command.args(["--http", "0"]).env("BUNCHWIRE_HTTP_TOKEN", token));
    let listening = server.event("listening", json!({ "token": token }));
    let http = listening["http"].as_str().unwrap();
    assert!(http.starts_with("127.0.0.1:"), "{http}");
    assert_eq!(listening["dashboard"], format!("http://{http}/?token={token}"));

    for (path, expected) in [
        (&*format!("/?token={token}"), "<title>Bunchwire dashboard"),
        ("/play?PlayerName=Ann", "<title>Bunchwire arena"),
        ("/metrics", r#"arena_shots_total{weapon="beam"} 0"#),
        ("/play/terms.json", listening["key"].as_str().unwrap()),
        ("/play/generated/play_bg.wasm", "content-encoding: gzip"),
    ] {
        let (mut stream, mut response) = (TcpStream::connect(http).unwrap(), Vec::new());
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_end(&mut response).unwrap();
        assert!(String::from_utf8_lossy(&response).contains(expected), "{path}");
    }
}

#[test]
fn a_wrong_address_token_origin_or_proxy_stops_the_server_with_the_fix() {
    for (args, fix) in [
        (["--http", "eighty"].as_slice(), "write a port"),
        (&["--http", "0", "--http-token", "secret"], "16 to 256"),
        (&["--http", "0", "--allow-origin", "game.example"], "https://game.example"),
        (&["--http", "0", "--allow-origin", "https://a.example/play"], "not an origin"),
        (&["--http", "0", "--allow-origin", "https://a.example:http"], "not an origin"),
        (&["--http", "0", "--allow-origin", "wss://a.example"], "not an origin"),
        (&["--http", "0", "--trust-proxy", "proxy.example"], "10.0.0.0/8"),
    ] {
        let complaint = complaint(Machine::new().command(&SERVER).args(args));
        assert!(complaint.contains(fix), "{complaint}");
    }
}
