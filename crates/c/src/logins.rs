//! The login hook, as events and answers.

use std::sync::mpsc::{self, Receiver};

use bunchwire::{Answer, Login, LoginId, Server};

use crate::bw_status::*;
use crate::endpoint::End;
use crate::error::Result;
use crate::numbered::Numbered;

/// A login that waits for `bw_answer_login`. 0 is none.
pub type bw_login = u64;

#[derive(Default)]
pub struct Logins {
    /// Those that the game has yet to hear of, if it reviews them.
    asked: Option<Receiver<Login>>,
    waiting: Numbered<LoginId>,
}

impl Logins {
    pub fn review(&mut self, server: &mut Server) {
        let (ask, asked) = mpsc::channel();
        self.asked = Some(asked);
        server.set_login_hook(move |login| {
            _ = ask.send(login.clone());
            Answer::Later
        });
    }

    pub fn poll(&mut self) -> Option<(bw_login, Login)> {
        let login = self.asked.as_ref()?.try_recv().ok()?;
        Some((self.waiting.number(login.id, login.id.connection()), login))
    }

    pub fn answer(&mut self, server: &mut Server, login: bw_login, answer: Answer) -> Result {
        let id = self.waiting.get(login);
        self.waiting.end(login);
        if id.is_some_and(|id| server.answer_login(id, answer)) {
            return Ok(());
        }
        Err(BW_ERROR_NO_PLAYER
            .because(format_args!("login {login} has been answered, or has left")))
    }

    pub fn sweep(&mut self, end: &End<'_>) {
        self.waiting.sweep(end);
    }
}
