use bunchwire::schema::{Class, Kind, Property, Steps};
use bunchwire::*;

use crate::Outcome;

#[derive(Actor)]
struct Door { open: bool }

#[test]
fn a_schema_builds() -> Outcome {

    #[derive(Actor)]
    #[net(cull_distance = 150.0, rpcs(Poke))]
    struct Character {
        #[net(position, step = 0.01)] position: [f32; 3],
        #[net(angle, bits = 10)] yaw: f32,
        #[net(range = 0..=100)] health: u8,
        #[net(owner_only)] target: Option<Handle<Character>>,
        #[net(max_len = 20)] bag: Vec<Item>,
        #[net(skip)] path: Vec<[f32; 3]>,
    }

    #[derive(Net)]
    enum Item {
        Key,
        Coins(u16),
    }

    #[derive(Rpc)]
    #[net(server, reliable)]
    struct Poke(i32);

    let schema = Schema::builder().actor::<Character>().build()?;

    Ok(())
}

#[test]
fn a_level_builds() -> Outcome {

    let arena = Level::new("Arena")
        .place("Gate", Door { open: true })
        .place_dormant("Hatch", Door { open: false });
    let schema = Schema::builder().actor::<Door>().level(arena).build()?;

    Ok(())
}

#[test]
fn a_class_without_a_type_builds() -> Outcome {

    let mut lamp = Class::new("Lamp");
    lamp.properties.push(Property::new("brightness", Kind::Stepped(Steps::new(0.01, 0.0..=1.0))));
    let schema = Schema::builder().class(lamp).build()?;

    Ok(())
}

fn actors_at_run_time(server: &mut Server, client: &Client) -> Outcome {

    let lamp = server.spawn_class("Lamp")?;
    server.set_value(lamp, "brightness", 0.5)?;

    // Later, on a client
    let brightness = client.value(lamp, "brightness")?.as_f32();

    Ok(())
}

fn the_schema_file(schema: Schema) -> Outcome {

    std::fs::write("game.json", schema.to_json())?;
    let same = Schema::from_json(std::fs::read("game.json")?)?;

    Ok(())
}
