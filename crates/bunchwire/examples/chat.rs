//! A game's own kind of channel: chat, which the server passes on to everybody.
//!
//! It runs on the test kit, so it needs no sockets: `cargo run --example chat`.

use std::collections::BTreeMap;
use std::error::Error;

use bunchwire::config::Config;
use bunchwire::testkit::{Conditions, Testbed};
use bunchwire::{
    ChannelEvent, ChannelId, ClientEvent, PlayerId, Schema, Server, ServerEvent, Setup,
};

const INI: &str = "
[/Script/Engine.NetDriver]
+ChannelDefinitions=(ChannelName=Chat, StaticChannelIndex=-1, bClientOpen=true)
";

/// The players that have a chat channel open.
#[derive(Default)]
struct Room {
    listeners: BTreeMap<PlayerId, ChannelId>,
}

impl Room {
    fn on_event(&mut self, server: &mut Server, event: &ServerEvent) {
        match event {
            ServerEvent::Channel { player, channel, event: ChannelEvent::Opened(kind), .. }
                if kind == "Chat" =>
            {
                self.listeners.insert(*player, *channel);
            }
            ServerEvent::Channel {
                player, channel, event: ChannelEvent::Received(bytes), ..
            } if self.listeners.get(player) == Some(channel) => {
                let name = server.player(*player).map(|player| player.name).unwrap_or_default();
                let line = format!("<{name}> {}", String::from_utf8_lossy(bytes));
                for &listener in self.listeners.values() {
                    // A listener that has left or is too far behind misses the line.
                    server.send_on(listener, line.as_bytes(), true).ok();
                }
            }
            ServerEvent::Left { player, .. } => _ = self.listeners.remove(player),
            _ => {}
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut config = Config::default();
    config.read("DefaultEngine.ini", INI.as_bytes())?;
    let mut setup = Setup::new(Schema::builder().build()?);
    setup.settings = config.settings()?;

    let (mut bed, mut room) = (Testbed::new(setup, 1)?, Room::default());
    bed.on_server_event(move |server, event| room.on_event(server, event));
    bed.on_client_event(|_, client, event| {
        if let ClientEvent::Channel { event: ChannelEvent::Received(bytes), .. } = event {
            let (name, line) = (&client.players()[0].name, String::from_utf8_lossy(bytes));
            println!("{name} reads {line:?}");
        }
    });

    let (ann, bob) = (bed.join("Ann"), bed.join("Bob"));
    let (anns, bobs) = (bed[ann].open_channel("Chat")?, bed[bob].open_channel("Chat")?);
    bed.settle();

    // Reliable messages arrive once and in order, whatever the link loses.
    bed.network.set_all(Conditions::CLEAN.with_loss(0.3));
    bed[ann].send_on(anns, b"Ready?", true)?;
    bed.steps(60);
    bed[bob].send_on(bobs, b"Go!", true)?;
    bed.steps(60);
    Ok(())
}
