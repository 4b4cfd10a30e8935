//! What the subcommands that serve have in common: their addresses, and their loop.

use std::net::{Ipv4Addr, SocketAddr};

use bunchwire::host::{ServerHost, Site};

use crate::interrupt::Interrupt;
use crate::output;
use crate::referee::Referee;
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Http {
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
    pub fn site(&self) -> Option<Site> {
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

pub fn listen_addr(text: &str) -> Result<SocketAddr, &'static str> {
    let addr = text.replacen("localhost:", "127.0.0.1:", 1).parse();
    addr.map_err(|_| "write an IP address and a port up to 65535, as in 0.0.0.0:7777 or [::1]:0")
}

/// Runs a server and its console until it has shut down. A replay has no `game`.
pub fn serve(
    server: &mut ServerHost,
    mut game: Option<Referee>,
    mut warnings: Vec<String>,
    json: bool,
) -> anyhow::Result<()> {
    if server.dashboard().is_some_and(|it| !it.addr.ip().is_loopback()) {
        warnings.push("HTTP is not encrypted: whoever is on the path can read the token".into());
    }
    let signals = if server.is_under_agones() { Interrupt::CTRL_C } else { Interrupt::BOTH };
    let prompt = if game.is_some() { "server> " } else { "replay> " };
    let mut terminal = Terminal::open(json, prompt, Interrupt::catch(signals)?);
    let Terminal { console, interrupt, stdout, .. } = &mut terminal;
    console.announce(server);
    warnings.into_iter().for_each(|warning| console.warn(warning));
    let mut has_log = true;
    while server.tick() {
        if interrupt.is_raised() {
            console.quit_server(server);
        }
        if let Some(failure) = stdout.failure().filter(|_| has_log) {
            // A lost log is no reason to cut a match short.
            output::warn(&format!("{failure}; the server quits when its players have gone"));
            let timeout = server.settings().drain_timeout;
            server.drain(timeout);
            has_log = false;
        }
        while let Some(event) = server.poll_event() {
            if let Some(Err(error)) = game.as_mut().map(|game| game.on_event(server, &event)) {
                console.warn(error.to_string());
            }
            console.on_server_event(server, &event);
        }
        game.iter_mut().try_for_each(|game| game.tick(server))?;
        console.run_on_server(server);
    }
    terminal.close()
}
