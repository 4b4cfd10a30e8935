//! Any bytes as console lines, parsed and then run on a server with players and actors.
#![no_main]

use bunchwire::Envelope;
use bunchwire::host::console::{Console, Format};
use bunchwire::internals::console::parse;
use bunchwire_fuzz::Match;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let lines = Vec::from_iter(bytes.split(|&byte| byte == b'\n').take(8));
    // Most inputs stop here, which is far quicker than starting a match.
    if lines.iter().filter(|line| matches!(parse(line), Ok(Some(_)))).count() == 0 {
        return;
    }
    let (mut game, (input, typed)) =
        (Match::new(Envelope::Plain, false, |_, _| {}), std::sync::mpsc::channel());
    let format = if bytes.len().is_multiple_of(2) { Format::Json } else { Format::Text };
    let mut console = Console::new(typed, std::io::sink(), format);
    for line in lines {
        input.send(line.to_vec()).unwrap();
        console.run_on_server(&mut game.bed.server);
        game.step();
    }
});
