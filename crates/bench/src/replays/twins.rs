//! Two equal matches that take turns, of which one does more. Whatever disturbs the machine hits both.

use std::time::Duration;

use anyhow::Result;
use bunchwire::Server;

use crate::games::{Game, Shooter};
use crate::rig::Rig;
use crate::run::{join, set_links, start};
use crate::{Options, Samples, Workload};

/// What something adds to a tick of the server's thread.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Surcharge {
    /// The mean tick without it.
    pub plain_ms: f64,
    /// The mean tick with it, less that.
    pub added_ms: f64,
    /// The same as a share.
    pub added_percent: f64,
    /// The 99th percentile without it.
    pub plain_ms_p99: f64,
    /// The same with it.
    pub ms_p99: f64,
}

pub(super) struct Match {
    pub rig: Rig,
    game: Shooter,
}

impl Match {
    pub fn warmed_up(workload: Workload, options: Options) -> Result<Self> {
        let (mut rig, mut game) = start(workload, options)?;
        join(&mut rig, &mut game, workload)?;
        set_links(&mut rig, workload, options);
        let mut it = Self { rig, game };
        (0..workload.warm_up_ticks()).for_each(|_| _ = it.tick());
        Ok(it)
    }

    pub fn tick(&mut self) -> Duration {
        self.game.advance();
        self.rig.step(&mut self.game).server
    }
}

pub(super) struct Twins {
    plain: Match,
    busy: Match,
}

impl Twins {
    pub fn new(workload: Workload, options: Options) -> Result<Self> {
        let warmed_up = || Match::warmed_up(workload, options);
        Ok(Self { plain: warmed_up()?, busy: warmed_up()? })
    }

    pub fn busy(&mut self) -> &mut Rig {
        &mut self.busy.rig
    }

    pub fn into_busy(self) -> Match {
        self.busy
    }

    /// The plain one's cost, and the busy one's.
    pub fn tick(&mut self) -> (Duration, Duration) {
        (self.plain.tick(), self.busy.tick())
    }

    /// Runs some ticks, and shows the busy server after each.
    pub fn compare(&mut self, ticks: usize, mut each: impl FnMut(&Server)) -> Surcharge {
        let (plain, busy) = Iterator::unzip((0..ticks).map(|_| {
            let costs = self.tick();
            each(&self.busy.rig.server);
            costs
        }));
        let (plain, busy) = (Samples(plain), Samples(busy));
        let added_ms = busy.mean_ms() - plain.mean_ms();
        Surcharge {
            plain_ms: plain.mean_ms(),
            added_ms,
            added_percent: 100.0 * added_ms / plain.mean_ms(),
            plain_ms_p99: plain.percentile_ms(99),
            ms_p99: busy.percentile_ms(99),
        }
    }
}
