//! What a seed decides before its match starts.

use std::sync::LazyLock;
use std::time::Duration;

use bunchwire::config::WireLayout;
use bunchwire::{Envelope, Schema, Setup};

use super::door::Identity;
use super::{Move, clients, faults, moves};
use crate::check::Rules;
use crate::dice::Dice;
use crate::model::Frame;
use crate::tally::Log;

pub const CONNECTION_TIMEOUT: Duration = Duration::from_secs(4);
/// The lowest update frequency that the game sets.
pub const LOWEST_FREQUENCY: u32 = 5;

pub static SCHEMA: LazyLock<Schema> = LazyLock::new(crate::classes::schema);
pub static REORDERED: LazyLock<Schema> = LazyLock::new(crate::classes::reordered_schema);

pub struct Plan {
    pub setup: Setup,
    /// The same game in another build, if some ends are of that.
    other_build: Option<Setup>,
    pub people: usize,
    pub ticks: u32,
    /// The game keeps about this many actors.
    pub actors: usize,
    /// The most frames by which an update frequency holds a change back.
    pub lag: Frame,
    /// The link is fast enough for one actor whose contents are near their limit.
    pub has_giant: bool,
    pub identity: Identity,
    pub rules: Rules,
    pub game: Mix,
    pub clients: Mix,
    pub faults: Mix,
}

/// The weights of a list of moves in one match. Each match leaves some out and stresses others, which
/// reaches states that an even mix would hardly ever stay in.
pub struct Mix(Vec<u32>);

impl Mix {
    fn new<F>(moves: &[Move<F>], dice: &mut Dice) -> Self {
        Self(moves.iter().map(|it| it.weight * dice.one_of([0, 1, 1, 1, 4])).collect())
    }

    pub fn choose<'a, F>(&self, moves: &'a [Move<F>], dice: &mut Dice) -> Option<&'a Move<F>> {
        // Leaving out the common moves must not make the rare ones common.
        let usual: u32 = moves.iter().map(|it| it.weight).sum();
        let mut roll = dice.below(self.0.iter().sum::<u32>().max(usual * 3 / 2) as usize) as u32;
        let is_hit = |&weight: &u32| roll.checked_sub(weight).map(|rest| roll = rest).is_none();
        self.0.iter().position(is_hit).map(|at| &moves[at])
    }
}

impl Plan {
    pub fn new(dice: &mut Dice, log: &mut Log) -> Self {
        let mut setup = Setup::new(SCHEMA.clone());
        let settings = &mut setup.settings;
        settings.envelope = choose(
            dice,
            log,
            [
                ("envelope: sealed", Envelope::Sealed),
                ("envelope: sealed", Envelope::Sealed),
                ("envelope: plain", Envelope::Plain),
            ],
        );
        settings.wire_layout = choose(
            dice,
            log,
            [
                ("layout: legacy", WireLayout::Legacy),
                ("layout: 5.1", WireLayout::V5_1),
                ("layout: 5.7", WireLayout::V5_7),
            ],
        );
        settings.replication_driver_class_name = choose(
            dice,
            log,
            [
                ("driver: graph", "/Script/ReplicationGraph.BasicReplicationGraph"),
                ("driver: graph, y up", "/Script/Bunchwire.YUpReplicationGraph"),
                ("driver: plain", "/Script/Bunchwire.PlainReplicationDriver"),
            ],
        )
        .into();
        settings.max_client_rate = choose(
            dice,
            log,
            [
                ("rate: tiny", 3000),
                ("rate: small", 10_000),
                ("rate: default", settings.max_client_rate),
                ("rate: unlimited", 0),
            ],
        );
        settings.net_server_max_tick_rate = dice.one_of([20, 30, 30, 60]);
        settings.relevant_timeout = Duration::from_millis(dice.one_of([0, 200, 1000]));
        settings.reconnect_window = Duration::from_secs(dice.one_of([0, 2, 10, 10]));
        settings.connection_timeout = CONNECTION_TIMEOUT;
        settings.initial_connect_timeout = Duration::from_secs(30);
        settings.max_players = dice.one_of([0, 1000, 2, 3, 6]);
        settings.auto_reconnect = dice.chance(0.5);
        let identity = choose(
            dice,
            log,
            [
                ("identity: key", Identity::Key),
                ("identity: ticket", Identity::Ticket),
                ("identity: hook", Identity::Hook),
            ],
        );
        // Sixteen such positions still add up exactly in an `f32`.
        dice.centre =
            choose(dice, log, [("world: near", 0), ("world: near", 0), ("world: far", 800_000)]);
        let has_ids = identity.finds_players(settings.envelope);
        let may_overflow = dice.chance(0.12);
        if may_overflow {
            settings.max_buffered_bytes = dice.one_of([5000, 12_000]);
        }
        let has_builds = choose(
            dice,
            log,
            [("builds: one", false), ("builds: one", false), ("builds: two", true)],
        );
        // A schema has to fit the buffer.
        settings.network_version = (has_builds && !may_overflow).then_some(1);
        let is_fast = !may_overflow && !(1..100_000).contains(&settings.max_client_rate);
        log.say(format_args!(
            "{} ticks a second, RelevantTimeout {:?}, ReconnectWindow {:?}, MaxBufferedBytes {}, \
             MaxPlayers {}, bAutoReconnect {}",
            settings.net_server_max_tick_rate,
            settings.relevant_timeout,
            settings.reconnect_window,
            settings.max_buffered_bytes,
            settings.max_players,
            settings.auto_reconnect
        ));
        Self {
            people: 2 + dice.below(2),
            ticks: dice.within(100..=320) as u32,
            actors: dice.one_of([6, 14, 30]),
            lag: settings.net_server_max_tick_rate / LOWEST_FREQUENCY + 2,
            has_giant: is_fast && dice.chance(0.07),
            identity,
            rules: Rules {
                relevant_timeout: settings.relevant_timeout,
                reconnect_window: if has_ids { settings.reconnect_window } else { Duration::ZERO },
                has_ids,
                seats: settings.max_players as usize,
                may_overflow,
            },
            game: Mix::new(moves::MOVES, dice),
            clients: Mix::new(clients::MOVES, dice),
            faults: Mix::new(faults::MOVES, dice),
            other_build: setup.settings.network_version.map(|_| {
                let mut other = setup.clone();
                other.schema = REORDERED.clone();
                other
            }),
            setup,
        }
    }

    pub fn any_build(&self, dice: &mut Dice) -> &Setup {
        self.other_build.as_ref().filter(|_| dice.chance(0.6)).unwrap_or(&self.setup)
    }
}

fn choose<T: Copy, const N: usize>(
    dice: &mut Dice,
    log: &mut Log,
    choices: [(&'static str, T); N],
) -> T {
    let (name, choice) = dice.one_of(choices);
    log.count(name);
    log.say(format_args!("{name}"));
    choice
}
