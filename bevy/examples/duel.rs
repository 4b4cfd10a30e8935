//! Two players on a bad link. Ann runs at once by prediction, and Bob sees her move smoothly. She
//! takes aim and shoots him, her game crashes, and she comes back to the same hero.
//!
//! The three apps would be three processes. Here they take turns on loopback UDP, with time stepped
//! by hand so that the story is over in a moment: `cargo run --example duel`.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bunchwire::host::{ClientHost, KeyStore, ServerHost};
use bunchwire::play::{Blend, InputNumber, Inputs, Pawn};
use bunchwire::{Actor, Net, Rpc};
use bunchwire_bevy::*;

// What both ends share.

#[derive(Component, Actor, Clone, Debug, Default, PartialEq)]
#[net(rpcs(Inputs<Stick>, Aim))]
struct Hero {
    #[net(position)]
    position: [f32; 2],
    target: NetEntity,
    #[net(owner_only)]
    last_input: InputNumber,
}

/// Apart from the hero, so that being hit corrects no prediction.
#[derive(Component, Actor, Clone)]
#[net(rpcs(Ouch))]
struct Health(u8);

#[derive(Net, Clone, Default, PartialEq)]
struct Stick {
    #[net(step = 0.01, range = -1.0..=1.0)]
    run: f32,
    fire: bool,
}

#[derive(Rpc)]
#[net(server, reliable)]
struct Aim(NetEntity);

#[derive(Rpc)]
#[net(multicast, reliable)]
struct Ouch {
    by: NetEntity,
}

struct Shot;

#[derive(Resource)]
struct Wall(f32);

impl Blend for Hero {
    fn blend(&self, to: &Self, share: f32) -> Self {
        Self { position: self.position.blend(&to.position, share), ..*to }
    }
}

impl Pawn for Hero {
    type Input = Stick;

    fn last_input(&mut self) -> &mut InputNumber {
        &mut self.last_input
    }
}

fn step(world: &World, hero: &mut Hero, stick: &Stick) -> Option<Shot> {
    let x = hero.position[0] + stick.run * 6.0 / Hero::RATE as f32;
    hero.position[0] = x.min(world.resource::<Wall>().0);
    stick.fire.then_some(Shot)
}

fn schema() -> NetSchema {
    NetSchema::new().predicted::<Hero, _>(step).actor::<Health>().rpc::<Aim>().rpc::<Ouch>()
}

fn headless() -> App {
    let mut app = App::new();
    app.add_plugins(TimePlugin)
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 30))
        .insert_resource(Wall(5.0));
    app
}

// The server.

fn server() -> Result<App> {
    let host = ServerHost::bind(&schema().setup()?, "127.0.0.1:0".parse()?, None)?;
    let mut app = headless();
    app.add_plugins(ServerPlugin::new(schema()))
        .insert_non_send(NetServer::from(host))
        .add_systems(Update, (seat, shoot))
        .add_observer(aim);
    Ok(app)
}

fn seat(mut needs: MessageReader<NeedsPawn>, mut commands: Commands) {
    for need in needs.read() {
        commands.spawn((Hero::default(), Health(100), PossessedBy(need.player)));
    }
}

fn aim(call: On<Called<Aim>>, mut heroes: Query<&mut Hero>) -> Result {
    heroes.get_mut(call.entity)?.target = call.args.0;
    Ok(())
}

fn shoot(
    mut shots: MessageReader<Acted<Shot>>,
    heroes: Query<&Hero>,
    mut healths: Query<&mut Health>,
    mut commands: Commands,
) {
    for shot in shots.read() {
        if let Some(target) = heroes.get(shot.pawn).ok().and_then(|hero| hero.target.get())
            && let Ok(mut health) = healths.get_mut(target)
        {
            health.0 = health.0.saturating_sub(30);
            commands.entity(target).call(Ouch { by: shot.pawn.into() });
        }
    }
}

// A client.

