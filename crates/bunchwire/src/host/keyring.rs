//! The keys that a client's host brings to each server: the player's own, and the server's pin.

use std::collections::HashMap;

use super::{KeyError, KeyStore, system_seed};
use crate::{PublicKey, SecretKey, Url};

pub(super) struct Keyring {
    store: Option<KeyStore>,
    /// The players' keys when there is no store.
    passing_keys: HashMap<String, SecretKey>,
    /// The pins that the store would not take.
    passing_pins: HashMap<String, PublicKey>,
}

/// What is known of a server's key.
pub(super) struct Pin {
    /// The `host:port` that it is kept under.
    pub server: String,
    pub key: Option<PublicKey>,
    /// What to tell the player if the server has another.
    pub advice: String,
}

impl Keyring {
    pub fn new(store: Option<KeyStore>) -> Self {
        Self { store, passing_keys: HashMap::new(), passing_pins: HashMap::new() }
    }

    pub fn player_key(&mut self, url: &Url) -> Result<SecretKey, KeyError> {
        let (name, fresh) =
            (url.player_name().unwrap_or("Player"), || SecretKey::from_bytes(system_seed()));
        match &self.store {
            Some(store) => store.player_secret(name),
            None => Ok(self.passing_keys.entry(name.into()).or_insert_with(fresh).clone()),
        }
    }

    /// `None` if there is no store, or the URL has a key of its own.
    pub fn pin_of(&self, url: &Url, server: String) -> Result<Option<Pin>, KeyError> {
        let Some(store) = self.store.as_ref().filter(|_| url.option("ServerKey").is_none()) else {
            return Ok(None);
        };
        let key = store.pinned(&server)?.or(self.passing_pins.get(&server).copied());
        let file = store.pin_path(&server);
        let advice = format!("if you trust the new key, delete {} and try again", file.display());
        Ok(Some(Pin { server, key, advice }))
    }

    /// If the store fails, the pin still holds for as long as this keyring does.
    pub fn pin(&mut self, server: String, key: PublicKey) -> Result<(), KeyError> {
        let outcome = self.store.iter().try_for_each(|store| store.pin(&server, key));
        outcome.inspect_err(|_| _ = self.passing_pins.insert(server, key))
    }
}
