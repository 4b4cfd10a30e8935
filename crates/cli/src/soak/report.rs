//! What a soak prints at its end.

use serde::Serialize;

use super::memory::{LEAST_SAMPLES, MIB, Trend};
use super::server::LOSS;
use crate::output::GOOD;

/// How often things have happened.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Tally {
    pub ticks: u64,
    pub kills: u64,
    pub server_kills: u64,
    /// By any one of those.
    pub most_ticks_lost: u64,
    pub resumes: u64,
    pub resumes_before_timeout: u64,
    pub kicks: u64,
    pub expiries: u64,
    /// Events, over all bots.
    pub spawns: u64,
    pub changes: u64,
    /// The checks that were passed, and the clients' copies that they compared.
    pub checks: u64,
    pub copies_compared: u64,
}

#[derive(Serialize)]
pub struct Report {
    pub bots: u16,
    pub seed: u64,
    pub seconds: f64,
    #[serde(flatten)]
    pub tally: Tally,
    pub server_memory: Option<Trend>,
    pub bots_memory: Option<Trend>,
    pub failure: Option<String>,
}

impl Report {
    /// The resident memory of each process, under the name of its owner.
    pub fn trends(&self) -> impl Iterator<Item = (&str, &Trend)> {
        let trends = [("server", &self.server_memory), ("bots", &self.bots_memory)];
        trends.into_iter().filter_map(|(owner, trend)| Some((owner, trend.as_ref()?)))
    }

    pub fn to_text(&self) -> String {
        let Self { bots, seconds, tally, .. } = self;
        let Tally { ticks, kills, resumes, kicks, expiries, spawns, changes, checks, .. } = tally;
        let early = tally.resumes_before_timeout;
        let mut lines = vec![
            format!(
                "bots      {bots}, for {seconds:.0} s and {ticks} ticks, at {LOSS}% loss each way"
            ),
            format!("kills     {kills}"),
            format!(
                "restores  {}, of which the worst lost {} ticks",
                tally.server_kills, tally.most_ticks_lost
            ),
            format!("resumes   {resumes}, of which {early} before the server's timeout"),
            format!("expiries  {expiries}"),
            format!("kicks     {kicks}"),
            format!("received  {spawns} spawns and {changes} changes"),
            format!("checks    {checks} passed, of {} copies in all", tally.copies_compared),
        ];
        lines.extend(self.trends().map(|(owner, trend)| format!("memory    {owner}: {trend}")));
        if self.failure.is_none() {
            let is_judged = self.trends().any(|(_, trend)| trend.flat.is_some());
            let memory = if is_judged { "Memory stayed flat" } else { "No table leaked" };
            lines.push(format!("{GOOD}{memory}, no player was lost, and all converged.{GOOD:#}"));
            if !is_judged {
                lines.push(format!(
                    "Resident memory is judged in runs of {LEAST_SAMPLES} s or more."
                ));
            }
        }
        lines.join("\n")
    }
}

impl std::fmt::Display for Trend {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [early, late, peak] =
            [self.early_bytes, self.late_bytes, self.peak_bytes].map(|it| it as f64 / MIB as f64);
        write!(f, "{early:.1} MiB in the second quarter, {late:.1} in the last, {peak:.1} at most")
    }
}
