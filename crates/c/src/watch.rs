//! What a spectator watches, as C has it.

use bunchwire::{ActorId, Watch};

use crate::bw_actor;
use crate::bw_status::*;
use crate::endpoint::End;
use crate::error::Result;

/// How a spectator watches: one of the `BW_WATCH_` constants.
pub type bw_watch_kind = u32;
/// What is public around `place`.
pub const BW_WATCH_PLACE: bw_watch_kind = 0;
/// What is public around the pawn of `player_state`.
pub const BW_WATCH_FOLLOW: bw_watch_kind = 1;
/// What that player sees, with all that is only for it.
pub const BW_WATCH_AS: bw_watch_kind = 2;

/// What a spectator watches. This struct never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct bw_vantage {
    /// How.
    pub kind: bw_watch_kind,
    /// Where.
    pub place: [f32; 3],
    /// Whom: an actor of the class "PlayerState", which every client has.
    pub player_state: bw_actor,
}

impl bw_vantage {
    pub(crate) const ORIGIN: Self = Self { kind: BW_WATCH_PLACE, place: [0.0; 3], player_state: 0 };

    pub(crate) fn of(watch: Watch) -> Option<Self> {
        let (kind, state) = match watch {
            Watch::Place(place) => return Some(Self { place, ..Self::ORIGIN }),
            Watch::Follow(state) => (BW_WATCH_FOLLOW, state),
            Watch::As(state) => (BW_WATCH_AS, state),
            _ => return None,
        };
        Some(Self { kind, player_state: state.id().guid(), ..Self::ORIGIN })
    }

    pub(crate) fn to_watch(self, end: &End<'_>) -> Result<Watch> {
        let state = || {
            let found = ActorId::from_guid(self.player_state).and_then(|actor| match end {
                End::Server(server) => server.handle(actor),
                End::Client(client) => client.handle(actor),
            });
            found.ok_or_else(|| {
                BW_ERROR_NO_ACTOR
                    .because(format_args!("there is no player state {}", self.player_state))
            })
        };
        match self.kind {
            BW_WATCH_PLACE => Ok(Watch::Place(self.place)),
            BW_WATCH_FOLLOW => state().map(Watch::Follow),
            BW_WATCH_AS => state().map(Watch::As),
            _ => Err(BW_ERROR_INVALID.because("`kind` is not one of the BW_WATCH_ constants")),
        }
    }
}
