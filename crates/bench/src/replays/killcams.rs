//! Keeping the past of `shooter`, and cutting clips from it.

use std::time::Duration;

use anyhow::{Result, ensure};
use bunchwire::replay::Killcam;

use super::twins::{Surcharge, Twins};
use crate::{Options, Progress, Samples, TICK_RATE, Workload};

const KEPT_SECONDS: u32 = 5;
const CLIPS: usize = 15;
/// The ticks from one clip to the next, in which it must be cut.
const CLIP_TICKS: usize = TICK_RATE as usize;
/// The ticks that the last one has to arrive.
const PATIENCE: usize = 30 * TICK_RATE as usize;

/// The costs of killcams of five seconds.
#[derive(Clone, Debug, serde::Serialize)]
pub struct KillcamReport {
    /// Of keeping the past.
    pub tick: Surcharge,
    /// What cutting and sending a clip adds to that, over all its ticks.
    pub clip_ms: f64,
    /// The most of that in one tick.
    pub clip_ms_in_a_tick: f64,
    /// The median clip, with the schema that saving it adds.
    pub clip_bytes: usize,
}

/// Runs `shooter` with killcams.
pub fn killcams(
    workload: Workload,
    options: Options,
    mut progress: impl FnMut(Progress),
) -> Result<KillcamReport> {
    progress(Progress::Joining);
    let mut twins = Twins::new(workload, options)?;
    twins.busy().server.keep_for_killcams(Duration::from_secs(KEPT_SECONDS.into()));
    // The full cost starts when the first ticks leave the past.
    twins.compare(((KEPT_SECONDS + 1) * TICK_RATE) as usize, |_| {});
    let mut done = 0..;
    let tick = twins.compare(options.ticks, |_| {
        done.next().into_iter().for_each(|done| progress(Progress::Measuring(done)))
    });

    progress(Progress::Checking);
    let players = Vec::from_iter(twins.busy().server.players().map(|player| player.id));
    let mut added = vec![Samples::default(); CLIP_TICKS];
    for clip in 0..CLIPS {
        let [victim, killer] = [clip, clip + 1].map(|at| players[at % players.len()]);
        twins.busy().server.send_killcam(victim, Killcam::of(killer))?;
        for samples in &mut added {
            let (plain, busy) = twins.tick();
            samples.0.push(busy.saturating_sub(plain));
        }
    }
    let added = added.iter().map(|samples| samples.percentile_ms(50) - tick.added_ms);

    let mut alone = twins.into_busy();
    for _ in 0..PATIENCE {
        if alone.rig.clips.len() < CLIPS {
            alone.tick();
        }
    }
    let sizes = alone.rig.clips.iter().map(|clip| Ok(clip.to_bytes()?.len()));
    let mut sizes = sizes.collect::<Result<Vec<_>>>()?;
    ensure!(sizes.len() == CLIPS, "only {} of {CLIPS} clips have arrived", sizes.len());
    sizes.sort_unstable();
    Ok(KillcamReport {
        tick,
        clip_ms: added.clone().sum(),
        clip_ms_in_a_tick: added.fold(0.0, f64::max),
        clip_bytes: sizes[CLIPS / 2],
    })
}
