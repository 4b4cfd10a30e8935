//! Connection types and replication drivers, registered by the game and chosen by the ini.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bunchwire::relevancy::{Changes, ReplicationDriver, Scene};

use crate::support::*;

const INI: &str = r#"
[/Script/OnlineSubsystemUtils.IpNetDriver]
;ReplicationDriverClassName="/Script/ReplicationGraph.BasicReplicationGraph"
ReplicationDriverClassName="/Script/ALSV.BaseReplicationGraph"
NetConnectionClassName="/Script/ALSV.BaseConnection"
NetServerMaxTickRate=1000
; 连接超时时间
ConnectionTimeout=600.0
"#;

type Log = Arc<Mutex<Vec<String>>>;

/// Gives a silent peer ten more seconds, once.
struct Forgiving {
    log: Log,
    has_waited: bool,
}

impl ConnectionType for Forgiving {
    fn opened(&mut self, connection: &ConnectionInfo) {
        self.log.lock().unwrap().push(format!("opened, {:?}", connection.state));
    }

    fn timed_out(&mut self, _: &ConnectionInfo, waited: Duration) -> OnTimeout {
        self.log.lock().unwrap().push(format!("silent for {}", waited.as_secs()));
        match std::mem::replace(&mut self.has_waited, true) {
            false => OnTimeout::Wait(seconds(10.0)),
            true => OnTimeout::Close,
        }
    }

    fn cleaned_up(&mut self, connection: &ConnectionInfo, ending: &Ending) {
        self.log.lock().unwrap().push(format!("{:?}, {}", connection.state, ending.reason.name()));
    }
}

/// Shows everything to everybody, however far.
struct AllSeeing;

impl ReplicationDriver for AllSeeing {
    fn update(&mut self, scene: &mut Scene<'_>, _: &Changes) {
        for player in scene.players().collect::<Vec<_>>() {
            for actor in scene.actors().collect::<Vec<_>>() {
                scene.set(player, actor, true);
            }
        }
    }
}

fn game() -> (Setup, Log) {
    let (mut setup, log) = (setup_from_ini(INI), Log::default());
    let shared = log.clone();
    setup.registry.add_replication_driver("/Script/ALSV.BaseReplicationGraph", || AllSeeing);
    setup.registry.add_connection_type("/Script/ALSV.BaseConnection", move || Forgiving {
        log: shared.clone(),
        has_waited: false,
    });
    (setup, log)
}

/// A server and a client with a log each.
fn joined() -> (Testbed, Peer, [Log; 2]) {
    let ((server, server_log), (client, client_log)) = (game(), game());
    let mut bed = bed_from(server);
    assert_eq!(bed.tick, seconds(0.001));
    let ann = bed.add_client_with("Ann", &client).unwrap();
    bed.open(ann, "");
    outcome(&mut bed, ann).unwrap();
    bed.tick = seconds(0.25);
    (bed, ann, [server_log, client_log])
}

#[test]
fn the_ini_chooses_the_games_own_driver() {
    let (mut bed, ann, _) = joined();
    let far = bed.server.spawn(Crate { position: [3000.0; 3], ..Crate::default() }).unwrap();
    bed.settle();
    assert!(bed[ann].contains(far));
}

#[test]
fn a_connection_type_can_wait_longer_and_is_cleaned_up_once_on_each_end() {
    let (mut bed, _, logs) = joined();
    bed.network.set_all(Conditions::OUTAGE);
    bed.run(seconds(700.0));
    for log in logs {
        let expected =
            ["opened, LoggingIn", "silent for 600", "silent for 610", "CleanedUp, timeout"];
        assert_eq!(*log.lock().unwrap(), expected);
    }
}

#[test]
fn a_peer_that_speaks_during_the_longer_wait_stays() {
    let (mut bed, ann, logs) = joined();
    bed.network.set_all(Conditions::OUTAGE);
    bed.run(seconds(605.0));
    bed.network.heal();
    bed.run(seconds(100.0));
    leave(&mut bed, ann);
    for log in logs {
        assert_eq!(log.lock().unwrap()[1..], ["silent for 600", "CleanedUp, disconnect"]);
    }
}

#[test]
fn a_connection_that_never_joins_is_cleaned_up_too() {
    let (setup, log) = game();
    let mut bed = bed_from(setup);
    bed.server.set_login_hook(|_| Answer::Refuse("no".into()));
    try_join(&mut bed, "Ann", "").unwrap_err();
    bed.settle();
    let (opened, refused) = ("opened, LoggingIn", "CleanedUp, refused");
    assert_eq!(*log.lock().unwrap(), [opened, opened, refused, refused]);
}

#[test]
fn an_unknown_class_is_an_error_that_lists_the_known_ones() {
    for (key, known) in [
        ("ReplicationDriverClassName", ["BasicReplicationGraph", "ALSV.BaseReplicationGraph"]),
        ("NetConnectionClassName", ["IpConnection", "ALSV.BaseConnection"]),
    ] {
        let mut setup = setup_from_ini(&format!("{INI}{key}=/Script/Other.Thing"));
        setup.registry = game().0.registry;
        let error = Testbed::new(setup, 1).err().unwrap().to_string();
        let words = [key, "Other.Thing"].into_iter().chain(known);
        assert!(words.into_iter().all(|word| error.contains(word)), "{error}");
    }
}
