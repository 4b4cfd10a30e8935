//! Reviewed logins and tickets.

use std::ffi::{CStr, CString, c_char};
use std::ptr::null;

use crate::support::*;

const SECRET: [u8; 32] = [7; 32];

fn reviewing(settings: &[&CStr]) -> Game {
    Game::of(load(&rust_schema()), settings, bw_options { reviews_logins: true, ..sized() })
}

fn ask(game: &mut Game, options: &str, key: u8) -> (End, Event) {
    let client = game.open(&format!("{SERVER_URL}{options}"), key, &[], sized());
    game.run(90);
    (client, game.event(game.server, BW_EVENT_LOGIN))
}

fn answer(game: &Game, login: &Event, answer: bw_answer, text: *const c_char) -> bw_status {
    unsafe { bw_answer_login(game.server.0, login.fields.login, answer, text) }
}

#[test]
fn a_login_waits_for_its_answer_and_an_account_resumes_from_another_key() {
    let mut game = reviewing(BAD_LINK);
    let (_, login) = ask(&mut game, "?PlayerName=Ann?=Password=a%3Fb", 1);
    assert!(
        login.name == "Ann" && login.unique_id.starts_with("key:") && game.players().is_empty()
    );
    let (url, mut value) = (CString::new(&*login.text).unwrap(), [0; 8]);
    let mut option = |name: &CStr| unsafe {
        bw_get_url_option(url.as_ptr(), name.as_ptr(), value.as_mut_ptr(), 8, None)
    };
    fails(option(c"Pass"), BW_ERROR_NOT_FOUND, "no option");
    ok(option(c"Password"));
    assert_eq!(string(value.as_ptr()), "a?b");

    fails(answer(&game, &login, 9, null()), BW_ERROR_INVALID, "BW_ANSWER_");
    fails(answer(&game, &login, BW_ANSWER_ADMIT_AS, null()), BW_ERROR_NULL, "`text`");
    ok(answer(&game, &login, BW_ANSWER_ADMIT_AS, c"ann".as_ptr()));
    fails(answer(&game, &login, BW_ANSWER_ADMIT, null()), BW_ERROR_NO_PLAYER, "has been answered");
    let (_, again) = ask(&mut game, "?PlayerName=Annie", 2);
    ok(answer(&game, &again, BW_ANSWER_ADMIT_AS, c"ann".as_ptr()));
    game.run(60);
    let joined = game.event(game.server, BW_EVENT_JOINED).fields;
    assert!(joined.resumed && string(game.player(joined.player).unique_id) == "game:ann");
}

#[test]
fn a_refusal_reaches_the_client_and_logins_that_gave_up_do_not_take_a_waiting_one_along() {
    let mut game = reviewing(&[]);
    let (bob, waiting) = ask(&mut game, "?PlayerName=Bob", 1);
    let (cy, gone) = ask(&mut game, "?PlayerName=Cy", 2);
    for _ in 0..70 {
        ok(bw_reconnect(cy.0));
        game.run(20);
    }
    assert_eq!(game.count(game.server, BW_EVENT_LOGIN), 70);
    fails(answer(&game, &gone, BW_ANSWER_ADMIT, null()), BW_ERROR_NO_PLAYER, "has left");
    ok(answer(&game, &waiting, BW_ANSWER_REFUSE, c"banned".as_ptr()));
    game.run(5);
    let closed = game.event(bob, BW_EVENT_CLOSED);
    assert_eq!((closed.fields.reason, &*closed.text), (BW_REASON_REFUSED, "banned"));
}

#[test]
fn only_a_current_ticket_with_the_servers_secret_lets_a_player_in() {
    let options =
        bw_options { ticket_secret: SECRET.as_ptr().cast(), ticket_secret_size: 32, ..sized() };
    let mut game = Game::of(load(&rust_schema()), &[], options);
    let key = CString::new(string(game.server.info().server_key)).unwrap();
    let good = bw_ticket {
        secret: SECRET.as_ptr().cast(),
        secret_size: 32,
        unique_id: c"42".as_ptr(),
        name: c"Ann".as_ptr(),
        server: c"10.0.0.1:7777".as_ptr(),
        server_key: key.as_ptr(),
        expires: bw_now() / 1_000_000 + 86_400,
        ..sized()
    };
    let issue = |ticket: bw_ticket| {
        let mut url = [0; 1024];
        (unsafe { bw_issue_ticket(&ticket, url.as_mut_ptr(), 1024, None) }, string(url.as_ptr()))
    };
    let forged = bw_ticket { secret: [8u8; 32].as_ptr().cast(), ..good };
    // The frames' own clock is still before this.
    let expired = bw_ticket { expires: 1000, ..good };
    for (url, cause) in [
        (SERVER_URL.into(), "with a join ticket"),
        (issue(forged).1, "not signed"),
        (issue(expired).1, "expired"),
    ] {
        let client = game.open(&url, 1, &[], sized());
        game.run(20);
        assert!(game.event(client, BW_EVENT_CLOSED).text.contains(cause), "{cause}");
    }
    game.open(&issue(good).1, 1, &[], sized());
    game.run(20);
    assert_eq!(string(game.player(game.players()[0]).unique_id), "ticket:42");

    assert!(
        issue(bw_ticket { server: c"game.example:7".as_ptr(), ..good })
            .1
            .starts_with("game.example:7?")
    );
    assert_eq!(issue(bw_ticket { expires: u64::MAX, ..good }).0, BW_OK);
    fails(issue(bw_ticket { server: c"nowhere".as_ptr(), ..good }).0, BW_ERROR_INVALID, "a port");
    fails(issue(bw_ticket { server_key: c"?".as_ptr(), ..good }).0, BW_ERROR_INVALID, "server_key");
    let sizeless = bw_options { ticket_secret_size: 0, transport: BW_TRANSPORT_CALLER, ..options };
    let status = unsafe {
        bw_server_create(game.schema, &sizeless, Some(&mut std::mem::MaybeUninit::uninit()))
    };
    fails(status, BW_ERROR_CONFIG, "has 0 bytes");
}
