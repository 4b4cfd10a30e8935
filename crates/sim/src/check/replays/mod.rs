//! A server's recording shows, at any tick, the model's world and each player's view of it.

mod clips;
mod moment;
mod scene;

use bunchwire::replay::{Cue, Playback, Replay};
use bunchwire::{ActorId, Client, ClientEvent, PlayerState, Server, Setup, Watch};

pub use self::clips::Order;
pub use self::moment::Moment;
use self::moment::View;
use self::scene::Scene;
use super::Checker;
use crate::model::Key;
use crate::tally::Log;
use crate::values::Audience;
use crate::{Checked, text};

impl Checker {
    /// Seeks to each of the `moments` of this server's recording, in the build of `setup`.
    pub fn check_replay(
        &self,
        setup: &Setup,
        file: Vec<u8>,
        moments: &[Moment],
        log: &mut Log,
    ) -> Checked {
        let replay = Replay::from_bytes(file).map_err(text)?;
        ensure!(replay.damage().is_none(), "a replay is damaged: {:?}", replay.damage());
        let mut playback = Playback::new(setup, replay).map_err(text)?;
        playback.cue(Cue::Pause).map_err(text)?;
        for moment in moments {
            log.say(format_args!("the replay seeks to frame {}", moment.frame()));
            self.check_moment(&mut playback, moment, log).map_err(|problem| {
                format!("in the replay at frame {}, {problem}", moment.frame())
            })?;
        }
        Ok(())
    }

    fn check_moment(&self, playback: &mut Playback, moment: &Moment, log: &mut Log) -> Checked {
        playback.cue(Cue::SeekTick(moment.tick())).map_err(text)?;
        playback.watch(Watch::Place([0.0; 3])).map_err(text)?;
        let tick = playback.playhead().map(|it| it.tick);
        ensure!(tick == Some(moment.tick()), "a seek to {} ends at {tick:?}", moment.tick());
        self.check_world(playback.server(), moment)?;
        log.count("replay: world checked");
        for view in moment.views() {
            let state = bare(self.model[view.state()].id);
            let state =
                playback.server().handle::<PlayerState>(state).ok_or("a player is missing")?;
            playback.watch(Watch::As(state)).map_err(text)?;
            self.check_view(playback, moment, view, log)
                .map_err(|problem| format!("{problem} (connection {})", view.session()))?;
        }
        playback.server().check_invariants();
        drain(playback)
    }

    /// The free view has every actor, with all its values.
    fn check_world(&self, server: &Server, moment: &Moment) -> Checked {
        let scene = Scene::of_server(&self.model, moment, server)?;
        for key in scene.keys() {
            ensure!(moment.has(key), "{} is there, and should not be", self.model[key]);
        }
        for (key, versions) in moment.actors() {
            let entity = &self.model[key];
            scene.check_current(key, entity.class.mask(|_| true), &entity.history[versions])?;
        }
        Ok(())
    }

    fn check_view(&self, client: &Client, moment: &Moment, view: &View, log: &mut Log) -> Checked {
        let scene = Scene::of_client(&self.model, moment, client)?;
        for (key, properties, versions) in view.needs() {
            scene.check_current(key, properties, &self.model[key].history[versions])?;
            log.count("replay: copy checked");
        }
        for key in scene.keys() {
            let is_barred = !moment.has(key) || view.bars(key);
            ensure!(!is_barred, "a player has {}, and should not", self.model[key]);
            self.check_allowed(&scene, key, moment, view)?;
        }
        Ok(())
    }

    /// The connection was allowed the actor, and each of its values, at some time up to the `moment`.
    fn check_allowed(&self, scene: &Scene, key: Key, moment: &Moment, view: &View) -> Checked {
        let (entity, frame) = (&self.model[key], moment.frame());
        let exposure = &self.sessions[view.session()].exposures[key];
        let is_known = entity.is_placed || exposure.grants(0, frame).next().is_some();
        ensure!(is_known, "a player has {entity}, which it could never see");
        for (index, property) in entity.class.properties().iter().enumerate() {
            let was_sent = |version: usize| {
                let (held, last) = (&entity.history[version], entity.last_frame_of(version));
                let mut grants = exposure.grants(held.frame, last.min(frame));
                held.frame <= frame
                    && scene.shows(key, index, held)
                    && ((entity.is_placed && version == 0)
                        || grants.any(|it| {
                            property.audience == Audience::Initial
                                || it.may.properties >> index & 1 == 1
                        }))
            };
            let may_be_unsent = !matches!(property.audience, Audience::All | Audience::Initial);
            ensure!(
                (may_be_unsent && scene.is_blank(key, index))
                    || (0..entity.history.len()).rev().any(was_sent),
                "a player has a {} of {entity} that it was never allowed",
                property.name
            );
        }
        Ok(())
    }
}

/// An actor's id in any server's epoch.
fn bare(actor: ActorId) -> ActorId {
    ActorId::from_guid(actor.guid()).expect("it is that of an actor")
}

fn drain(playback: &mut Playback) -> Checked {
    while let Some(event) = playback.poll_event() {
        ensure!(
            !matches!(event, ClientEvent::Warning(_) | ClientEvent::Closed(_)),
            "a playback has had {event:?}"
        );
    }
    Ok(())
}
