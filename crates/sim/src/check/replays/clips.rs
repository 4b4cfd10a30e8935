//! A killcam tells its recipient no secret.

use bunchwire::replay::{Clip, Cue, Playback};
use bunchwire::{Relevancy, Setup};

use super::{Moment, Scene, drain};
use crate::check::{Checker, seated};
use crate::model::{Key, SessionId};
use crate::tally::Log;
use crate::values::Audience;
use crate::{Checked, text};

/// A killcam that has been sent.
pub struct Order {
    /// Its last.
    moment: Moment,
    subject: SessionId,
    recipient: SessionId,
    /// What more than distance kept from the recipient then.
    secrets: Vec<Key>,
}

impl Checker {
    /// Notes a killcam of the flush that is about to run.
    pub fn note_order(&mut self, moment: Moment, [subject, recipient]: [SessionId; 2]) {
        let (model, players) = (&self.model, seated(&self.model, recipient));
        let view = moment.views().iter().find(|view| view.session() == recipient);
        let is_secret = |&key: &Key| {
            let is_private = matches!(model[key].rule, Relevancy::OwnerOnly | Relevancy::Group(_));
            view.is_some_and(|view| view.bars(key))
                && (is_private || model.is_hidden(key, &players))
        };
        let secrets = moment.actors().map(|(key, _)| key).filter(is_secret).collect();
        self.orders.push(Order { moment, subject, recipient, secrets });
    }

    pub(in crate::check) fn check_clip(
        &self,
        id: SessionId,
        clip: &Clip,
        log: &mut Log,
    ) -> Checked {
        let replay = clip.open().map_err(text)?;
        let (last, setup) = (*replay.ticks().end(), Setup::new(crate::play::SCHEMA.clone()));
        let order = self.orders.iter().find(|it| (it.recipient, it.moment.tick()) == (id, last));
        let Order { moment, subject, secrets, .. } = order.ok_or("nobody sent this killcam")?;
        let mut playback = Playback::new(&setup, replay).map_err(text)?;
        playback.cue(Cue::SeekTick(last)).map_err(text)?;
        // All that is in the clip is on its server, whatever the client is shown.
        let scene = Scene::of_server(&self.model, moment, playback.server())?;
        for key in scene.keys() {
            let entity = &self.model[key];
            let was_seen = |id: SessionId| {
                self.sessions[id].exposures[key].grants(0, moment.frame()).next().is_some()
            };
            let is_allowed = (entity.is_placed || was_seen(*subject)) && !secrets.contains(&key);
            ensure!(is_allowed, "a killcam has {entity}, which is a secret");
            for (index, property) in entity.class.properties().iter().enumerate() {
                let is_private = matches!(
                    property.audience,
                    Audience::Owner | Audience::Autonomous | Audience::PerPlayer
                );
                let is_as_placed = entity.is_placed && scene.shows(key, index, &entity.history[0]);
                ensure!(
                    !is_private || is_as_placed || scene.is_blank(key, index),
                    "a killcam has the {} of {entity}",
                    property.name
                );
            }
        }
        log.count("killcam checked");
        drain(&mut playback)
    }
}
