//! Any bytes as an ini file and as a switch. Settings that load must be ones that a server can run with.
#![no_main]

use bunchwire::config::Config;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut config = Config::default();
    _ = config.read("Fuzz.ini", bytes);
    if let Some(line) = String::from_utf8_lossy(bytes).lines().last() {
        _ = (config.set(line), config.apply_switch(line));
    }
    _ = (config.warnings(), config.entries());
    if let Ok(settings) = config.settings() {
        settings.validate().unwrap();
    }
});