fn client(server: &App, name: &'static str, keys: &KeyStore) -> Result<App> {
    let mut setup = schema().setup()?;
    for (key, value) in [("PktLag", "100"), ("PktLoss", "5"), ("PktIncomingLoss", "5")] {
        setup.settings.emulation.set(key, value)?;
    }
    let addr = server.world().non_send::<NetServer>().host().ok_or("not on UDP")?.local_addr();
    let mut client = NetClient::from(ClientHost::new(&setup, Some(keys.clone()))?);
    client.open(&addr.to_string().parse::<bunchwire::Url>()?.with_option("PlayerName", name)?)?;

    let greet = move |mut joins: MessageReader<Joined>| {
        for join in joins.read() {
            println!("{name} {}", if join.resumed { "is back" } else { "has joined" });
        }
    };
    let wince = move |ouch: On<Called<Ouch>>, is_me: Query<(), With<Possessed>>| {
        let who = |entity| if is_me.contains(entity) { "me" } else { "the other" };
        println!("{name} sees {} hit by {}", who(ouch.entity), ouch.by.get().map_or("nobody", who));
    };
    let mut app = headless();
    app.add_plugins(ClientPlugin::new(schema()))
        .insert_non_send(client)
        .add_systems(Update, greet)
        .add_observer(wince);
    Ok(app)
}

// The story.

fn play(frames: usize, apps: &mut [App]) {
    (0..frames).for_each(|_| apps.iter_mut().for_each(App::update));
}

/// A client's own hero, or the other one: its entity, how it is drawn, and its health.
fn hero(app: &mut App, is_own: bool) -> Result<(Entity, Hero, u8)> {
    let mut heroes = app.world_mut().query::<(Entity, &Shown<Hero>, &Health, Has<Possessed>)>();
    let found = heroes.iter(app.world()).find(|(.., is_possessed)| *is_possessed == is_own);
    let (entity, shown, health, _) = found.ok_or("the client has no such hero")?;
    Ok((entity, shown.0.clone(), health.0))
}

fn press(app: &mut App, stick: Stick) {
    app.insert_resource(LocalInput::<Hero>(stick));
}

fn main() -> Result {
    const ANN: usize = 1;
    const BOB: usize = 2;
    let folder = tempfile::tempdir()?;
    let (keys, server) = (KeyStore::open(Some(folder.path()))?, server()?);
    let [ann, bob] = ["Ann", "Bob"].map(|name| client(&server, name, &keys));
    let mut apps = [server, ann?, bob?];
    play(300, &mut apps);

    press(&mut apps[ANN], Stick { run: 1.0, fire: false });
    play(1, &mut apps);
    assert!(hero(&mut apps[ANN], true)?.1.position[0] > 0.0, "she moves in the same frame");
    assert_eq!(hero(&mut apps[BOB], false)?.1.position[0], 0.0, "he cannot know yet");
    play(90, &mut apps);
    let seen = hero(&mut apps[BOB], false)?.1.position;
    println!("Bob sees Ann at the wall, at {seen:?}");
    assert_eq!(seen, [5.0, 0.0]);
    assert_eq!(apps[ANN].world().resource::<NetPrediction<Hero>>().corrections(), 0);

    let (her, him) = (hero(&mut apps[ANN], true)?.0, hero(&mut apps[ANN], false)?.0);
    apps[ANN].world_mut().commands().entity(her).call(Aim(him.into()));
    press(&mut apps[ANN], Stick::default());
    play(60, &mut apps);
    press(&mut apps[ANN], Stick { run: 0.0, fire: true });
    play(1, &mut apps);
    press(&mut apps[ANN], Stick::default());
    play(60, &mut apps);
    assert_eq!(hero(&mut apps[BOB], true)?.2, 70);

    println!("Ann's game crashes, and she starts it again");
    apps[ANN] = client(&apps[0], "Ann", &keys)?;
    play(300, &mut apps);
    let ((_, her, _), (him, _, his_health)) =
        (hero(&mut apps[ANN], true)?, hero(&mut apps[ANN], false)?);
    println!("She is at {:?}, still aiming at Bob, who has {his_health} health", her.position);
    assert_eq!((her.position, her.target.get(), his_health), ([5.0, 0.0], Some(him), 70));

    press(&mut apps[ANN], Stick { run: -1.0, fire: false });
    play(90, &mut apps);
    assert!(hero(&mut apps[BOB], false)?.1.position[0] < 0.0, "her inputs count again");

    println!("The server puts everyone back at the start");
    press(&mut apps[ANN], Stick::default());
    play(60, &mut apps);
    let world = apps[0].world_mut();
    world.query::<&mut Hero>().iter_mut(world).for_each(|mut hero| hero.position = [0.0; 2]);
    play(90, &mut apps);
    assert!(hero(&mut apps[ANN], true)?.1.position[0].abs() < 0.001, "she is eased back");
    Ok(())
}

#[test]
fn the_story_goes_as_it_is_told() -> Result {
    main()
}
