//! The stored forms of what a world has besides its actors' values. A change here is one of the format.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::schema::{ActorId, Class, Epoch, LevelGuids, Relevancy};
use crate::world::record::Sleep;
use crate::world::{ActorState, Dormancy, PlayerId, PlayerRecord, Record, Viewpoint};

#[derive(Serialize, Deserialize)]
pub(super) struct SavedMap {
    pub name: String,
    pub guids: LevelGuids,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedCounters {
    pub epoch: Epoch,
    pub last_guid: u64,
    pub unused_level_guid: u64,
    pub last_player: u32,
}

/// How an actor differs from a new one of its class. What does not differ follows a new build's class.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct SavedRules {
    pub parent: Option<ActorId>,
    pub owner: Option<ActorId>,
    pub attached_to: Option<ActorId>,
    pub relevancy: Option<SavedRelevancy>,
    pub sleeps: bool,
    /// If it sleeps only for some.
    pub sleeps_for: Option<Vec<PlayerId>>,
    pub is_torn_off: bool,
    pub is_tested: bool,
    pub hidden_from: Vec<PlayerId>,
    pub revealed: Vec<(PlayerId, u64)>,
    pub switched_off: u64,
    pub priority: Option<f32>,
    pub priorities: Vec<(PlayerId, f32)>,
    pub update_interval: Option<Duration>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct SavedRelevancy(#[serde(with = "RelevancyForm")] pub Relevancy);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Relevancy")]
enum RelevancyForm {
    Within(f32),
    Always,
    OwnerOnly,
    WithOwner,
    Group(u32),
    With(ActorId),
}

impl SavedRules {
    pub fn of(record: &Record, class: &Class) -> Self {
        let (extras, usual_interval) = (record.extras(), Record::interval(class.update_frequency));
        Self {
            parent: extras.parent,
            owner: record.owner,
            attached_to: extras.attached_to,
            relevancy: (record.relevancy != class.relevancy)
                .then_some(SavedRelevancy(record.relevancy)),
            sleeps: matches!(record.sleep, Sleep::ForAll | Sleep::ForSome),
            sleeps_for: (record.sleep == Sleep::ForSome).then(|| extras.sleeps_for.clone()),
            is_torn_off: record.state == ActorState::TornOff,
            is_tested: extras.is_tested,
            hidden_from: extras.hidden_from.iter().copied().collect(),
            revealed: extras.revealed.iter().map(|(&player, &mask)| (player, mask)).collect(),
            switched_off: extras.switched_off,
            priority: (record.priority != class.priority).then_some(record.priority),
            priorities: extras.priorities.iter().map(|(&player, &it)| (player, it)).collect(),
            update_interval: Some(extras.update_interval).filter(|&it| it != usual_interval),
        }
    }

    /// Whether it has any of what only an actor's extras can hold, other than relations and priorities.
    pub fn has_extras(&self) -> bool {
        let lists = self.hidden_from.len() + self.revealed.len();
        self.is_tested || self.switched_off != 0 || lists > 0 || self.update_interval.is_some()
    }

    pub fn dormancy(&self) -> Dormancy {
        match (self.sleeps, &self.sleeps_for) {
            (false, _) => Dormancy::Awake,
            (true, None) => Dormancy::All,
            (true, Some(players)) => Dormancy::For(players.clone()),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedView<Groups> {
    pub id: PlayerId,
    pub controller: ActorId,
    pub pawn: Option<ActorId>,
    #[serde(with = "ViewpointForm")]
    pub viewpoint: Viewpoint,
    /// Where it last looked from, once its pawn or other actor is gone.
    pub last_position: Option<[f32; 3]>,
    pub direction: Option<[f32; 3]>,
    pub groups: Groups,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Viewpoint")]
enum ViewpointForm {
    Pawn,
    Actor(ActorId),
    At([f32; 3]),
}

impl<'a> SavedView<&'a [u32]> {
    pub fn of(player: &'a PlayerRecord) -> Self {
        Self {
            id: player.id,
            controller: player.controller.id(),
            pawn: player.pawn,
            viewpoint: player.viewpoint,
            last_position: (!player.has_place).then_some(player.position),
            direction: player.view_direction,
            groups: &player.groups,
        }
    }
}
