//! The `DefaultEngine.ini` files of real projects.

use bunchwire::config::{Config, Settings};

fn load(name: &str) -> Settings {
    let mut config = Config::default();
    config.read(name, &std::fs::read(crate::data(&format!("ini/{name}"))).unwrap()).unwrap();
    assert_eq!(config.warnings(), [""; 0]);
    config.settings().unwrap()
}

#[test]
fn a_driver_section_that_appears_twice_is_merged() {
    let mut expected = Settings::default();
    expected.net_server_max_tick_rate = 30;
    expected.max_client_rate = 20_000;
    expected.max_internet_client_rate = 20_000;
    expected.configured_internet_speed = 20_000;
    assert_eq!(load("mit-gdk-test-gyms.ini"), expected);
}

#[test]
fn a_projects_own_replication_graph_is_kept_by_name() {
    let mut expected = Settings::default();
    expected.replication_driver_class_name = "/Script/DARepGraphExample.DAReplicationGraph".into();
    assert_eq!(load("mit-repgraph-example.ini"), expected);
}

#[test]
fn only_the_ip_drivers_section_counts_among_three() {
    let mut expected = Settings::default();
    expected.max_client_rate = 15_000;
    expected.max_internet_client_rate = 15_000;
    expected.configured_internet_speed = 15_000;
    assert_eq!(load("mit-vr-expansion-example.ini"), expected);
}
