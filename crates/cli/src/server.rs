//! `bunchwire server`: the sample game's dedicated server.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use bunchwire::host::{Clock, HostError, ServerHost, Site};
use bunchwire::internals::server_is_capturing;
use bunchwire_sample::Game;

use crate::interrupt::Interrupt;
use crate::options::{Capture, Endpoint, Loaded, output_file, seconds};
use crate::output;
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen; port 0 picks a free one [default: all interfaces, at the Port setting]
    #[arg(long, value_name = "ADDR", value_parser = listen_addr)]
    listen: Option<SocketAddr>,
    /// Fill the world with bots and pickups
    #[arg(long = "match")]
    has_match: bool,
    /// Be the game's next build, whose crates have a weight, to try mixed versions with
    #[arg(long = "patched")]
    is_patched: bool,
    /// Restore the match from this file if it exists, and keep the file current
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    #[arg(value_parser = output_file())]
    checkpoint: Option<PathBuf>,
    /// Wait this long for the server that has the port or the checkpoint to hand over
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "checkpoint")]
    take_over: Option<Duration>,
    #[command(flatten)]
    http: Http,
    #[command(flatten)]
    endpoint: Endpoint,
    #[command(flatten)]
    capture: Capture,
}

#[derive(clap::Args)]
struct Http {
    /// Serve the dashboard, the game's page and metrics; a bare port is on loopback
    #[arg(long = "http", value_name = "ADDR", value_parser = http_addr)]
    addr: Option<SocketAddr>,
    /// The dashboard's token [default: a random one]
    #[arg(
        long = "http-token",
        value_name = "TOKEN",
        env = "BUNCHWIRE_HTTP_TOKEN",
        hide_env_values = true
    )]
    token: Option<String>,
    /// Let pages from this origin join too, as in https://game.example
    #[arg(long = "allow-origin", value_name = "ORIGIN", requires = "addr")]
    origins: Vec<String>,
    /// Believe the X-Forwarded-For header of a proxy at this address, or in a network as in 10.0.0.0/8
    #[arg(long = "trust-proxy", value_name = "IP", requires = "addr")]
    proxies: Vec<String>,
}

impl Http {
    fn site(&self) -> Option<Site> {
        let site = self.token.iter().fold(Site::at(self.addr?), Site::token);
        let site = self.proxies.iter().map(String::as_str).fold(site, Site::trust_proxy);
        Some(self.origins.iter().map(String::as_str).fold(site, Site::allow_origin))
    }
}

fn http_addr(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.trim_start_matches(':').parse();
    let addr = port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| listen_addr(text));
    addr.map_err(|_| "write a port, as in 7780, or an IP address and a port, as in 0.0.0.0:7780")
}

fn listen_addr(text: &str) -> Result<SocketAddr, &'static str> {
    let addr = text.replacen("localhost:", "127.0.0.1:", 1).parse();
    addr.map_err(|_| "write an IP address and a port up to 65535, as in 0.0.0.0:7777 or [::1]:0")
}

/// Tries again for as long as a port is in use, and there is `patience`.
fn once_free<T>(
    started: Instant,
    patience: Duration,
    mut listen: impl FnMut() -> Result<T, HostError>,
) -> Result<T, HostError> {
    loop {
        match listen() {
            Err(HostError::Socket(error))
                if error.kind() == ErrorKind::AddrInUse && started.elapsed() < patience =>
            {
                std::thread::sleep(Duration::from_millis(10))
            }
            outcome => return outcome,
        }
    }
}

pub fn run(args: &Args, json: bool) -> anyhow::Result<()> {
    let Loaded { mut setup, keys, mut warnings } = args.endpoint.load()?;
    if args.is_patched {
        setup.schema = bunchwire_sample::patched_setup().schema;
    }
    let (started, patience) = (Instant::now(), args.take_over.unwrap_or_default());
    let mut server = once_free(started, patience, || match args.listen {
        Some(addr) => ServerHost::bind(&setup, addr, keys.clone()),
        None => ServerHost::listen(&setup, keys.clone()),
    })?;
    if let Some(file) = &args.checkpoint {
        server.take_over(file, patience.saturating_sub(started.elapsed()))?;
    }
    let is_exposed = once_free(started, patience, || {
        let site = args.http.site().map(|site| bunchwire_play::add_page(site, &server));
        site.map_or(Ok(false), |site| Ok(!server.serve(site)?.addr.ip().is_loopback()))
    })?;
    if is_exposed {
        warnings.push("HTTP is not encrypted: whoever is on the path can read the token".into());
    }
    args.capture.file.iter().try_for_each(|file| server.capture(file))?;
    let mut game = Game::new(&mut server, Clock::new().now().as_micros() as u64)?;
    if server.is_restored() {
        game.resume_match(&mut server)?;
    } else if args.has_match {
        game.start_match(&mut server)?;
    }

    let signals = if server.is_under_agones() { Interrupt::CTRL_C } else { Interrupt::BOTH };
    let mut terminal = Terminal::open(json, "server> ", Interrupt::catch(signals)?)?;
    let Terminal { console, interrupt, log, .. } = &mut terminal;
    console.announce(&server);
    warnings.into_iter().for_each(|warning| console.warn(warning));
    let mut has_log = true;
    while server.tick() {
        if interrupt.is_raised() {
            console.quit_server(&mut server);
        }
        if let Some(failure) = log.failure().filter(|_| has_log) {
            // A lost log is no reason to cut a match short.
            output::warn(&format!("{failure}; the server quits when its players have gone"));
            let timeout = server.settings().drain_timeout;
            server.drain(timeout);
            has_log = false;
        }
        while let Some(event) = server.poll_event() {
            if let Err(error) = game.on_event(&mut server, &event) {
                console.warn(error.to_string());
            }
            console.on_server_event(&mut server, &event);
        }
        game.tick(&mut server)?;
        console.run_on_server(&mut server);
    }
    terminal.close()?;
    args.capture.verdict(server_is_capturing(&mut server))
}
