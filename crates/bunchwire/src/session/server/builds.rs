//! What a server says to clients of other builds, and learns of them.

use std::sync::OnceLock;

use super::Server;
use crate::schema::mapping::{Scope, visit_parts};
use crate::schema::{Key, Schema, SchemaError};
use crate::session::Setup;
use crate::world::{PlayerId, WorldError};

/// The server's schema, as other builds get it.
pub(super) struct OwnBuild {
    /// `None` unless `NetworkVersion` is stated.
    description: Option<Result<String, SchemaError>>,
    /// The names of its parts, in the order in which a client says what it lacks.
    parts: OnceLock<Vec<String>>,
}

impl OwnBuild {
    pub fn new(Setup { schema, settings, .. }: &Setup) -> Self {
        let description = settings.network_version.map(|_| schema.describe());
        Self { description, parts: OnceLock::new() }
    }

    /// The description for a client with another schema, or why it cannot play.
    pub fn description(&self) -> Result<&str, String> {
        match &self.description {
            Some(Ok(description)) => Ok(description),
            Some(Err(error)) => {
                Err(format!("the server cannot describe its schema to another build: {error}"))
            }
            None => Err(
                "the server's schema differs from the client's, and it states no NetworkVersion"
                    .into(),
            ),
        }
    }

    fn parts(&self, schema: &Schema) -> &[String] {
        self.parts.get_or_init(|| {
            let mut names = Vec::new();
            visit_parts(schema, schema, Scope::StateAndCalls, |part| names.push(part.to_string()));
            names
        })
    }
}

impl Server {
    /// Whether the build that a player has connected with lacks a part of the server's schema.
    ///
    /// A part is a class (`Hero`), a property or RPC (`Hero.shield`), a field, argument or variant inside
    /// one (`Hero.stance.Sliding`), or a map (`/Cave`). A name that the server lacks too is an error.
    pub fn lacks(&self, player: PlayerId, part: &str) -> Result<bool, WorldError> {
        let parts = self.build.parts(self.schema());
        let at = Key::Name(part).find("part of the schema", parts, String::as_str);
        let peer = self.peer_of(player).ok_or(WorldError::NotConnected(player))?;
        Ok(peer.lacks.contains(at.map_err(WorldError::NoSuchProperty)?))
    }

    /// All that it lacks. That is nothing for a player who is away.
    pub fn lacking(&self, player: PlayerId) -> impl Iterator<Item = &str> {
        let lacks = self.peer_of(player).map(|peer| &peer.lacks).filter(|it| !it.is_empty());
        lacks.into_iter().flat_map(|lacks| {
            let parts = self.build.parts(self.schema()).iter().enumerate();
            parts.filter(|&(at, _)| lacks.contains(at)).map(|(_, name)| name.as_str())
        })
    }
}
