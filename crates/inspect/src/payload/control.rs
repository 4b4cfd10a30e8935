//! The control channel: login, refusals, goodbyes, and Bunchwire's notices.

use bunchwire::internals::wire::{self, BitReader, ControlMessage, OnlineId};
use bunchwire::internals::{PROTOCOL_VERSION, decode_ending};
use bunchwire::{EndReason, Url};
use serde_json::{Map, Value};

use super::Message;
use super::native::Native;
use crate::ledger::{Ledger, Place};
use crate::{Detail, EventKind, Subject};

/// The `GameSpecific` kind of Bunchwire's notices.
const NOTICE_KIND: u8 = 1;
/// That of the first parts of a long one.
const NOTICE_PART_KIND: u8 = 2;

const NOT_UNDERSTOOD: &str =
    "a control message is not understood, which hides the rest of its bunch";

pub(super) fn read(message: &Message<'_>, native: &mut Option<Native>, ledger: &mut Ledger<'_>) {
    let (place, mut bits) = (message.place, message.payload);
    ledger.report.bits.control += bits.len() as u64;
    while !bits.is_empty() {
        let start = bits;
        let detail = match read_whole(message, &mut bits) {
            Ok(control) => {
                let mut detail = describe(&control);
                learn(&control, &detail, place, native, ledger);
                if detail.text == "Notice schema" {
                    let packed = detail.values.remove("text");
                    let native = native
                        .get_or_insert_with(|| Native::new(Default::default(), PROTOCOL_VERSION));
                    native.on_description(
                        packed.as_ref().and_then(Value::as_str).unwrap_or_default(),
                        ledger,
                    );
                }
                Detail { name: Some(detail.text.clone()), ..detail }
            }
            Err(malformed) => {
                ledger.problem(Subject::Message, NOT_UNDERSTOOD, malformed.0);
                bits = Default::default();
                Detail::new("Not understood").with("type", start.clone().read(8).ok())
            }
        };
        ledger.narrate(place, EventKind::Control, start.len() - bits.len(), &detail);
    }
}

/// The next message, with the parts of a long notice joined.
fn read_whole(message: &Message<'_>, bits: &mut BitReader<'_>) -> wire::Result<ControlMessage> {
    let mut parts = String::new();
    loop {
        match ControlMessage::read(message.layout, bits)? {
            ControlMessage::GameSpecific { kind: NOTICE_PART_KIND, text } if !bits.is_empty() => {
                parts += &text
            }
            ControlMessage::GameSpecific { kind, text } => {
                return Ok(ControlMessage::GameSpecific { kind, text: parts + &text });
            }
            other => return Ok(other),
        }
    }
}

/// Notes what a message says about its connection.
fn learn(
    control: &ControlMessage,
    detail: &Detail,
    place: Place,
    native: &mut Option<Native>,
    ledger: &mut Ledger<'_>,
) {
    match control {
        ControlMessage::Hello { network_version, .. } => {
            ledger.connection(place).network_version = Some(*network_version);
        }
        ControlMessage::Login { url, .. } => {
            let name =
                url.parse::<Url>().ok().and_then(|url| Some(ledger.keep(url.player_name()?)));
            ledger.connection(place).player = name;
        }
        ControlMessage::Welcome { map, .. } => {
            ledger.connection(place).map = Some(ledger.keep(map))
        }
        ControlMessage::Upgrade { .. } => ledger.end(place, EndReason::Refused, "another version"),
        ControlMessage::Failure(text) => ledger.end(place, EndReason::Refused, text),
        ControlMessage::CloseReason(text) => {
            let ending = decode_ending(text);
            ledger.end(place, ending.reason, &ending.detail);
        }
        ControlMessage::GameSpecific { .. } => learn_notice(detail, place, native, ledger),
        _ => {}
    }
}

