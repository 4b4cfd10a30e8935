//! The game's check of each login.

use std::sync::mpsc::{self, Receiver};

use bunchwire::{Answer, Login, Server};
use godot::prelude::*;

/// The library's hook may run on any thread, and a script may not. So logins wait for the frame.
pub struct Logins(Receiver<Login>);

impl Logins {
    pub fn review(server: &mut Server) -> Self {
        let (ask, asked) = mpsc::channel();
        server.set_login_hook(move |login| {
            _ = ask.send(login.clone());
            Answer::Later
        });
        Self(asked)
    }

    pub fn next(&self) -> Option<Login> {
        self.0.try_recv().ok()
    }
}

/// Only `true` admits, so that a check that has failed or been freed lets nobody in.
pub fn ask(check: &Callable, login: &Login) -> Answer {
    if check.is_null() {
        return Answer::Admit;
    }
    let mut options = VarDictionary::new();
    login.url.options().for_each(|(name, value)| options.set(name, value));
    let answer = check.callv(&varray![&*login.name, &options]);
    match answer.try_to::<String>() {
        _ if answer == true.to_variant() => Answer::Admit,
        Ok(reason) => Answer::Refuse(reason),
        Err(_) => Answer::Refuse("the server has refused the login".into()),
    }
}
