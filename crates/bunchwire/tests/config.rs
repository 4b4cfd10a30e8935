//! Configuration, as Unreal's users write it.

use std::time::Duration;

use bunchwire::config::{ChannelDefinition, Config, Emulation, Envelope, Settings};
use proptest::prelude::*;
use serde_json::{Value, json};

const DRIVER: &str = "[/Script/OnlineSubsystemUtils.IpNetDriver]";
const PARENT: &str = "[/Script/Engine.NetDriver]";

const EXAMPLE: &str = r#"[/Script/OnlineSubsystemUtils.IpNetDriver]
;ReplicationDriverClassName="/Script/ReplicationGraph.BasicReplicationGraph"
ReplicationDriverClassName="/Script/ALSV.BaseReplicationGraph"
NetConnectionClassName="/Script/ALSV.BaseConnection"
NetServerMaxTickRate=1000
; 连接超时时间
ConnectionTimeout=600.0
"#;

fn read(lines: &[&str]) -> Config {
    let mut config = Config::default();
    config.read("a.ini", lines.join("\n").as_bytes()).unwrap();
    config
}

fn error(lines: &[&str]) -> String {
    let mut config = Config::default();
    let read = config.read("a.ini", lines.join("\n").as_bytes());
    read.and_then(|()| config.settings()).unwrap_err().to_string()
}

fn entry(config: &Config, key: &str) -> (Value, String) {
    let entry = config.entries().into_iter().find(|entry| entry.key == key).unwrap();
    (entry.value, entry.origin.to_string())
}

fn kinds(config: &Config) -> Vec<String> {
    config.settings().unwrap().channel_definitions.into_iter().map(|kind| kind.name).collect()
}

