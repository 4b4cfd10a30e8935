use std::io::ErrorKind;
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use bunchwire::host::{Site, system_seed};
use bunchwire::internals::guards::{
    HTTP_CONNECTIONS_PER_HOST, HTTP_PATIENCE, WEBSOCKET_MESSAGE_BYTES, WEBSOCKET_QUEUE,
};
use bunchwire::{Client, EndReason, SecretKey, ServerEvent};
use tungstenite::{ClientRequestBuilder, Error, HandshakeError, Message, WebSocket};

use crate::rig::{Hero, Rig, setup};

type Socket = WebSocket<TcpStream>;

/// A socket that never blocks, or the status of the refusal.
fn connect(addr: SocketAddr, header: Option<(&str, &str)>) -> Result<Socket, u16> {
    let request = ClientRequestBuilder::new(format!("ws://{addr}/socket").parse().unwrap());
    let request = header.iter().fold(request, |it, &(name, value)| it.with_header(name, value));
    match tungstenite::client(request, TcpStream::connect(addr).unwrap()) {
        Ok((socket, _)) => socket.get_ref().set_nonblocking(true).map(|()| Ok(socket)).unwrap(),
        Err(HandshakeError::Failure(Error::Http(response))) => Err(response.status().as_u16()),
        Err(other) => panic!("{other}"),
    }
}

fn is_closed(socket: &mut Socket) -> bool {
    socket
        .read()
        .is_err_and(|it| !matches!(it, Error::Io(io) if io.kind() == ErrorKind::WouldBlock))
}

/// The ordinary client, as a page would run it.
struct Page {
    client: Client,
    socket: Socket,
}

impl Page {
    fn join(rig: &mut Rig, key: u8) -> Self {
        Self::join_over(connect(rig.addr, None).unwrap(), rig, key)
    }

    fn join_over(socket: Socket, rig: &mut Rig, key: u8) -> Self {
        let key = SecretKey::from_bytes([key; 32]);
        let mut client = Client::new(&setup(), key, system_seed()).unwrap();
        client.open_at(rig.addr, &"?PlayerName=Web".parse().unwrap()).unwrap();
        let mut page = Self { client, socket };
        rig.tick_until("the page joins", |rig| page.frame(rig).pawn().is_some());
        page
    }

    fn frame(&mut self, rig: &Rig) -> &Client {
        while let Ok(message) = self.socket.read() {
            self.client.receive(rig.now, rig.addr, &message.into_data());
        }
        self.client.dispatch(rig.now);
        while self.client.poll_event().is_some() {}
        self.client.flush(rig.now);
        for transmit in self.client.transmits() {
            self.socket.send(Message::binary(transmit.bytes.to_vec())).unwrap();
        }
        &self.client
    }
}

#[test]
fn a_page_plays_sealed_beside_udp_and_resumes_after_its_socket_closes() {
    let mut rig = Rig::new();
    rig.join_over_udp("Ann");
    let mut page = Page::join(&mut rig, 1);
    let (pawn, anns) = (page.client.pawn().unwrap(), rig.udp_clients[0].pawn().unwrap());
    rig.tick_until("each sees the other", |rig| {
        page.frame(rig).contains(anns) && rig.udp_clients[0].contains(pawn)
    });
    assert_eq!(page.client.connection().unwrap().peer_key, Some(rig.server.public_key()));
    let link = &rig.data("status")["players"][1]["link"];
    let own_addr = page.socket.get_ref().local_addr().unwrap().to_string();
    assert!(link["websocket"] == true && link["addr"] == own_addr, "{link}");

    drop(page);
    rig.tick_until("the server notices", |rig| {
        matches!(rig.events.last(), Some(ServerEvent::Left { ending, kept: true, .. })
            if ending.reason == EndReason::Unreachable)
    });
    assert_eq!(Page::join(&mut rig, 1).client.pawn(), Some(pawn));
    assert_ne!(Page::join(&mut rig, 2).client.pawn(), Some(pawn));
}

#[test]
fn only_the_sites_own_pages_and_allowed_origins_may_connect() {
    let rig = Rig::with(&setup(), Site::local(0).allow_origin("https://game.example/"));
    let refusal = |origin: &str| connect(rig.addr, Some(("Origin", origin))).err();
    assert_eq!([&format!("http://{}", rig.addr), "https://game.example"].map(refusal), [None; 2]);
    let strangers =
        ["http://game.example", "https://game.example.org", "http://127.0.0.1:1", "null"];
    assert_eq!(strangers.map(refusal), [Some(403); 4]);
}

