use bunchwire::play::Blend;
use bunchwire::*;

use crate::Outcome;

const RED_TEAM: u32 = 1;
const TOP_SPEED: f32 = 20.0;

#[derive(Actor, Default)]
#[net(rpcs(Heal))]
struct Character { health: u8, armour: u8 }

#[derive(Rpc)]
#[net(server, reliable)]
struct Heal(u8);

#[derive(Actor)]
struct Chest { health: u8, loot: Vec<u32> }

#[derive(Actor)]
struct Door {}

struct Body { position: [f32; 3] }

fn spawning(server: &mut Server, client: &mut Client, player: PlayerId) -> Outcome {

    let hero = server.spawn(Character { health: 100, ..Default::default() })?;
    server.possess(player, hero)?;
    server[hero].health -= 10; // no setters, no dirty calls

    while let Some(event) = client.poll_event() {
        match event {
            ClientEvent::Spawned(actor) => { /* its initial state is in place */ }
            ClientEvent::Changed(change) => { /* the new values are in place */ }
            ClientEvent::Despawned { actor, reason, .. } => { /* it can still be read */ }
            _ => {}
        }
    }

    Ok(())
}

fn change_events(client: &Client, change: Change) {

    if let Some(chest) = client.handle::<Chest>(change.actor) {
        if change.includes(Chest::HEALTH) {
            let before = client.previous(chest).map(|old| old.health);
        }
        for item in client.item_changes(chest, Chest::LOOT) { /* Added, Changed or Removed */ }
    }

}

fn rpcs(client: &mut Client, hero: Handle<Character>, event: ServerEvent) -> Outcome {

    client.call(hero, Heal(5))?;

    // On the server
    if let ServerEvent::Rpc { call, .. } = event
        && let Some(Heal(amount)) = call.get()
    { /* heal call.actor() */ }

    Ok(())
}

fn relevancy(server: &mut Server, player: PlayerId, flag: ActorId, spy: ActorId) -> Outcome {

    server.set_relevancy(flag, Relevancy::Group(RED_TEAM))?;
    server.set_groups(player, [RED_TEAM])?;
    server.set_hidden_from(spy, player, true)?;

    Ok(())
}

fn dormancy(server: &mut Server, chest: Handle<Chest>) -> Outcome {

    server.set_dormancy(chest, Dormancy::All)?;

    // In a later tick
    server[chest].health = 0;
    server.flush_dormancy(chest)?; // sends the change

    Ok(())
}

fn levels(server: &mut Server, hero: Handle<Character>) -> Outcome {

    let gate = server.placed::<Door>("Gate");
    server.travel("Cave", &[hero.id()])?; // keeps the hero

    Ok(())
}

fn owner_writes(server: &mut Server, client: &mut Client, body: Body) -> Outcome {
    let cart = client.iter::<Cart>().next().ok_or("no cart")?.0;

    #[derive(Actor, Blend, Clone)]
    struct Cart {
        #[net(position, owner_writes)] position: [f32; 3],
        health: u8,
    }

    // The server, in each tick
    server.apply_writes(|write| {
        if write.speed() > 1.1 * TOP_SPEED {
            write.refuse(); // or write.correct(..)
        }
    });

    // The client, in each frame
    if let Some(mut value) = client.written(cart) {
        value.position = body.position;
        client.write(cart, &value)?;
    }

    Ok(())
}

fn platforms(server: &mut Server, client: &mut Client, play: &play::ServerPlay) -> Outcome {
    let (cart, on_deck) = (client.iter::<Character>().next().ok_or("no cart")?.0, Character::default());
    let ferry = client.iter::<Door>().next().ok_or("no ferry")?.0;
    let is_on_a_deck_or_the_ground = |write: &Write<'_>| write.carrier().is_none();

    // The client, in the frame in which it steps on. It passes `None` when it steps off.
    client.write_carrier(cart, Some(ferry.id()))?;
    client.write(cart, &on_deck)?;

    // The server
    server.apply_writes(|write| {
        if is_on_a_deck_or_the_ground(write) {
            write.allow_boarding();
        }
        play.discount_lag(write); // Or a step onto a fast ferry counts as a leap
        if write.speed() > 1.1 * TOP_SPEED {
            write.refuse();
        }
    });

    Ok(())
}
