use std::collections::HashMap;

use bunchwire::*;

use crate::Outcome;

fn an_own_command(server: &mut Server, purses: &mut HashMap<PlayerId, u32>) -> Outcome {

    server.add_command("give PLAYER GOLD", "add gold to a player's purse")?;

    // In each tick
    while let Some(event) = server.poll_event() {
        match event {
            ServerEvent::Command(command) if command.name() == "give" => command.answer(|| {
                let purse = purses.entry(command.player(0)?).or_insert(0);
                *purse += command.arg::<u32>(1)?;
                Ok(*purse) // the reply's `result`
            }),
            _ => {}
        }
    }

    Ok(())
}
