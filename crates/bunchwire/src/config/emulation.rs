//! The settings of network emulation.

use std::time::Duration;

use super::keys::{self, Home, KeyKind};
use super::{ConfigError, Settings, value};
use crate::wording::not_one_of;

/// The profiles that need no section. Both directions get the loss, and the lag's bounds in ms.
const PROFILES: [(&str, f64, u64, u64); 3] =
    [("Off", 0.0, 0, 0), ("Average", 1.0, 30, 60), ("Bad", 5.0, 100, 200)];

/// Faults that one end adds to its own traffic, under the names of Unreal's `Pkt` settings.
///
/// Percentages are clamped to 0 to 100, and a delay is at most 600,000 ms. A full blackout needs both
/// `PktLoss=100` and `PktIncomingLoss=100`. `Server::set_player_emulation` applies faults to one connection.
///
/// An ini file can also set these under `[ConsoleVariables]`, as in `NetEmulation.PktLoss=5`.
/// `PktEmulationProfile` replaces what earlier layers emulate, and keys in the same or a later layer refine it.
/// A `[PacketSimulationProfile.Name]` section may also change a built-in profile.
///
/// ```
/// # use bunchwire::*;
/// let mut emulation = Emulation::lossy(5.0);
/// emulation.set("PktLag", "80")?;
/// assert_eq!((emulation.incoming_loss_percent, emulation.lag.as_millis()), (5.0, 80));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Emulation {
    /// `PktLoss`: percent of outgoing datagrams dropped.
    pub loss_percent: f64,
    /// `PktDup`: percent of outgoing datagrams sent twice.
    pub duplication_percent: f64,
    /// `PktOrder`: whether some outgoing datagrams are held back behind later ones.
    pub reorder: bool,
    /// `PktLag`: fixed outgoing delay.
    pub lag: Duration,
    /// `PktLagVariance`: the delay is `lag` plus or minus up to this.
    pub lag_variance: Duration,
    /// `PktLagMin`: least outgoing delay, when `lag` is zero.
    pub lag_min: Duration,
    /// `PktLagMax`: greatest outgoing delay, when `lag` is zero.
    pub lag_max: Duration,
    /// `PktJitter`: up to this much further outgoing delay.
    pub jitter: Duration,
    /// `PktIncomingLoss`: percent of incoming datagrams dropped.
    pub incoming_loss_percent: f64,
    /// `PktIncomingDup`: percent of incoming datagrams read twice.
    pub incoming_duplication_percent: f64,
    /// `PktIncomingOrder`: whether some incoming datagrams are held back behind later ones.
    pub incoming_reorder: bool,
    /// `PktIncomingLagMin`: least incoming delay.
    pub incoming_lag_min: Duration,
    /// `PktIncomingLagMax`: greatest incoming delay.
    pub incoming_lag_max: Duration,
    /// `PktIncomingJitter`: up to this much further incoming delay.
    pub incoming_jitter: Duration,
}

impl Emulation {
    /// Drops this percentage of datagrams in each direction, and adds no other fault.
    pub fn lossy(percent: f64) -> Self {
        Self { loss_percent: percent, incoming_loss_percent: percent, ..Self::default() }
    }

