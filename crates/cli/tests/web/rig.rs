//! A server that ticks when the test says so, on the test's own clock.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use bunchwire::host::{ClientHost, ServerHost, Site};
use bunchwire::{Actor, ConsoleCommand, Schema, Server, ServerEvent, Setup};
use serde_json::Value;

pub const TOKEN: &str = "a-token-for-the-tests";

#[derive(Actor, Default)]
#[net(cull_distance = 100.0)]
pub struct Hero {
    #[net(position)]
    pub position: [f32; 3],
}

pub fn setup() -> Setup {
    let mut setup = Setup::new(Schema::builder().actor::<Hero>().build().unwrap());
    setup.settings.no_timeouts = true;
    setup
}

pub struct Response {
    pub status: u16,
    pub head: String,
    pub body: String,
}

/// Sends `request`, a request line with any headers, and reads the whole response.
pub fn http(addr: SocketAddr, request: &str, body: &str) -> Response {
    let mut stream = TcpStream::connect(addr).unwrap();
    let length = body.len();
    let rest =
        format!("Host: {addr}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}");
    stream.write_all(format!("{request}\r\n{rest}").as_bytes()).unwrap();
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    let (head, body) = text.split_once("\r\n\r\n").unwrap();
    Response { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
}

pub struct Rig {
    pub server: ServerHost,
    pub addr: SocketAddr,
    pub now: Duration,
    pub events: Vec<ServerEvent>,
    pub udp_clients: Vec<ClientHost>,
    pub on_command: fn(&mut Server, ConsoleCommand),
}

impl Rig {
    pub fn new() -> Self {
        Self::with(&setup(), Site::local(0))
    }

    pub fn with(setup: &Setup, site: Site) -> Self {
        let mut server = ServerHost::bind(setup, ([127, 0, 0, 1], 0).into(), None).unwrap();
        let addr = server.serve(site.token(TOKEN)).unwrap().addr;
        Self {
            server,
            addr,
            now: Duration::ZERO,
            events: Vec::new(),
            udp_clients: Vec::new(),
            on_command: |_, _| {},
        }
    }

    pub fn tick(&mut self) {
        self.now += Duration::from_millis(10);
        self.server.begin_frame(self.now);
        while let Some(event) = self.server.poll_event() {
            if let ServerEvent::Joined { player, resumed: false, .. } = event {
                let hero = self.server.spawn(Hero::default()).unwrap();
                self.server.possess(player, hero).unwrap();
            }
            match event {
                ServerEvent::Command(command) => (self.on_command)(&mut self.server, command),
                event => self.events.push(event),
            }
        }
        self.server.end_frame(self.now);
        for client in &mut self.udp_clients {
            client.begin_frame(self.now);
            while client.poll_event().is_some() {}
            client.end_frame(self.now);
        }
    }

    pub fn tick_until(&mut self, what: &str, mut is_so: impl FnMut(&mut Self) -> bool) {
        let started = Instant::now();
        while !is_so(self) {
            assert!(started.elapsed().as_secs() < 45, "gave up waiting until {what}");
            self.tick();
            thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn open_over_udp(&mut self, name: &str) {
        let mut client = ClientHost::new(&setup(), None).unwrap();
        let url = format!("{}?PlayerName={name}", self.server.local_addr());
        client.open(&url.parse().unwrap()).unwrap();
        self.udp_clients.push(client);
    }

    pub fn join_over_udp(&mut self, name: &str) {
        self.open_over_udp(name);
        self.tick_until("the player joins", |rig| {
            rig.udp_clients.iter().all(|it| it.pawn().is_some())
        });
    }

    /// Ticks until the request is answered.
    pub fn request(&mut self, request: &str, body: &str) -> Response {
        let addr = self.addr;
        thread::scope(|scope| {
            let exchange = scope.spawn(|| http(addr, request, body));
            self.tick_until("the response comes", |_| exchange.is_finished());
            exchange.join().unwrap()
        })
    }

    pub fn get(&mut self, path: &str) -> Response {
        self.request(&format!("GET {path} HTTP/1.1"), "")
    }

    /// The dashboard's data: `status` or `map`, with any query.
    pub fn data(&mut self, path: &str) -> Value {
        self.authorised("GET", path, "")
    }

    pub fn console(&mut self, line: &str) -> Value {
        self.authorised("POST", "console", line)
    }

    pub fn authorised(&mut self, method: &str, path: &str, body: &str) -> Value {
        let request =
            format!("{method} /dashboard/{path} HTTP/1.1\r\nAuthorization: Bearer {TOKEN}");
        let response = self.request(&request, body);
        assert_eq!(response.status, 200, "{}", response.body);
        serde_json::from_str(&response.body).unwrap()
    }
}
