use bunchwire::*;

use crate::Outcome;

fn an_actor(server: &mut Server, player: PlayerId) -> Outcome {

    #[derive(Actor)]
    #[net(cull_distance = 150.0)]
    struct Character {
        #[net(position, step = 0.01)] position: [f32; 3],
        #[net(range = 0..=100)] health: u8,
        #[net(owner_only)] target: Option<Handle<Character>>,
    }

    let hero = server.spawn(Character { position: [0.0; 3], health: 100, target: None })?;
    server.possess(player, hero)?;
    server[hero].health -= 10; // no setters, no dirty calls

    Ok(())
}
