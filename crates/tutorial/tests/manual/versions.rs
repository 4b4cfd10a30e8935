use bunchwire::*;

use crate::Outcome;

fn stating_a_version(setup: &mut Setup) {

    setup.settings.network_version = Some(1); // or NetworkVersion=1 in the ini

}

fn asking_what_a_client_lacks(server: &mut Server, player: PlayerId) -> Outcome {

    if server.lacks(player, "Hero.shield")? {
        server.warn(player, "update your game to see shields");
    }

    Ok(())
}
