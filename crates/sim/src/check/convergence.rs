//! Once all is calm, a client has what is relevant to it, with the server's values, and nothing else.

use bunchwire::{Client, PlayerController, PlayerState, Role};

use super::copies::Stage;
use super::{Checker, Session, seated};
use crate::Checked;
use crate::model::{Key, Model, Player, SessionId, Verdict};
use crate::tally::Log;

impl Checker {
    pub fn check_convergence(&mut self, id: SessionId, client: &Client, log: &mut Log) -> Checked {
        let (model, session) = (&self.model, &mut self.sessions[id]);
        let players = seated(model, id);
        ensure!(client.players().len() == players.len(), "the two ends differ about who plays");
        ensure!(!session.is_loading, "the server never said that a client has the map");
        session.make_room(model);
        session.check_cast(model, client)?;
        session.check_debts(model, &self.calls)?;
        for (key, entity) in model.entities.iter().enumerate() {
            let is_there = session.copies[key].stage == Stage::Spawned;
            let has_channel = session.channels.iter().any(|channel| channel.key == key);
            let is_awake = entity.ended.is_none() && !model.is_dormant(key, &players);
            ensure!(
                is_awake || !has_channel,
                "{entity} is dormant or gone, and still has a channel"
            );
            if let Some(end) = entity.end() {
                ensure!(!is_there, "{entity} is still on a client, although it is {end:?}");
                continue;
            }
            let (verdict, is_dormant) =
                (model.relevancy(key, &players), model.is_dormant(key, &players));
            let is_forced =
                session.copies[key].is_forced || session.copies[model.root(key)].is_forced;
            match verdict {
                _ if model.is_hidden(key, &players) => {
                    ensure!(!is_there, "{entity} is hidden, and still on a client")
                }
                _ if is_forced => {}
                Verdict::Yes => {
                    ensure!(is_there, "{entity} is relevant, and missing from a client");
                    session.check_up_to_date(model, client, key, &players)?;
                    log.count(if is_dormant { "converged: dormant" } else { "converged: awake" });
                }
                Verdict::Maybe => {}
                Verdict::Veiled | Verdict::TooFar if is_dormant => {}
                _ => ensure!(
                    !is_there || entity.is_placed,
                    "{entity} is not relevant, and still on a client"
                ),
            }
        }
        model.players.iter().try_for_each(|player| session.check_player(model, client, player))
    }
}

impl Session {
    fn check_up_to_date(
        &self,
        model: &Model,
        client: &Client,
        key: Key,
        players: &[&Player],
    ) -> Checked {
        let (entity, sight) = (&model[key], model.sight(key, players));
        let role = if sight.is_autonomous { Role::Autonomous } else { Role::Simulated };
        let standing = (client.owns(entity.id), client.role(entity.id));
        ensure!(
            standing == (sight.is_owned, Some(role)),
            "{entity} has the wrong (owned, role): {standing:?}"
        );
        let is_attached =
            client.attached_to(entity.id) == entity.attached_to.map(|to| model[to].id);
        ensure!(is_attached, "{entity} has the wrong attachment");
        ensure!(
            client.parent(entity.id) == entity.parent.map(|it| model[it].id),
            "{entity} has the wrong parent"
        );

        let Some(fields) = entity.class.on_client(client, entity.id) else { return Ok(()) };
        let values = fields.values();
        ensure!(values == self.copies[key].values, "{entity} changed without an event");
        let since =
            if model.is_dormant(key, players) { self.exposures[key].promised } else { model.frame };
        let oldest =
            entity.history.partition_point(|version| version.frame <= since).saturating_sub(1);
        for (index, property) in entity.class.properties().iter().enumerate() {
            let (value, mut versions) = (values[index], entity.history[oldest..].iter());
            let is_current =
                versions.any(|it| value.shows(it.values[index], |guid| self.has(model, guid)));
            ensure!(
                is_current || sight.properties >> index & 1 == 0,
                "{} of {entity} did not converge: it is {value:?}, not {:?}",
                property.name,
                entity.values[index]
            );
        }
        Ok(())
    }

    /// The library's own classes say what the model does.
    fn check_player(&self, model: &Model, client: &Client, player: &Player) -> Checked {
        if let Some(state) = client.handle::<PlayerState>(model[player.state].id) {
            let is_right = client[state].connected == player.session().is_some();
            ensure!(is_right, "the state of {:?} is wrong about its connection", player.id);
        }
        if let Some(controller) = client.handle::<PlayerController>(model[player.controller].id) {
            let pawn =
                player.pawn.map(|it| model[it].id).filter(|it| self.has(model, it.guid() as u32));
            ensure!(
                client[controller].pawn == pawn,
                "the controller of {:?} has the wrong pawn",
                player.id
            );
        }
        Ok(())
    }
}
