use bunchwire::host::Site;
use bunchwire::host::prometheus_client::metrics::counter::Counter;
use bunchwire::host::prometheus_client::registry::Registry;
use bunchwire::schema::Class;
use bunchwire::{Schema, Setup};

use crate::rig::{Rig, TOKEN, http};

fn sample(text: &str, series: &str) -> f64 {
    let value = text.lines().find_map(|line| line.strip_prefix(series)?.trim().parse().ok());
    value.unwrap_or_else(|| panic!("no {series} in {text}"))
}

#[test]
fn metrics_need_no_token_and_hold_no_players_name() {
    let mut rig = Rig::new();
    rig.join_over_udp("Annabel\"} 1");
    rig.tick_until("all is acknowledged", |rig| rig.server.is_settled());
    let text = rig.get("/metrics").body;
    assert!(!text.contains("Annabel") && text.ends_with("# EOF\n"), "{text}");
    assert_eq!(sample(&text, r#"bunchwire_players{state="connected"}"#), 1.0);
    assert_eq!(sample(&text, r#"bunchwire_connections{transport="websocket"}"#), 0.0);
    assert_eq!(sample(&text, "bunchwire_actors"), 3.0);
    assert_eq!(sample(&text, r#"bunchwire_unsent_datagrams_total{transport="udp"}"#), 0.0);
    assert_eq!(sample(&text, r#"bunchwire_full_connections{limit="cap"}"#), 0.0);
    for series in [
        "bunchwire_tick_seconds_count",
        "bunchwire_worst_round_trip_seconds",
        r#"bunchwire_bytes_total{transport="udp",direction="received"}"#,
        r#"bunchwire_class_sent_bytes_total{class="Hero"}"#,
    ] {
        assert!(sample(&text, series) > 0.0, "{series}");
    }
}

#[test]
fn a_games_own_metrics_are_served_with_the_servers() {
    let (mut registry, goals) = (Registry::with_prefix("soccer"), <Counter>::default());
    registry.register("goals", "Goals scored", goals.clone());
    let mut rig = Rig::with(&crate::rig::setup(), Site::local(0).metrics(registry));
    goals.inc_by(3);
    let text = rig.get("/metrics").body;
    assert_eq!(
        (sample(&text, "soccer_goals_total"), sample(&text, "bunchwire_actors")),
        (3.0, 0.0)
    );
    assert_eq!(text.find("# EOF\n"), Some(text.len() - 6));
}

#[test]
fn a_class_name_stays_inside_its_label() {
    let schema = Schema::builder().class(Class::new(r#"A"}\"#)).build().unwrap();
    let text = Rig::with(&Setup::new(schema), Site::local(0)).get("/metrics").body;
    assert_eq!(sample(&text, r#"bunchwire_class_sent_bytes_total{class="A\"}\\"}"#), 0.0);
}

#[test]
fn a_server_that_stalls_is_unhealthy_and_runs_no_command_that_was_given_up() {
    let mut rig = Rig::new();
    let addr = rig.addr;
    let health = || http(addr, "GET /healthz HTTP/1.1", "").status;
    assert_eq!(health(), 503);
    rig.tick_until("it is healthy", |_| health() == 200);

    let request = format!("POST /dashboard/console?token={TOKEN} HTTP/1.1");
    assert_eq!((http(addr, &request, "spawn Hero").status, health()), (503, 503));
    rig.tick_until("it is healthy again", |_| health() == 200);
    assert_eq!(rig.server.actors().count(), 0);
}
