//! A server's checkpoint, on either transport, and the game's own part of it.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use bunchwire::Server;
use bunchwire::internals::Checkpoints;

use crate::bw_status::*;
use crate::error::Result;

#[derive(Default)]
pub struct Saving {
    /// Clients would know a new process for the same server.
    has_lasting_identity: bool,
    file: Option<Checkpoints>,
    /// The server takes values only within a frame, and C may save at any time.
    unsaved: BTreeMap<String, Vec<u8>>,
}

impl Saving {
    pub fn new(has_lasting_identity: bool) -> Self {
        Self { has_lasting_identity, ..Self::default() }
    }

    pub fn open(&mut self, server: &mut Server, path: &Path, patience: Duration) -> Result {
        if self.file.is_some() {
            return Err(BW_ERROR_INVALID.because("the server has a checkpoint already"));
        }
        if !self.has_lasting_identity {
            let cause = "clients refuse a server that comes back with another key";
            return Err(BW_ERROR_CONFIG.because(format_args!(
                "a checkpoint needs a `state_dir` or a `secret_key`: {cause}"
            )));
        }
        self.file = Some(Checkpoints::open(server, path, patience)?);
        Ok(())
    }

    pub fn save(&mut self, name: &str, bytes: &[u8]) {
        if self.file.is_some() {
            self.unsaved.insert(name.into(), bytes.into());
        }
    }

    pub fn saved(&self, server: &Server, name: &str) -> Result<Vec<u8>> {
        if let Some(bytes) = self.unsaved.get(name) {
            return Ok(bytes.clone());
        }
        let saved = server.saved(name).map_err(|error| BW_ERROR_TYPE.because(error))?;
        saved
            .ok_or_else(|| BW_ERROR_NOT_FOUND.because(format_args!("nothing is saved as {name:?}")))
    }

    pub fn after_dispatch(&mut self, server: &mut Server) {
        self.file.iter_mut().for_each(|file| file.begin_frame(server));
    }

    pub fn before_flush(&mut self, server: &mut Server) {
        server.save_with(|saver| {
            std::mem::take(&mut self.unsaved)
                .iter()
                .for_each(|(name, bytes)| saver.set(name, bytes));
        });
    }

    pub fn after_flush(&mut self, server: &mut Server) {
        self.file.iter_mut().for_each(|file| file.end_frame(server));
    }
}