#[test]
fn what_is_no_datagram_closes_the_socket() {
    let mut rig = Rig::new();
    for message in [Message::text("hello"), Message::binary(vec![1; WEBSOCKET_MESSAGE_BYTES + 1])] {
        let mut page = Page::join(&mut rig, 1);
        page.socket.send(message).unwrap();
        rig.tick_until("the socket closes", |_| is_closed(&mut page.socket));
    }
}

#[test]
fn a_socket_that_never_logs_in_is_closed_and_a_players_is_not() {
    let mut rig = Rig::new();
    let (mut idle, mut page) = (connect(rig.addr, None).unwrap(), Page::join(&mut rig, 1));
    assert!(!is_closed(&mut idle));
    rig.now += HTTP_PATIENCE + Duration::from_secs(1);
    rig.tick_until("the idle one closes", |_| is_closed(&mut idle));
    let hero = rig.server.spawn(Hero::default()).unwrap();
    rig.tick_until("the player still gets news", |rig| page.frame(rig).contains(hero));
}

#[test]
fn a_flood_waits_in_its_own_socket_and_holds_up_nobody() {
    const FLOOD: u64 = 8 * WEBSOCKET_QUEUE as u64;
    let mut rig = Rig::new();
    let mut flooder = connect(rig.addr, None).unwrap();
    (0..FLOOD).for_each(|_| flooder.write(Message::binary(vec![0; 8])).unwrap());
    flooder.flush().unwrap();
    let mut read = 0;
    rig.tick_until("all of it is read", |rig| {
        let before = std::mem::replace(&mut read, rig.server.counters().datagrams_dropped);
        assert!(read - before <= WEBSOCKET_QUEUE as u64);
        read == FLOOD
    });
    Page::join(&mut rig, 1);
}

#[test]
fn a_login_hook_sees_the_ordinary_address_of_a_page() {
    let (mut rig, (sender, addrs)) = (Rig::new(), std::sync::mpsc::channel());
    rig.server.set_login_hook(move |login| {
        sender.send(login.addr).unwrap();
        bunchwire::Answer::Admit
    });
    let page = Page::join(&mut rig, 1);
    assert_eq!(addrs.try_recv().ok(), page.socket.get_ref().local_addr().ok());
}

fn forwarded(rig: &Rig, hops: &str) -> Result<Socket, u16> {
    connect(rig.addr, Some(("X-Forwarded-For", hops)))
}

#[test]
fn the_game_sees_the_forwarded_address_only_if_the_proxy_is_trusted() {
    for (site, seen) in [
        (Site::local(0).trust_proxy("127.0.0.0/8"), "192.0.2.1"),
        (Site::local(0).trust_proxy("192.0.2.1"), "127.0.0.1"),
        (Site::local(0), "127.0.0.1"),
    ] {
        let (mut rig, (sender, addrs)) = (Rig::with(&setup(), site), std::sync::mpsc::channel());
        rig.server.set_login_hook(move |login| {
            sender.send(login.addr).unwrap();
            bunchwire::Answer::Admit
        });
        let _page = Page::join_over(forwarded(&rig, "192.0.2.9, 192.0.2.1").unwrap(), &mut rig, 1);
        assert_eq!(addrs.try_recv().unwrap().ip().to_string(), seen);
        // The limits on key exchanges and on seats go by this one.
        let connection = rig.server.connections().next().unwrap();
        assert_eq!(connection.addr.ip().to_canonical().to_string(), seen);
    }
}

#[test]
fn behind_a_trusted_proxy_each_forwarded_host_has_its_own_limit() {
    let mut rig = Rig::with(&setup(), Site::local(0).trust_proxy("127.0.0.1"));
    let neighbour = |rig: &Rig, n| forwarded(rig, &format!("2001:db8::{n}"));
    let mut crowd =
        Vec::from_iter((0..HTTP_CONNECTIONS_PER_HOST).map(|n| neighbour(&rig, n).unwrap()));
    assert_eq!(neighbour(&rig, 999).err(), Some(429));
    assert!(forwarded(&rig, "2001:db8:1::1").is_ok() && connect(rig.addr, None).is_ok());
    crowd.pop();
    rig.tick_until("its place is free", |rig| neighbour(rig, 999).is_ok());
}
