//! Any text as a URL. One that parses must survive printing, as it does on its way to the login.
#![no_main]

use bunchwire::Url;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(url) = text.parse::<Url>() else { return };
    assert_eq!(url.to_string().parse(), Ok(url.clone()));
    _ = (
        url.socket_addr(7777),
        url.player_name(),
        url.without_address().to_string().parse::<Url>(),
    );
});
