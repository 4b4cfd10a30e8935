//! Any text as a URL, and as a name in one. Both must survive printing, as on their way to the login.
#![no_main]

use bunchwire::Url;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(url) = Url::default().with_option("PlayerName", text) {
        assert_eq!(url.to_string().parse(), Ok(url));
    }
    let Ok(url) = text.parse::<Url>() else { return };
    assert_eq!(url.to_string().parse(), Ok(url.clone()));
    _ = (
        url.socket_addr(7777),
        url.player_name(),
        url.without_address().to_string().parse::<Url>(),
    );
});
