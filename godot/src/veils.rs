//! Taking a map's actors from the players who do not see them.
//!
//! The library leaves such an actor on a client as it last was, so a guard that has walked away would still stand
//! there. Each that not everybody sees therefore gets two small actors: a *veil*, which all have, and a *peephole*,
//! which shares its relevancy. A client that has only the veil parks the node. So the library's own rules decide,
//! also in a replay and after a restore.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use bunchwire::schema::{Class, Kind, Property};
use bunchwire::{ActorId, Client, Dormancy, Relevancy, Server};

use crate::error::Result;

pub const VEIL: &str = "@Veil";
pub const PEEPHOLE: &str = "@Peephole";
const OF: &str = "of";

pub fn classes() -> [Class; 2] {
    [VEIL, PEEPHOLE].map(|name| {
        let mut class = Class::new(name);
        class.properties.push(Property::new(OF, Kind::Reference { class: None }));
        class
    })
}

/// The actors of a server's map that have a veil. It stays for as long as the map.
#[derive(Default)]
pub struct Veiled(RefCell<BTreeSet<ActorId>>);

impl Veiled {
    pub fn on_new_map(&self, server: &Server) {
        let veils = server.actors_of(VEIL).into_iter().flatten();
        self.0.replace(veils.filter_map(|it| server.value(it, OF).ok()?.as_actor()).collect());
    }

    /// A schema file may lack the classes.
    pub fn add(&self, server: &mut Server, actor: ActorId) -> Result {
        if server.schema().class_named(VEIL).is_none() || !self.0.borrow_mut().insert(actor) {
            return Ok(());
        }
        let (peephole, veil) = (server.spawn_class(PEEPHOLE)?, server.spawn_class(VEIL)?);
        server.set_value(peephole, OF, Some(actor))?;
        server.set_value(veil, OF, Some(actor))?;
        server.set_relevancy(peephole, Relevancy::With(actor))?;
        Ok(server.set_dormancy(veil, Dormancy::All)?)
    }
}

/// Each veiled actor that a client has, with its peephole if it has that too.
pub fn peepholes(client: &Client) -> BTreeMap<ActorId, Option<ActorId>> {
    let all = |class| {
        let actors = client.actors_of(class).into_iter().flatten();
        actors.filter_map(|it| Some((client.value(it, OF).ok()?.as_actor()?, it)))
    };
    let veiled = all(VEIL).map(|(actor, _)| (actor, None));
    veiled.chain(all(PEEPHOLE).map(|(actor, peephole)| (actor, Some(peephole)))).collect()
}