#[test]
fn a_projects_driver_block_loads_however_it_was_saved() {
    let mut expected = Settings::default();
    expected.replication_driver_class_name = "/Script/ALSV.BaseReplicationGraph".into();
    expected.net_connection_class_name = "/Script/ALSV.BaseConnection".into();
    expected.net_server_max_tick_rate = 1000;
    expected.connection_timeout = Duration::from_secs(600);

    let marked = format!("\u{feff}{}", EXAMPLE.replace('\n', "\r\n"));
    for bytes in [
        EXAMPLE.as_bytes().to_vec(),
        marked.as_bytes().to_vec(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        encoding_rs::GBK.encode(EXAMPLE).0.into_owned(),
    ] {
        let mut config = Config::default();
        config.read("DefaultEngine.ini", &bytes).unwrap();
        assert_eq!((config.settings().unwrap(), config.warnings()), (expected.clone(), vec![]));
        assert_eq!(entry(&config, "ConnectionTimeout"), (json!(600), "DefaultEngine.ini:7".into()));
    }
}

#[test]
fn utf16_without_its_mark_is_refused_and_not_read_as_empty() {
    let bytes: Vec<_> = EXAMPLE.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let error = Config::default().read("a.ini", &bytes).unwrap_err().to_string();
    assert!(error.starts_with("a.ini: not text"), "{error}");
}

#[test]
fn case_blanks_and_trailing_comments_change_nothing() {
    let config = read(&[
        " [ /script/engine.netdriver ] ; the parent",
        "keepalivetime = 0.5f // twice a second",
        "BNOTIMEOUTS\t=\tyes;for debugging",
        "[bunchwire]",
        "Envelope=\"plain\"",
    ]);
    let settings = config.settings().unwrap();
    assert_eq!((settings.no_timeouts, settings.envelope), (true, Envelope::Plain));
    assert_eq!(entry(&config, "KeepAliveTime").0, json!(0.5));
    assert_eq!(config.warnings(), [""; 0]);
}

#[test]
fn later_layers_win_but_a_subclass_beats_its_parent() {
    let mut config = read(&[DRIVER, "MaxClientRate=1", "MaxNetTickRate=1", "RelevantTimeout=1"]);
    let later = [PARENT, "MaxClientRate=2", "RelevantTimeout=2", DRIVER, "MaxNetTickRate=2"];
    config.read("b.ini", later.join("\n").as_bytes()).unwrap();
    assert_eq!(entry(&config, "MaxClientRate"), (json!(1), "a.ini:2".into()));
    assert_eq!(entry(&config, "MaxNetTickRate"), (json!(2), "b.ini:5".into()));

    config.set("maxclientrate=3").unwrap();
    config.set("!RelevantTimeout").unwrap();
    config.set("-MaxNetTickRate=2").unwrap();
    assert_eq!(entry(&config, "MaxClientRate"), (json!(3), "--set".into()));
    assert_eq!(entry(&config, "RelevantTimeout"), (json!(2), "b.ini:3".into()));
    assert_eq!(entry(&config, "MaxNetTickRate"), (json!(120), "default".into()));
}

#[test]
fn other_drivers_and_keys_without_meaning_here_pass_in_silence() {
    let config = read(&[
        DRIVER,
        "LanServerMaxTickRate=35",
        "[/Script/OnlineSubsystemSteam.SteamNetDriver]",
        "ConnectionTimeout=1",
        "[/Script/SocketSubsystemEOS.NetDriverEOS]",
        "ConnectionTimeout=soon",
        "[/Script/Engine.DemoNetDriver]",
        "!ChannelDefinitions=ClearArray",
        "not even a statement",
    ]);
    assert_eq!((config.settings().unwrap(), config.warnings()), (Settings::default(), vec![]));
}

#[test]
fn what_is_ignored_by_mistake_gets_a_warning_with_the_fix() {
    let config = read(&[
        "MaxPlayers=4",
        DRIVER,
        "ConectionTimeout=5",
        "ReconnectWindow=5",
        "MaxClientRate 5",
        "[/Script/Engine.IpNetDriver]",
        "[Bunchwrie]",
        DRIVER,
        "[URL",
        "MaxClientRate=5",
    ]);
    assert_eq!(config.settings().unwrap(), Settings::default());
    assert_eq!(
        config.warnings(),
        [
            "a.ini:1: lines before the first [Section] are ignored: move them into one",
            r#"a.ini:3: unknown key "ConectionTimeout": did you mean ConnectionTimeout?"#,
            "a.ini:4: ReconnectWindow is ignored here: move it to [Bunchwire]",
            r#"a.ini:5: "MaxClientRate 5" sets nothing: write Key=Value"#,
            &format!(
                r#"a.ini:6: section "/Script/Engine.IpNetDriver" is ignored: did you mean {DRIVER}?"#
            ),
            r#"a.ini:7: section "Bunchwrie" is ignored: did you mean [Bunchwire]?"#,
            r#"a.ini:9: "[URL" lacks its `]`, so the section is ignored"#,
        ]
    );
}

#[test]
fn a_value_that_would_break_a_server_is_an_error_with_file_line_and_key() {
    for (key, values) in [
        ("ConnectionTimeout", &["-1", "0", "NaN", "inf", "1e300", "", "1,5", "soon"][..]),
        ("KeepAliveTime", &["0", "200ms"]),
        ("NetServerMaxTickRate", &["0", "29.97", "99999999999"]),
        ("bNoTimeouts", &["maybe"]),
        ("NetConnectionClassName", &["\"open", r#""a\u001bb""#]),
    ] {
        for value in values {
            let error = error(&[DRIVER, "", &format!("{key}={value}")]);
            assert!(error.starts_with(&format!("a.ini:3: {key}: ")), "{error}");
        }
    }
}

#[test]
fn a_layer_with_an_error_adds_nothing() {
    let mut config = Config::default();
    config.read("a.ini", b"[URL]\nPort=1\nPort=65536").unwrap_err();
    assert_eq!(config.settings().unwrap(), Settings::default());
}

#[test]
fn an_override_must_name_a_key() {
    let error = |text| Config::default().set(text).unwrap_err().to_string();
    assert_eq!(error("MaxPlayer=3"), r#"--set: unknown key "MaxPlayer": did you mean MaxPlayers?"#);
    assert_eq!(error("MaxPlayers"), r#"--set: "MaxPlayers" sets nothing: write Key=Value"#);
}

#[test]
fn unreals_switches_override_files() {
    let mut config = read(&[DRIVER, "ConnectionTimeout=5"]);
    let chat = "+ChannelDefinitions=(ChannelName=Chat,bServerOpen=true)";
    let ini = format!("-ini:Engine:{DRIVER}:ConnectionTimeout=9,{PARENT}:{chat},[Core.Log]:A=B");
    for switch in [&ini, "-Port=9000", "-notimeouts", "-PktLoss=5"] {
        config.apply_switch(switch).unwrap();
    }
    assert_eq!(entry(&config, "ConnectionTimeout"), (json!(9), "-ini".into()));
    assert_eq!(entry(&config, "Port"), (json!(9000), "-port".into()));
    assert_eq!(kinds(&config), ["Control", "Voice", "Actor", "Chat"]);
    let settings = config.settings().unwrap();
    assert_eq!((settings.no_timeouts, settings.emulation.loss_percent), (true, 5.0));

    for bad in ["-ini", "-ini:Engine:", "-ini:[URL]:Port=1", "-ini:Engine:Port=1", "-port", "-log"]
    {
        assert!(config.apply_switch(bad).is_err(), "{bad}");
    }
}

#[test]
fn channel_kinds_are_edited_from_the_stock_ones() {
    let voice = "(ChannelName=voice, ClassName=/Script/Engine.VoiceChannel, StaticChannelIndex=1, \
        bTickOnCreate=true, bServerOpen=true, bClientOpen=true, bInitialServer=1, bInitialClient=1)";
    let mut config = read(&[
        DRIVER,
        r#"+ChannelDefinitions=(ChannelName="Chat", StaticChannelIndex=1, \\"#,
        "    bServerOpen=True, bClientOpen=True)",
        PARENT,
        &format!("-ChannelDefinitions={voice}"),
        "+ChannelDefinitions=(ChannelName=Actor, StaticChannelIndex=-1, bServerOpen=true)",
    ]);
    let mut chat = ChannelDefinition::new("Chat");
    (chat.static_index, chat.client_open) = (Some(1), true);
    assert_eq!(kinds(&config), ["Control", "Actor", "Chat"]);
    assert_eq!(config.settings().unwrap().channel_definitions[2], chat);
    assert_eq!(config.warnings(), [""; 0]);

    config.set("@ChannelDefinitions=ChannelName").unwrap();
    config.set("+ChannelDefinitions=(ChannelName=Chat, bServerOpen=true)").unwrap();
    assert_eq!(config.settings().unwrap().channel_definitions[2], ChannelDefinition::new("Chat"));
    config.set("ChannelDefinitions[2]=(ChannelName=Files, bServerOpen=true)").unwrap();
    config.set("-ChannelDefinitions=(ChannelName=Files)").unwrap();
    assert_eq!(kinds(&config), ["Control", "Actor", "Files"]);
    assert!(config.warnings()[0].contains("changes nothing"));
}

#[test]
fn channel_kinds_that_cannot_work_are_errors_at_the_line_to_blame() {
    for (line, cause) in [
        ("+ChannelDefinitions=(ChannelName=VOICE)", "two kinds are named"),
        (".ChannelDefinitions=(ChannelName=Actor,bServerOpen=1)", "two kinds are named"),
        ("+ChannelDefinitions=(ChannelName=A,StaticChannelIndex=1)", "both have static index 1"),
        ("+ChannelDefinitions=(ChannelName=A,StaticChannelIndex=64)", "use 0 to 63"),
        ("+ChannelDefinitions=(ChannelName=Control,StaticChannelIndex=2)", "always channel 0"),
        ("+ChannelDefinitions=(ChanelName=A)", "did you mean ChannelName?"),
        ("+ChannelDefinitions=(ChannelName=A", "left open"),
        ("+ChannelDefinitions=()", "cannot name a kind"),
        ("!ChannelDefinitions=ClearArray", "no Control kind"),
        ("ChannelDefinitions=(ChannelName=Control,StaticChannelIndex=0)", "no Actor kind"),
    ] {
        let error = error(&[PARENT, line]);
        assert!(
            error.starts_with("a.ini:2: ChannelDefinitions: ") && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn a_profile_replaces_earlier_layers_and_yields_to_its_own_and_later_ones() {
    let mut config = read(&["[ConsoleVariables]", "NetEmulation.PktDup=9", "r.VSync=1"]);
    assert_eq!(config.settings().unwrap().emulation.duplication_percent, 9.0);
    let later = [
        "[PacketSimulationSettings]",
        "PktLoss=3",
        "PktEmulationProfile=train",
        "[PacketSimulationProfile.Train]",
        "PktLoss=20",
        "[PacketSimulationProfile.TRAIN]",
        "PktLag=250",
        "[PacketSimulationProfile.Bad]",
        "PktLoss=50",
    ];
    config.read("b.ini", later.join("\n").as_bytes()).unwrap();
    let Settings { emulation, emulation_profiles, .. } = config.settings().unwrap();
    let mut expected = Emulation::default();
    (expected.loss_percent, expected.lag) = (3.0, Duration::from_millis(250));
    assert_eq!(emulation, expected);
    assert_eq!(entry(&config, "PktLag"), (json!(250), "b.ini:3".into()));

    let (_, bad) = emulation_profiles.iter().find(|(name, _)| name == "Bad").unwrap();
    assert_eq!((bad.loss_percent, bad.incoming_loss_percent), (50.0, 5.0));
    config.set("PktEmulationProfile=Trian").unwrap();
    assert!(config.settings().unwrap_err().to_string().ends_with("did you mean Train?"));
}

#[test]
fn a_keep_alive_too_slow_for_the_timeout_gets_a_warning() {
    let warnings = read(&[DRIVER, "ConnectionTimeout=0.1"]).warnings();
    assert!(
        warnings[0].starts_with("KeepAliveTime (default) is not below ConnectionTimeout (a.ini:2)")
    );
}

#[test]
fn each_key_can_be_set_in_its_listed_section_and_changes_only_itself() {
    let defaults = Config::default().entries();
    for default in &defaults {
        let value = match (default.key, &default.value) {
            ("ChannelDefinitions" | "PktEmulationProfile", _) => continue,
            ("Envelope", _) => json!("Plain"),
            ("WireLayout", _) => json!("5.1"),
            (_, Value::Bool(flag)) => json!(!flag),
            (_, Value::String(_)) => json!("/Script/Game.Class"),
            (_, number) => json!(number.as_u64().unwrap_or(0) + 1),
        };
        let config =
            read(&[&format!("[{}]", default.section), &format!("{}={value}", default.key)]);
        let changed = config.entries().into_iter().filter(|entry| !defaults.contains(entry));
        let changed: Vec<_> = changed.map(|entry| (entry.key, entry.value)).collect();
        assert_eq!(changed, [(default.key, value)]);
    }
}

#[test]
fn settings_made_in_code_are_held_to_the_same_bounds() {
    let fault = |spoil: fn(&mut Settings)| {
        let mut settings = Settings::default();
        spoil(&mut settings);
        settings.validate().err().and_then(|error| error.key())
    };
    assert_eq!(fault(|_| {}), None);
    assert_eq!(fault(|it| it.keep_alive_time = Duration::ZERO), Some("KeepAliveTime"));
    assert_eq!(fault(|it| it.emulation.loss_percent = f64::NAN), Some("PktLoss"));
    assert_eq!(fault(|it| it.channel_definitions.clear()), Some("ChannelDefinitions"));
}

#[cfg(feature = "host")]
#[test]
fn a_file_is_read_by_path_or_named_in_the_error() {
    let dir = tempfile::tempdir().unwrap();
    let (path, mut config) = (dir.path().join("Game.ini"), Config::default());
    assert!(config.read_file(&path).unwrap_err().to_string().contains(path.to_str().unwrap()));
    std::fs::write(&path, "[/Script/Engine.GameSession]\nMaxPlayers=64").unwrap();
    config.read_file(&path).unwrap();
    assert_eq!(entry(&config, "MaxPlayers"), (json!(64), format!("{}:2", path.display())));
}

proptest! {
    #[test]
    fn any_line_gives_usable_settings_or_a_printable_error(
        op in r"[-+.!@\[]?",
        key in r"ChannelDefinitions(\[[0-4]\])?|KeepAliveTime|NetConnectionClassName|[a\x1bé]{0,3}",
        value in r#"(\(ChannelName=)?[-0-9e.u"\\(),=;é\x1b ]{0,8}\)?"#,
    ) {
        let mut config = Config::default();
        let read = config.read("\x1b.ini", format!("{DRIVER}\n{op}{key}={value}").as_bytes());
        let mut messages = config.warnings();
        match read.and_then(|()| config.settings()) {
            Ok(settings) => prop_assert_eq!(settings.validate(), Ok(())),
            Err(error) => messages.push(error.to_string()),
        }
        prop_assert!(!messages.concat().contains(char::is_control));
    }
}
