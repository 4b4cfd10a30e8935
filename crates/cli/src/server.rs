//! `bunchwire server`: the sample game's dedicated server.

use std::net::SocketAddr;

use bunchwire::host::{Clock, ServerHost};
use bunchwire_sample::Game;

use crate::options::{Capture, Endpoint, Loaded};
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen; port 0 picks a free one [default: all interfaces, at the Port setting]
    #[arg(long, value_name = "ADDR", value_parser = listen_addr)]
    listen: Option<SocketAddr>,
    /// Fill the world with bots and pickups
    #[arg(long = "match")]
    has_match: bool,
    #[command(flatten)]
    endpoint: Endpoint,
    #[command(flatten)]
    capture: Capture,
}

fn listen_addr(text: &str) -> Result<SocketAddr, &'static str> {
    let addr = text.replacen("localhost:", "127.0.0.1:", 1).parse();
    addr.map_err(|_| "write an IP address and a port up to 65535, as in 0.0.0.0:7777 or [::1]:0")
}

pub fn run(args: &Args, json: bool) -> anyhow::Result<()> {
    let Loaded { setup, keys, warnings } = args.endpoint.load()?;
    let mut server = match args.listen {
        Some(addr) => ServerHost::bind(&setup, addr, keys)?,
        None => ServerHost::listen(&setup, keys)?,
    };
    args.capture.file.iter().try_for_each(|file| server.capture(file))?;
    let mut game = Game::new(&mut server, Clock::new().now().as_micros() as u64)?;
    if args.has_match {
        game.start_match(&mut server)?;
    }

    let mut terminal = Terminal::open(json, "server> ")?;
    let Terminal { console, interrupt, .. } = &mut terminal;
    console.announce(&server, server.local_addr());
    warnings.into_iter().for_each(|warning| console.warn(warning));
    while server.tick() {
        if interrupt.is_raised() {
            console.quit_server(&mut server);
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
    terminal.close();
    Ok(())
}