fn learn_notice(
    notice: &Detail,
    place: Place,
    native: &mut Option<Native>,
    ledger: &mut Ledger<'_>,
) {
    let number = |name: &str| u32::try_from(notice.values.get(name)?.as_u64()?).ok();
    let Some(name) = notice.values.get("name").and_then(Value::as_str) else { return };
    match (notice.text.as_str(), number("state_channel").zip(number("schema"))) {
        ("Notice map", Some((state_channel, schema))) => {
            ledger.connection(place).map = Some(ledger.keep(name));
            let version = number("protocol").map_or(1, |it| u8::try_from(it).unwrap_or(u8::MAX));
            let native = native.get_or_insert_with(|| Native::new(Default::default(), version));
            native.on_map(version, state_channel, schema, ledger);
        }
        // A ticket, and not the URL, may have named the player.
        ("Notice joined", _) if ledger.connection(place).player.is_none() => {
            ledger.connection(place).player = Some(ledger.keep(name));
        }
        _ => {}
    }
}

fn describe(control: &ControlMessage) -> Detail {
    use ControlMessage as M;
    let text = |name: &str, text: &str| Detail::new(name).with("text", text);
    let mut detail = match control {
        M::Hello { network_version, encryption_token, .. } => Detail::new("Hello")
            .with("network_version", *network_version)
            .with("encryption_token", &**encryption_token),
        M::Welcome { map, game_mode, redirect } => Detail::new("Welcome")
            .with("map", &**map)
            .with("game_mode", &**game_mode)
            .with("redirect", &**redirect),
        M::Upgrade { network_version, .. } => {
            Detail::new("Upgrade").with("network_version", *network_version)
        }
        M::Login { url, id, platform, .. } => Detail::new("Login")
            .with("url", without_secrets(url))
            .with("id", id_text(id))
            .with("platform", &**platform),
        M::JoinSplit { url, id } => {
            Detail::new("JoinSplit").with("url", without_secrets(url)).with("id", id_text(id))
        }
        M::Netspeed(rate) => Detail::new("Netspeed").with("rate", *rate),
        M::PcSwap(number) => Detail::new("PCSwap").with("number", *number),
        M::ActorChannelFailure(index) => Detail::new("ActorChannelFailure").with("channel", *index),
        M::GameSpecific { kind, text: body } => {
            let notice = describe_notice(body).filter(|_| *kind == NOTICE_KIND);
            notice.unwrap_or_else(|| text("GameSpecific", body).with("kind", *kind))
        }
        M::Challenge(body) => text("Challenge", body),
        M::Failure(body) => text("Failure", body),
        M::DebugText(body) => text("DebugText", body),
        M::SecurityViolation(body) => text("SecurityViolation", body),
        M::CloseReason(body) => text("CloseReason", body),
        other => Detail::new(format!("{other:?}")),
    };
    detail.values.retain(|_, value| value != "");
    detail
}

/// Reports and pages get passed around, so they must not let their reader log in. This works on
/// the text, since a URL that does not parse has its secrets too.
fn without_secrets(url: &str) -> String {
    let hide = |part: &str| {
        let (name, value) = part.trim_start_matches('=').split_once('=')?;
        let value = value.trim_end_matches(['?', '#']);
        let secret = match &*name.to_ascii_lowercase() {
            // A ticket's claims are of use to a reader, and of none without its signature.
            "ticket" => value.rsplit('.').next()?,
            "password" => value,
            _ => return None,
        };
        let (shown, end) = part.rsplit_once(secret).filter(|_| !secret.is_empty())?;
        Some(format!("{shown}(hidden){end}"))
    };
    url.split_inclusive(['?', '#']).map(|part| hide(part).unwrap_or_else(|| part.into())).collect()
}

/// A notice is a JSON object with one member, which has the fields or is a text.
fn describe_notice(json: &str) -> Option<Detail> {
    let (name, body) = serde_json::from_str::<Map<_, _>>(json).ok()?.into_iter().next()?;
    let detail = Detail::new(format!("Notice {name}"));
    Some(match body {
        Value::Object(values) => Detail { values, ..detail },
        text => detail.with("text", text),
    })
}

fn id_text(id: &OnlineId) -> String {
    let (is_compact, is_padded) = (id.flags & 1 != 0, id.flags & 4 != 0);
    if !is_compact {
        return String::from_utf8_lossy(&id.id).into();
    }
    let digits = String::from_iter(id.id.iter().map(|byte| format!("{byte:02x}")));
    digits.chars().skip(is_padded.into()).collect()
}