    /// Sets one value by its `Pkt` name, in any case. `PktEmulationProfile` replaces them all with
    /// a built-in profile: `Off`, `Average` or `Bad`.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), ConfigError> {
        self.set_with_profiles(key, value, &[])
    }

    /// Like [`set`](Self::set), knowing [`Settings::emulation_profiles`] too.
    pub(crate) fn set_with_profiles(
        &mut self,
        key: &str,
        value: &str,
        profiles: &[(String, Emulation)],
    ) -> Result<(), ConfigError> {
        let Some(key) = keys::find(key).filter(|key| key.home == Home::Emulation) else {
            return Err(unknown_setting(key));
        };
        let changed = match key.kind {
            KeyKind::Scalar(field) => {
                let mut settings = self.in_settings();
                field(&mut settings).set(value).map(|()| settings.emulation)
            }
            _ => value::text(value).and_then(|name| Self::profile(&name, profiles)),
        };
        *self = changed.map_err(|problem| ConfigError::of_key(key.name, problem))?;
        Ok(())
    }

    /// Whether any fault is set.
    pub fn is_active(&self) -> bool {
        *self != Self::default()
    }

    /// Every setting's name and value, in percent, in milliseconds, or as 0 or 1.
    pub(crate) fn entries(&self) -> Vec<(&'static str, f64)> {
        let mut settings = self.in_settings();
        let entries = Home::Emulation.keys().filter_map(|key| {
            let KeyKind::Scalar(field) = key.kind else { return None };
            let value = field(&mut settings).get();
            Some((key.name, value.as_bool().map(f64::from).or(value.as_f64())?))
        });
        entries.collect()
    }

    /// One of `defined`, or else a built-in profile. No name means no faults.
    pub(super) fn profile(name: &str, defined: &[(String, Emulation)]) -> Result<Self, String> {
        let defined = defined.iter().map(|(name, profile)| (name.as_str(), *profile));
        let built_in =
            PROFILES.map(|(name, loss, min, max)| (name, Self::both_ways(loss, min, max)));
        let mut all = defined.chain(built_in);
        let names: Vec<_> = all.clone().map(|(name, _)| name).collect();
        match all.find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            Some((_, profile)) => Ok(profile),
            None if name.is_empty() => Ok(Self::default()),
            None => Err(not_one_of("profile", name, &names)),
        }
    }

    fn both_ways(loss: f64, lag_min_ms: u64, lag_max_ms: u64) -> Self {
        let [lag_min, lag_max] = [lag_min_ms, lag_max_ms].map(Duration::from_millis);
        let lagged = Self { lag_min, lag_max, ..Self::lossy(loss) };
        Self { incoming_lag_min: lag_min, incoming_lag_max: lag_max, ..lagged }
    }

    /// The table of keys reaches its fields through [`Settings`].
    fn in_settings(&self) -> Settings {
        Settings { emulation: *self, ..Settings::default() }
    }
}

fn unknown_setting(name: &str) -> ConfigError {
    if Home::Emulation.ignores(name) {
        return ConfigError::new(format!(
            "{name} is not emulated: use PktLag, PktJitter or PktLoss"
        ));
    }
    let names: Vec<_> = Home::Emulation.keys().map(|key| key.name).collect();
    ConfigError::new(not_one_of("emulation setting", name, &names))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_sets_its_own_field() {
        for (name, _) in Emulation::default().entries() {
            let mut emulation = Emulation::default();
            emulation.set(&name.to_lowercase(), "1").unwrap();
            let set: Vec<_> = emulation.entries().into_iter().filter(|it| it.1 != 0.0).collect();
            assert_eq!(set, [(name, 1.0)]);
            assert!(emulation.is_active());
        }
    }

    #[test]
    fn percentages_clamp_and_delays_do_not() {
        let mut emulation = Emulation::default();
        emulation.set("PktLoss", "250").unwrap();
        emulation.set("PktDup", "-3").unwrap();
        emulation.set("PktLag", "12.5").unwrap();
        for bad in ["-1", "1e30", "NaN", ""] {
            assert_eq!(emulation.set("PktLag", bad).unwrap_err().key(), Some("PktLag"));
        }
        let lag = Duration::from_micros(12_500);
        assert_eq!(emulation, Emulation { loss_percent: 100.0, lag, ..Emulation::default() });
    }

    #[test]
    fn a_profile_replaces_every_value() {
        let mut emulation = Emulation { duplication_percent: 9.0, ..Emulation::default() };
        emulation.set("PktEmulationProfile", "bad").unwrap();
        assert_eq!((emulation.duplication_percent, emulation.incoming_loss_percent), (0.0, 5.0));
        emulation.set("PktEmulationProfile", "Off").unwrap();
        assert!(!emulation.is_active());
    }

    #[test]
    fn slips_get_a_suggestion() {
        let error = |key, value| Emulation::default().set(key, value).unwrap_err().to_string();
        assert!(error("pktlos", "1").ends_with("did you mean PktLoss?"));
        assert!(error("PktEmulationProfile", "Avrage").ends_with("did you mean Average?"));
        assert!(error("MaxPlayers", "1").starts_with("unknown emulation setting"));
    }
}
