//! The schema file: what it keeps, how it may be written, and what its errors say.

use std::collections::BTreeMap;

use bunchwire::{Actor, Handle, Level, Net, Relevancy, Rpc, Schema};

#[derive(Actor, Default)]
#[net(cull_distance = 80.5, priority = 0.1, update_frequency = 10.0, rpcs(Knock, Creak))]
struct Door {
    #[net(position)]
    position: [f32; 3],
    #[net(range = 0..=100)]
    health: u8,
    #[net(owner_only, max_len = 8)]
    sign: String,
    twin: Option<Handle<Door>>,
    loot: BTreeMap<u16, Item>,
}

#[derive(Net)]
enum Item {
    Key,
    Coins(u16),
}

#[derive(Rpc)]
#[net(server, reliable)]
struct Knock(i32);

#[derive(Rpc)]
#[net(multicast)]
struct Creak {
    #[net(angle)]
    swing: f32,
}

fn derived() -> Schema {
    let gate = Door { position: [1.5, -2.0, 0.0], sign: "Café".into(), ..Door::default() };
    let hatch = Door { loot: [(1, Item::Key), (2, Item::Coins(3))].into(), ..Door::default() };
    let hall = Level::new("Hall").place("Gate", gate).place_dormant("Hatch", hatch);
    Schema::builder().actor::<Door>().level(hall).build().unwrap()
}

/// The same, as a person would write it. Version 1 must read this for good.
const BY_HAND: &str = r#"{
  "bunchwire_schema": 1,
  "classes": [{
    "name": "Door", "position": "position",
    "properties": [
      {"name": "position", "type": "array", "len": 3,
       "of": {"type": "f32", "step": 0.01}},
      {"name": "health", "type": "i32", "range": [0, 100]},
      {"name": "sign", "type": "text", "max_len": 8, "condition": "owner_only"},
      {"name": "twin", "type": "reference", "class": "Door"},
      {"name": "loot", "type": "map", "key": {"type": "u16"}, "of": {"type": "enum", "variants": [
        {"name": "Key"}, {"name": "Coins", "type": "struct", "fields": [{"type": "u16"}]}]}}
    ],
    "rpcs": [
      {"name": "Knock", "target": "server", "reliable": true, "args": [{"type": "i32"}]},
      {"name": "Creak", "target": "multicast", "args": [{"name": "swing", "type": "angle"}]}
    ]
  }],
  "levels": [{"name": "Hall", "actors": [
    {"name": "Gate", "class": "Door", "values": {"position": [1.5, -2, 0], "sign": "Café"}},
    {"name": "Hatch", "class": "Door", "dormant": true,
     "values": {"loot": [[2, {"Coins": 3}], [1, "Key"]]}}
  ]}]
}"#;

#[test]
fn an_exported_schema_keeps_its_hash_its_tuning_and_its_text() {
    let text = derived().to_json();
    let loaded = Schema::from_json(&text).unwrap();
    assert_eq!((loaded.hash(), loaded.to_json()), (derived().hash(), text.clone()));
    let door = &loaded.classes()[2];
    let tuning = (door.relevancy, door.priority, door.update_frequency);
    assert_eq!(tuning, (Relevancy::Within(80.5), 0.1, Some(10.0)));
    for line in [r#""priority": 0.1,"#, r#"{"name": "health", "type": "u8", "range": [0, 100]},"#] {
        assert!(text.lines().any(|it| it.trim() == line), "{text}");
    }
}

#[test]
fn a_file_written_by_hand_matches_the_derived_classes() {
    let schema = Schema::from_json(BY_HAND).unwrap();
    assert_eq!(schema.hash(), derived().hash());
    assert_eq!(schema.classes()[2].relevancy, Relevancy::NEARBY);
}

#[test]
fn a_file_reads_the_same_however_windows_saved_it() {
    let marked = format!("\u{feff}{}", BY_HAND.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
    for file in [marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(Schema::from_json(file).unwrap().hash(), derived().hash());
    }
    let latin1 = Vec::from_iter(BY_HAND.chars().map(|letter| letter as u8));
    assert!(Schema::from_json(latin1).unwrap_err().to_string().contains("save it as UTF-8"));
}

#[test]
fn whole_numbers_may_be_written_as_floats() {
    let wholes = [(": 1,", ": 1.0,"), (": 3,", ": 3.0,"), (": 8,", ": 8.0,"), ("100]", "100.0]")];
    let file = wholes.iter().fold(BY_HAND.to_owned(), |file, (whole, float)| {
        assert!(file.contains(whole), "{whole}");
        file.replace(whole, float)
    });
    assert_eq!(Schema::from_json(file).unwrap().hash(), derived().hash());
}

#[test]
fn a_mistake_is_named_with_its_place() {
    for (right, wrong, message) in [
        (BY_HAND, "", "line 1, column 0: the file ends before its JSON does"),
        (BY_HAND, "[]", "not a schema file"),
        (
            r#"schema": 1,"#,
            r#"schema": 3, "new": 0,"#,
            "bunchwire_schema: the file is of version 3",
        ),
        ("[0, 100]", "[0, 100,]", "line 8, column 58: not JSON (trailing comma) near `"),
        (r#""rpcs": ["#, r#""rpcs": [ // calls"#, "not JSON (expected value) near `\"rpcs\": [ //"),
        ("max_len", "maxlen", "line 9, column 47: unknown field `maxlen`, expected one of"),
        (r#""text""#, r#""string""#, "unknown variant `string`, expected one of `bool`"),
        ("owner_only", "owner", "unknown variant `owner`, expected one of `always`"),
        (r#"{"type": "u16"},"#, r#""u16","#, r#"expected an object, such as {"type": "u8"}"#),
        (r#""max_len": 8"#, r#""bits": 8"#, "Door.sign: the type text takes no `bits`"),
        (r#""len": 3"#, r#""len": 2.5"#, "expected a whole number"),
        (r#""len": 3,"#, "", "Door.position: the type array needs `len`"),
        (r#""step": 0.01"#, r#""range": [0, 1]"#, "Door.position: the type f32 needs a `step`"),
        ("[0, 100]", "[0, 0.5]", "Door.health: the type i32 needs a `range` of whole numbers"),
        ("[0, 100]", "[100, 0]", "Door.health: the range 100..=0 is empty"),
        (r#""name": "twin","#, "", "Door: a property has no `name`"),
        (r#", "type": "angle""#, "", "Door.Creak.swing: it has no `type`"),
        (r#""position": "position""#, r#""position": "at""#, "Door: its position, at, is not"),
        (r#""class": "Door"}"#, r#""class": "Gate"}"#, "Door.twin: refers to Gate"),
        (
            r#""Door", "dormant""#,
            r#""Lid", "dormant""#,
            "level Hall, actor Hatch: its class is not",
        ),
        (r#""sign": "Café""#, r#""sing": """#, "actor Gate: Door has no property sing"),
        ("[1.5, -2, 0]", "[1.5, 1e11, 0]", "actor Gate: position[1]: expected a number from -1099"),
    ] {
        assert!(BY_HAND.contains(right), "{right}");
        let error = Schema::from_json(BY_HAND.replacen(right, wrong, 1)).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
