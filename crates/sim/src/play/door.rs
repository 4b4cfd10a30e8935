//! How players say who they are, and the login hook that they meet.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bunchwire::testkit::Testbed;
use bunchwire::{Answer, Envelope, Login, Server, Ticket, TicketKey, Url};

use crate::dice::Dice;

/// What a returning player is found by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    Key,
    Ticket,
    Hook,
}

impl Identity {
    /// Whether a player can be found again, and so be kept.
    pub fn finds_players(self, envelope: Envelope) -> bool {
        self != Self::Key || envelope == Envelope::Sealed
    }
}

pub struct Door {
    identity: Identity,
    tickets: TicketKey,
    /// What the hook has been asked since the checker last looked.
    asked: Arc<Mutex<Vec<Login>>>,
    /// What it has put off.
    waiting: Vec<Login>,
}

/// One who asks to come in.
pub struct Guest {
    pub name: String,
    pub account: String,
    pub visit: usize,
    pub is_banned: bool,
    pub ticket_expires: Option<Duration>,
}

impl Door {
    pub fn new(identity: Identity) -> Self {
        let tickets = TicketKey::new(&[7; 32]).expect("the secret is long enough");
        Self { identity, tickets, asked: Arc::default(), waiting: Vec::new() }
    }

    /// Has a new server use this door.
    pub fn install(&mut self, server: &mut Server) {
        self.waiting.clear();
        if self.identity == Identity::Ticket {
            server.require_tickets(self.tickets.clone());
        }
        let (identity, asked) = (self.identity, self.asked.clone());
        server.set_login_hook(move |login| {
            asked.lock().expect("no holder panics").push(login.clone());
            if is_slow(login) { Answer::Later } else { answer(identity, login) }
        });
    }

    /// When a ticket that is issued now ends, if there are tickets: soon enough to matter.
    pub fn ticket_expiry(&self, now: Duration, dice: &mut Dice) -> Option<Duration> {
        let expires = Duration::from_secs(now.as_secs() + dice.one_of([0, 2, 4, 4, 1000]));
        (self.identity == Identity::Ticket).then_some(expires)
    }

    pub fn url(&self, server: &Server, guest: &Guest, dice: &mut Dice) -> Url {
        let Guest { name, account, visit, .. } = guest;
        let (mut url, name) = match self.identity {
            Identity::Ticket => {
                let (key, expires) = (server.public_key(), guest.ticket_expires);
                let expires = expires.unwrap_or(server.now() + Duration::from_secs(100_000));
                let ticket = Ticket::new(account, name, Testbed::SERVER_ADDR, key, expires);
                let mut url = self.tickets.issue(&ticket).expect("the ticket fits a URL");
                // A plain connection could not check it.
                url.remove_option("ServerKey");
                (url.without_address(), format!("guest-{name}"))
            }
            Identity::Key | Identity::Hook => (Url::default(), name.clone()),
        };
        let flags = [("Banned", guest.is_banned), ("Slow", dice.chance(0.3))];
        let flags = flags.into_iter().filter(|&(_, is_set)| is_set).map(|(flag, _)| (flag, "1"));
        let visit = visit.to_string();
        let options = [("PlayerName", name.as_str()), ("Account", account), ("Visit", &visit)];
        for (option, value) in options.into_iter().chain(flags) {
            url.set_option(option, value).expect("the option fits a URL");
        }
        url
    }

    /// The logins that the hook has seen since the last call.
    pub fn take_logins(&mut self) -> Vec<Login> {
        let logins = std::mem::take(&mut *self.asked.lock().expect("no holder panics"));
        self.waiting.extend(logins.iter().filter(|login| is_slow(login)).cloned());
        logins
    }

    /// Answers some of the logins that the hook put off, and says how many were still waiting.
    pub fn answer_some(&mut self, server: &mut Server, dice: &mut Dice) -> usize {
        let due = self.waiting.extract_if(.., |_| dice.chance(0.2));
        due.filter(|login| server.answer_login(login.id, answer(self.identity, login))).count()
    }

    pub fn is_settled(&self) -> bool {
        self.waiting.is_empty()
    }
}

fn is_slow(login: &Login) -> bool {
    login.url.option("Slow").is_some()
}

fn answer(identity: Identity, login: &Login) -> Answer {
    match login.url.option("Account") {
        _ if login.url.option("Banned").is_some() => Answer::Refuse("banned".into()),
        Some(account) if identity == Identity::Hook => Answer::AdmitAs(account.into()),
        _ => Answer::Admit,
    }
}
