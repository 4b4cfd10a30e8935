//! The documented rules of who sees what, stated as plainly as they can be.

use bunchwire::{ActorId, Dormancy, PlayerId, Relevancy, Viewpoint};

use super::{Key, Model, Player};
use crate::values::Audience;

/// Whether an actor is relevant, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    No,
    /// The game's test is against it. A dormant copy may stay.
    Veiled,
    /// Only distance is against it, so it has a grace too.
    TooFar,
    /// It depends on a move that an update frequency may be holding back.
    Maybe,
    Yes,
}

/// What one connection sees of an actor that it has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sight {
    /// The properties that are kept up to date, as bits.
    pub properties: u64,
    pub is_owned: bool,
    pub is_autonomous: bool,
}

/// The game's own relevancy test, a stand-in for line of sight.
pub fn passes_test(weather: u32, player: PlayerId, actor: ActorId) -> bool {
    !(u64::from(weather + player.number()) + actor.guid() / 2).is_multiple_of(3)
}

impl Model {
    /// The actor whose relevancy this one shares.
    pub fn leader(&self, key: Key) -> Option<Key> {
        let entity = &self[key];
        entity.parent.or_else(|| match entity.rule {
            Relevancy::WithOwner => entity.owner,
            Relevancy::With(leader) => self.key(leader.guid()),
            Relevancy::Within(_) => entity.attached_to,
            _ => None,
        })
    }

    fn leaders(&self, key: Key) -> impl Iterator<Item = Key> {
        let next = |&key: &Key| self.leader(key).filter(|&it| self[it].exists || !self[key].exists);
        // The links of destroyed actors are not kept free of circles.
        std::iter::successors(Some(key), next).take(64)
    }

    /// The best verdict among a connection's players.
    pub fn relevancy(&self, key: Key, players: &[&Player]) -> Verdict {
        players.iter().map(|player| self.judge(key, player)).max().unwrap_or(Verdict::No)
    }

    fn judge(&self, key: Key, player: &Player) -> Verdict {
        let entity = &self[key];
        if self.owners(key).last() == Some(player.controller) {
            return Verdict::Yes;
        }
        let verdict = match (entity.rule, self.leader(key)) {
            (Relevancy::OwnerOnly, _) => Verdict::No,
            _ if player.viewpoint == Viewpoint::Actor(entity.id) => return Verdict::Yes,
            (_, Some(leader)) if self[leader].exists => self.judge(leader, player),
            (Relevancy::Always, None) => Verdict::Yes,
            (Relevancy::Group(group), None) if player.groups.contains(&group) => Verdict::Yes,
            (Relevancy::Within(radius), None) => match player.place {
                Some(eye) if !entity.is_blurred(self.frame) => {
                    let place = entity.local_place();
                    let squared: i64 = (0..3).map(|it| i64::from(place[it] - eye[it]).pow(2)).sum();
                    let is_near = squared <= ((radius * 4.0) as i64).pow(2);
                    if is_near { Verdict::Yes } else { Verdict::TooFar }
                }
                _ => Verdict::Maybe,
            },
            _ => Verdict::No,
        };
        if entity.is_tested && !passes_test(self.weather, player.id, entity.id) {
            return verdict.min(Verdict::Veiled);
        }
        verdict
    }

    pub fn is_owned(&self, key: Key, players: &[&Player]) -> bool {
        let top = self.owners(key).last();
        players.iter().any(|player| top == Some(player.controller))
    }

    /// Whether the game named this very actor when it hid something from one of the players.
    pub fn is_hidden_itself(&self, key: Key, players: &[&Player]) -> bool {
        players.iter().any(|player| self[key].hidden_from.contains(&player.id))
    }

    /// Hiding covers an actor's followers, except those that the connection owns.
    pub fn is_hidden(&self, key: Key, players: &[&Player]) -> bool {
        for key in self.leaders(key) {
            if self.is_hidden_itself(key, players) {
                return true;
            }
            if self[key].parent.is_none() && self.is_owned(key, players) {
                break;
            }
        }
        false
    }

    pub fn is_dormant(&self, key: Key, players: &[&Player]) -> bool {
        let sleeps = match &self[self.root(key)].dormancy {
            Dormancy::All => true,
            Dormancy::For(ids) => players.iter().all(|player| ids.contains(&player.id)),
            _ => false,
        };
        sleeps && !self.is_owned(key, players)
    }

    pub fn sight(&self, key: Key, players: &[&Player]) -> Sight {
        let (entity, root) = (&self[key], self.root(key));
        let is_owned = self.is_owned(key, players);
        let is_autonomous = players.iter().any(|it| it.pawn == Some(root) || it.controller == root);
        let unswitched = entity.class.mask(|property| match property.audience {
            Audience::All | Audience::Custom => true,
            Audience::Initial | Audience::PerPlayer => false,
            Audience::Owner => is_owned,
            Audience::Others => !is_owned,
            Audience::Autonomous => is_autonomous,
            Audience::Simulated => !is_autonomous,
        });
        let is_here = |id| players.iter().any(|player| player.id == id);
        let revealed = entity.revealed.iter().filter(|(id, _)| is_here(*id));
        let properties =
            revealed.fold(unswitched & !entity.switched_off, |all, (_, bit)| all | bit);
        Sight { properties, is_owned, is_autonomous }
    }
}
