//! The types that a key can have: how each is parsed, checked and shown.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde_json::Value;

use super::{Envelope, value};
use crate::wire::WireLayout;
use crate::wording::quoted;

/// Longer than any server runs, and short enough that sums of times cannot overflow.
const MAX_SECONDS: f64 = 1e9;
const MAX_DELAY_MILLIS: f64 = 600_000.0;

const ENVELOPES: &[(&str, Envelope)] = &[("Sealed", Envelope::Sealed), ("Plain", Envelope::Plain)];
const LAYOUTS: &[(&str, WireLayout)] =
    &[("5.7", WireLayout::V5_7), ("5.1", WireLayout::V5_1), ("Legacy", WireLayout::Legacy)];

/// One field of [`Settings`](super::Settings), with its unit and bounds.
pub(super) enum SettingField<'a> {
    /// With the least value allowed.
    Seconds(&'a mut Duration, f64),
    Millis(&'a mut Duration),
    /// Clamped, as Unreal does.
    Percent(&'a mut f64),
    Flag(&'a mut bool),
    Count(&'a mut u32, RangeInclusive<u32>),
    Size(&'a mut usize, RangeInclusive<u32>),
    Port(&'a mut u16),
    /// Empty text unsets it.
    Version(&'a mut Option<u32>),
    ClassName(&'a mut String),
    Envelope(&'a mut Envelope),
    WireLayout(&'a mut WireLayout),
}

impl SettingField<'_> {
    /// Stores the text to the right of `=`, or says what is wrong with it.
    pub fn set(self, raw: &str) -> Result<(), String> {
        let text = value::text(raw)?;
        let number = value::number(&text);
        match self {
            Self::Seconds(field, least) => *field = seconds(number?, least)?,
            Self::Millis(field) => *field = millis(number?)?,
            Self::Percent(field) => *field = number?.clamp(0.0, 100.0),
            Self::Flag(field) => *field = value::boolean(&text)?,
            Self::Count(field, range) => *field = whole(number?, &range)?,
            Self::Size(field, range) => *field = whole(number?, &range)? as usize,
            Self::Port(field) => *field = whole(number?, &(0..=u16::MAX.into()))? as u16,
            Self::Version(field) if text.is_empty() => *field = None,
            Self::Version(field) => *field = Some(whole(number?, &(0..=u32::MAX))?),
            Self::ClassName(field) => *field = class_name(text)?,
            Self::Envelope(field) => *field = choose(ENVELOPES, &text)?,
            Self::WireLayout(field) => *field = choose(LAYOUTS, &text)?,
        }
        Ok(())
    }

    /// Holds a value that was set from code to the same bounds.
    pub fn check(&self) -> Result<(), String> {
        match self {
            Self::Seconds(field, least) => seconds(field.as_secs_f64(), *least).map(drop),
            Self::Millis(field) => millis(in_millis(field)).map(drop),
            Self::Percent(field) => within(**field, 0.0..=100.0, " percent").map(drop),
            Self::Count(field, range) => whole((**field).into(), range).map(drop),
            Self::Size(field, range) => whole(**field as f64, range).map(drop),
            _ => Ok(()),
        }
    }

    /// The value, in the key's unit.
    pub fn get(&self) -> Value {
        match self {
            Self::Seconds(field, _) => json_number(field.as_nanos() as f64 / 1e9),
            Self::Millis(field) => json_number(in_millis(field)),
            Self::Percent(field) => json_number(**field),
            Self::Flag(field) => (**field).into(),
            Self::Count(field, _) => (**field).into(),
            Self::Size(field, _) => (**field).into(),
            Self::Port(field) => (**field).into(),
            Self::Version(field) => (**field).into(),
            Self::ClassName(field) => field.as_str().into(),
            Self::Envelope(field) => name_of(ENVELOPES, field).into(),
            Self::WireLayout(field) => name_of(LAYOUTS, field).into(),
        }
    }
}

fn within(number: f64, range: RangeInclusive<f64>, unit: &str) -> Result<f64, String> {
    if range.contains(&number) {
        return Ok(number);
    }
    let shown = if number.abs() < 1e15 { format!("{number}") } else { format!("{number:e}") };
    Err(format!("{shown} is out of range: use {} to {}{unit}", range.start(), range.end()))
}

fn seconds(number: f64, least: f64) -> Result<Duration, String> {
    within(number, least..=MAX_SECONDS, " seconds").map(Duration::from_secs_f64)
}

fn millis(number: f64) -> Result<Duration, String> {
    within(number, 0.0..=MAX_DELAY_MILLIS, " ms").map(|ms| Duration::from_secs_f64(ms / 1000.0))
}

fn in_millis(duration: &Duration) -> f64 {
    duration.as_nanos() as f64 / 1e6
}

pub(super) fn whole(number: f64, range: &RangeInclusive<u32>) -> Result<u32, String> {
    within(number, f64::from(*range.start())..=f64::from(*range.end()), "")?;
    if number.fract() != 0.0 {
        return Err(format!("{number} has a fraction: write a whole number"));
    }
    Ok(number as u32)
}

fn class_name(text: String) -> Result<String, String> {
    if text.contains(char::is_control) {
        return Err(format!("{} holds a control character: remove it", quoted(&text)));
    }
    // Unreal's editor writes an unset class as `None`.
    Ok(if text.eq_ignore_ascii_case("None") { String::new() } else { text })
}

fn choose<T: Copy>(choices: &[(&str, T)], text: &str) -> Result<T, String> {
    match choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)) {
        Some(&(_, choice)) => Ok(choice),
        None => {
            let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
            Err(format!("{} is not a choice: use {}", quoted(text), names.join(", ")))
        }
    }
}

fn name_of<T: PartialEq>(choices: &[(&'static str, T)], chosen: &T) -> Option<&'static str> {
    choices.iter().find(|(_, choice)| choice == chosen).map(|&(name, _)| name)
}

fn json_number(number: f64) -> Value {
    if number.fract() == 0.0 { (number as u64).into() } else { number.into() }
}
