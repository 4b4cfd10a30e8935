//! What users stored with a release opens, whole, in every later one.
//!
//! The files in `v1` and `v2` are never to be changed or made again. A new format gets a folder beside it.
//! The keys guard nothing.

#![recursion_limit = "256"]

mod checkpoint;
mod replay;

use std::path::{Path, PathBuf};
use std::time::Duration;

use bunchwire::config::{Config, Entry, Origin};
use bunchwire::host::KeyStore;
use bunchwire::{PublicKey, Schema, SecretKey, Ticket, TicketKey};
use serde_json::{Value, json};

const SERVER: &str = "127.0.0.1:32813";

fn v1(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/v1").join(name)
}

fn server_key() -> PublicKey {
    "2c0e3ad94f429316fc5c13ee08a6ed02c0e57145f2c056a65381cd38a7a97f72".parse().unwrap()
}

#[test]
fn keys_and_pins_are_found_under_the_same_names() {
    let keys = KeyStore::open(Some(&v1("keys"))).unwrap();
    assert_eq!(keys.pinned(SERVER).unwrap(), Some(server_key()));
    assert_eq!(keys.server_secret().unwrap().public(), server_key());
    let anns = "254e23ba03954435b6cccb9e215572ccf45c48881a1f8b72e873224f7c3ac389";
    let anns = SecretKey::from_bytes(hex::FromHex::from_hex(anns).unwrap());
    assert_eq!(keys.player_secret("Änn").unwrap().public(), anns.public());
}

/// Python's `hmac` signed this one, from the claims that the manual lists.
#[test]
fn a_ticket_from_another_language_is_good() {
    let token = std::fs::read_to_string(v1("ticket.jwt")).unwrap();
    let [now, expires] = [1_800_000_000, 1_800_000_060].map(Duration::from_secs);
    assert_eq!(
        TicketKey::new(&[b's'; 32]).unwrap().verify(token.trim(), server_key(), now),
        Ok(Ticket::new("account-7", "Änn", SERVER.parse().unwrap(), server_key(), expires))
    );
}

#[test]
fn a_schema_file_keeps_all_that_it_says_and_its_hash() {
    let file = std::fs::read(v1("schema.json")).unwrap();
    let schema = Schema::from_json(&file).unwrap();
    assert_eq!(schema.hash(), 0x3301_0ee3);
    let [stored, read]: [Value; 2] =
        [file, schema.to_json().into()].map(|json| serde_json::from_slice(&json).unwrap());
    assert_eq!((&read["classes"], &read["levels"]), (&stored["classes"], &stored["levels"]));
}

#[test]
fn a_schema_file_of_version_2_does_too() {
    let file = std::fs::read(v1("../v2/schema.json")).unwrap();
    let schema = Schema::from_json(&file).unwrap();
    let cart = &schema.classes()[schema.class_named("Cart").unwrap()];
    assert_eq!((cart.orientation, cart.y_up, cart.teleports), (Some(1), true, Some(2)));
    assert_eq!((Vec::from_iter(cart.owner_written()), schema.hash()), (vec![0, 1], 0x9235_11f7));
    let [stored, read]: [Value; 2] =
        [file, schema.to_json().into()].map(|json| serde_json::from_slice(&json).unwrap());
    assert_eq!(read["classes"], stored["classes"]);
}

#[test]
fn each_key_of_an_ini_file_takes_effect() {
    let mut config = Config::default();
    config.read_file(&v1("DefaultEngine.ini")).unwrap();
    assert_eq!(config.warnings(), [""; 0]);
    assert_eq!(config.settings().unwrap().channel_definitions[3].name, "Chat");
    let is_set = |it: &Entry| it.origin != Origin::Default && !it.value.is_array();
    let set = config.entries().into_iter().filter(is_set).map(|it| (it.key, it.value));
    let expected = json!({
        "ConnectionTimeout": 11.5, "InitialConnectTimeout": 12, "bNoTimeouts": true,
        "KeepAliveTime": 0.5, "RelevantTimeout": 2, "NetServerMaxTickRate": 60,
        "MaxNetTickRate": 90, "MaxClientRate": 200000, "MaxInternetClientRate": 150000,
        "AllowPlayerPortUnreach": true, "NetConnectionClassName": "/Script/MyGame.Patient",
        "ReplicationDriverClassName": "/Script/Bunchwire.YUpReplicationGraph", "Port": 7000,
        "ConfiguredInternetSpeed": 50000, "MaxPlayers": 100, "ReconnectWindow": 45,
        "DrainTimeout": 600, "bAutoReconnect": true, "bAllowServerCmd": true,
        "NetworkVersion": 77, "Envelope": "Plain", "WireLayout": "5.1", "MaxBufferedBytes": 65536,
        "MaxRpcsPerSecond": 500, "MaxRpcBytesPerSecond": 40000, "FlushThreads": 2,
        "PktEmulationProfile": "Train", "PktLoss": 20, "PktDup": 1, "PktOrder": true,
        "PktLag": 80, "PktLagVariance": 10, "PktLagMin": 20, "PktLagMax": 30, "PktJitter": 5,
        "PktIncomingLoss": 2, "PktIncomingDup": 3, "PktIncomingOrder": true,
        "PktIncomingLagMin": 40, "PktIncomingLagMax": 50, "PktIncomingJitter": 6,
    });
    assert_eq!(Value::from_iter(set), expected);
}
