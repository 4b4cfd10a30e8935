//! A matchmaker's tickets, and a login hook that asks a backend before it answers.
//!
//! It runs on the test kit, so it needs no sockets: `cargo run --example matchmaker`.

use std::error::Error;
use std::sync::mpsc;
use std::time::Duration;

use bunchwire::testkit::Testbed;
use bunchwire::{Answer, ClientEvent, Login, Schema, Setup, Ticket, TicketKey, Url, UrlError};

/// What the matchmaker hands a player: the server's address and key, and a signed ticket.
fn find_match(key: &TicketKey, bed: &Testbed, account: &str, name: &str) -> Result<Url, UrlError> {
    let (server_key, expires) = (bed.server.public_key(), bed.now() + Duration::from_secs(30));
    key.issue(&Ticket::new(account, name, Testbed::SERVER_ADDR, server_key, expires))
}

/// Stands for a web service, which a real game would call on another thread.
fn ask_backend(login: &Login) -> Answer {
    match login.unique_id.as_deref() {
        Some("ticket:account-13") => Answer::Refuse("this account is suspended".into()),
        _ => Answer::Admit,
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    // A real secret is random, and only the matchmaker and its servers have it.
    let key = TicketKey::new(b"an example's secret, 32 bytes or more")?;
    let mut bed = Testbed::new(Setup::new(Schema::builder().build()?), 1)?;

    let (requests, logins) = mpsc::channel();
    bed.server.require_tickets(key.clone());
    bed.server.set_login_hook(move |login| match requests.send(login.clone()) {
        Ok(()) => Answer::Later,
        Err(_) => Answer::Refuse("the backend is down".into()),
    });
    bed.on_client_event(|_, _, event| match event {
        ClientEvent::Joined { name, resumed: false, .. } => println!("  joined as {name}"),
        ClientEvent::Joined { name, resumed: true, .. } => println!("  resumed as {name}"),
        ClientEvent::Closed(ending) => println!("  {ending}"),
        _ => {}
    });

    let anns = find_match(&key, &bed, "account-7", "Ann")?;
    let bobs = find_match(&key, &bed, "account-13", "Bob#1234")?;
    for (story, computer, url, seconds) in [
        ("Bob has a ticket, but the backend objects", "Bob", &bobs, 1),
        ("Eve has none", "Eve", &"127.0.0.1?PlayerName=Ann".parse()?, 1),
        ("Ann plays for two minutes, and crashes", "Ann", &anns, 120),
        ("Eve finds Ann's old ticket", "Eve", &anns, 1),
        ("Ann comes back with the same ticket", "Ann", &anns, 1),
    ] {
        println!("{story}:");
        let (peer, end) = (bed.add_client(computer), bed.now() + Duration::from_secs(seconds));
        bed[peer].open(url)?;
        while bed.now() < end {
            bed.step_with(|server| {
                for login in logins.try_iter() {
                    server.answer_login(login.id, ask_backend(&login));
                }
            });
        }
        bed.kill(peer);
    }
    Ok(())
}
