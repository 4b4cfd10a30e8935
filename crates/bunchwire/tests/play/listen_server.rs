//! A host who plays in the server's own process.

use bunchwire::host::{ClientHost, ServerHost};
use bunchwire::{Client, ClientState, LocalClient, SecretKey};

use crate::game::*;

struct Host {
    client: LocalClient,
    screen: Screen,
}

impl Host {
    fn new() -> Self {
        let client = Client::new(&setup(), SecretKey::from_bytes([1; 32]), [2; 32]).unwrap();
        let mut client = LocalClient::new(client);
        client.open(&"?PlayerName=Host".parse().unwrap()).unwrap();
        Self { client, screen: Screen::default() }
    }

    fn play(&mut self, game: &mut Match, seconds: f64) {
        game.run_with(seconds, |game| {
            let now = game.bed.now();
            self.client.begin_frame(&mut game.bed.server, now);
            self.screen.frame(&mut self.client);
            self.client.end_frame(&mut game.bed.server, now);
        });
    }
}

#[test]
fn the_host_and_a_remote_player_see_each_other_move_through_the_same_client_code() {
    let (mut game, mut host) = (Match::new(BAD_LINK, 1), Host::new());
    let ann = game.join("Ann");
    host.play(&mut game, 1.0);
    (host.screen.stick, game.screen(ann).stick) = (RIGHT, Stick { push: [0.0, 1.0], fire: false });
    host.play(&mut game, 2.0);
    (host.screen.stick, game.screen(ann).stick) = (IDLE, IDLE);
    host.play(&mut game, 2.0);

    let (hosts, anns) = (host.screen.me.pawn().unwrap(), game.pawn(ann));
    let [hosts_place, anns_place] = [hosts, anns].map(|pawn| game.bed.server[pawn].position);
    assert!(hosts_place[0] > 19.0 && anns_place[1] > 19.0);
    assert_eq!(game.screen(ann).others.get(hosts).unwrap().position, hosts_place);
    assert_eq!(host.screen.others.get(anns).unwrap().position, anns_place);
    assert_eq!(host.screen.me.corrections(), 0);
}

#[test]
fn the_hosts_datagrams_never_reach_the_transport_and_the_host_can_leave_and_resume() {
    let (mut game, mut host) = (Match::new(BAD_LINK, 1), Host::new());
    host.play(&mut game, 1.0);
    let pawn = host.screen.me.pawn().unwrap();
    game.bed.server[pawn].shots = 7;
    let now = game.bed.now() + 16 * MS;
    game.bed.server.flush(now);
    assert_eq!(game.bed.server.transmits().count(), 0);
    host.client.begin_frame(&mut game.bed.server, now);
    assert_eq!(host.client[pawn].shots, 7);

    game.frame();
    host.client.disconnect();
    host.play(&mut game, 1.0);
    assert_eq!(host.client.state(), ClientState::Idle);
    host.client.reconnect().unwrap();
    host.play(&mut game, 1.0);
    assert_eq!(host.screen.me.pawn(), Some(pawn));
}

#[test]
fn a_server_on_a_socket_has_a_host_and_a_guest() {
    let mut server = ServerHost::bind(&setup(), ([127, 0, 0, 1], 0).into(), None).unwrap();
    let (mut rules, mut host) = (Rules::new(), Host::new());
    let (mut guest, mut screen) = (ClientHost::new(&setup(), None).unwrap(), Screen::default());
    guest.open(&server.local_addr().to_string().parse().unwrap()).unwrap();
    (host.screen.stick, screen.stick) = (RIGHT, RIGHT);
    let sees_a_runner = |screen: &Screen| screen.others.iter().any(|(_, it)| it.position[0] > 1.0);
    let mut ticks_left = 0..900;
    while !(sees_a_runner(&host.screen) && sees_a_runner(&screen)) {
        assert!(server.tick() && ticks_left.next().is_some());
        rules.frame(&mut server);
        let now = server.now();
        host.client.begin_frame(&mut server, now);
        host.screen.frame(&mut host.client);
        host.client.end_frame(&mut server, now);
        guest.begin_frame(now);
        screen.frame(&mut guest);
        guest.end_frame(now);
    }
}
