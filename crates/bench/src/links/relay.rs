//! A UDP relay for one client on loopback, with loss, delay, jitter and a bottleneck. It shares no code with the
//! test kit's network, so that each is a check on the other.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use bunchwire::testkit::Conditions;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const POLL_INTERVAL: Duration = Duration::from_micros(500);

pub(super) struct Relay {
    socket: UdpSocket,
    server: SocketAddr,
    client: Option<SocketAddr>,
    link: Conditions,
    /// When the bottleneck will have sent what it has, toward the server and toward the client.
    busy_until: [Instant; 2],
    /// By time of arrival, and then by order of sending.
    in_flight: BTreeMap<(Instant, u64), (SocketAddr, Vec<u8>)>,
    count: u64,
    random: Xoshiro256PlusPlus,
}

impl Relay {
    pub fn new(server: SocketAddr) -> io::Result<Self> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        socket.set_nonblocking(true)?;
        Ok(Self {
            socket,
            server,
            client: None,
            link: Conditions::CLEAN,
            busy_until: [Instant::now(); 2],
            in_flight: BTreeMap::new(),
            count: 0,
            random: Xoshiro256PlusPlus::seed_from_u64(0),
        })
    }

    pub fn addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    pub fn set_link(&mut self, link: Conditions) {
        self.link = link;
    }

    pub fn run_until(&mut self, end: Instant) -> io::Result<()> {
        let mut buffer = [0; 2048];
        loop {
            match self.socket.recv_from(&mut buffer) {
                Ok((len, from)) => self.take(from, &buffer[..len]),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    let now = Instant::now();
                    while let Some(due) =
                        self.in_flight.first_entry().filter(|it| it.key().0 <= now)
                    {
                        let (to, datagram) = due.remove();
                        self.socket.send_to(&datagram, to)?;
                    }
                    if now >= end {
                        return Ok(());
                    }
                    std::thread::sleep(POLL_INTERVAL.min(end - now));
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn take(&mut self, from: SocketAddr, datagram: &[u8]) {
        let (is_to_client, client) = (from == self.server, *self.client.get_or_insert(from));
        let (link, mut leaves) = (self.link, Instant::now());
        if let Some(bandwidth) = link.bandwidth {
            let busy_until = &mut self.busy_until[usize::from(is_to_client)];
            if *busy_until > leaves + link.buffer {
                return;
            }
            leaves =
                leaves.max(*busy_until) + Duration::from_secs(datagram.len() as u64) / bandwidth;
            *busy_until = leaves;
        }
        if !self.random.random_bool(link.loss) {
            let arrives = leaves + link.lag + link.jitter.mul_f64(self.random.random());
            let to = if is_to_client { client } else { self.server };
            self.count += 1;
            self.in_flight.insert((arrives, self.count), (to, datagram.to_vec()));
        }
    }
}
