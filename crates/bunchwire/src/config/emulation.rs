//! The settings of network emulation.

use std::time::Duration;

/// Faults that one end adds to its own traffic, under the names of Unreal's `Pkt` settings.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Emulation {
    /// `PktLoss`: percent of outgoing datagrams dropped.
    pub loss: f64,
    /// `PktDup`: percent of outgoing datagrams sent twice.
    pub duplication: f64,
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
    pub incoming_loss: f64,
    /// `PktIncomingDup`: percent of incoming datagrams read twice.
    pub incoming_duplication: f64,
    /// `PktIncomingOrder`: whether some incoming datagrams are held back behind later ones.
    pub incoming_reorder: bool,
    /// `PktIncomingLagMin`: least incoming delay.
    pub incoming_lag_min: Duration,
    /// `PktIncomingLagMax`: greatest incoming delay.
    pub incoming_lag_max: Duration,
    /// `PktIncomingJitter`: up to this much further incoming delay.
    pub incoming_jitter: Duration,
}
