//! `bunchwire client`: a headless client.

use bunchwire::Url;
use bunchwire::host::ClientHost;
use bunchwire::internals::client_is_capturing;

use crate::interrupt::Interrupt;
use crate::options::{Capture, Endpoint, Game, Loaded};
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A server to open at once, such as 127.0.0.1:7777?PlayerName=Ann
    url: Option<Url>,
    #[command(flatten)]
    game: Game,
    #[command(flatten)]
    endpoint: Endpoint,
    #[command(flatten)]
    capture: Capture,
}

pub fn run(args: &Args, json: bool) -> anyhow::Result<()> {
    let Loaded { setup, keys, warnings } = args.game.load(&args.endpoint)?;
    let mut client = ClientHost::new(&setup, keys)?;
    args.capture.file.iter().try_for_each(|file| client.capture(file))?;
    if let Some(url) = &args.url {
        client.open(url)?;
    }

    let mut terminal = Terminal::open(json, "client> ", Interrupt::catch(Interrupt::BOTH)?);
    let Terminal { console, interrupt, stdout, .. } = &mut terminal;
    warnings.into_iter().for_each(|warning| console.warn(warning));
    while client.tick() {
        if interrupt.is_raised() || stdout.failure().is_some() {
            console.quit_client(&mut client);
        }
        while let Some(event) = client.poll_event() {
            console.on_client_event(&client, &event);
        }
        console.run_on_client(&mut client);
    }
    terminal.close()?;
    args.capture.verdict(client_is_capturing(&mut client))
}
