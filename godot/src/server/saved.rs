//! The game's own values in a checkpoint.

use std::cell::RefCell;
use std::collections::BTreeMap;

use bunchwire::Server;
use godot::global::{bytes_to_var, var_to_bytes};
use godot::prelude::*;

use crate::error::Result;
use crate::variant::check_boxed;

/// The server takes values only at the end of a frame, and a script saves at any time.
#[derive(Default)]
pub struct Saved(RefCell<BTreeMap<String, Vec<u8>>>);

impl Saved {
    pub fn set(&self, name: String, value: &Variant) -> Result {
        check_boxed(value, 0)?;
        self.0.borrow_mut().insert(name, var_to_bytes(value).to_vec());
        Ok(())
    }

    pub fn get(&self, server: &Server, name: &str) -> Result<Option<Variant>> {
        let bytes = match self.0.borrow().get(name) {
            Some(bytes) => Some(bytes.clone()),
            None => server.saved::<Vec<u8>>(name)?,
        };
        Ok(bytes.map(|it| bytes_to_var(&it.into())))
    }

    pub fn hand_to(&self, server: &mut Server) {
        server.save_with(|saver| {
            self.0.take().iter().for_each(|(name, bytes)| saver.set(name, bytes))
        });
    }
}
