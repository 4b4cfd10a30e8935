//! The Rust blocks of the manual's page on Bevy. `crates/tutorial/tests/manual` checks that they are the page's.

#![allow(unused, reason = "an example leaves the rest to its reader")]

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bunchwire::host::{ClientHost, KeyStore, ServerHost};
use bunchwire::play::{Blend, InputNumber, Inputs, Pawn, Simulation};
use bunchwire::replay::{Playback, Replay};
use bunchwire::{Actor, Rpc, Setup};
use bunchwire_bevy::*;

/// Stands in for that of `bevy_math`, which the plugins do not depend on.
#[derive(Clone, Default)]
struct Vec3([f32; 3]);

impl From<[f32; 3]> for Vec3 { fn from(array: [f32; 3]) -> Self { Self(array) } }
impl From<Vec3> for [f32; 3] { fn from(vector: Vec3) -> Self { vector.0 } }

#[derive(Component, Actor, Blend, Clone, Default, PartialEq)]
#[net(rpcs(Heal, Inputs<bool>))]
struct Hero { health: u8, last_input: InputNumber }

impl Pawn for Hero {
    type Input = bool;
    fn last_input(&mut self) -> &mut InputNumber { &mut self.last_input }
}

#[derive(Rpc)]
#[net(server, reliable)]
struct Heal(u8);

#[derive(Component, Actor, Blend, Clone, PartialEq)]
struct Ball {}

#[derive(Component, Actor, Blend, Clone, PartialEq)]
struct Rocket {}

#[derive(Component, Actor, Blend, Clone, PartialEq)]
struct Cart { #[net(position, owner_writes)] position: [f32; 3] }

#[derive(Component)]
struct Body { position: [f32; 3] }

#[derive(Resource)]
struct Round { number: u32 }

#[derive(Resource, Default)]
struct Physics;

impl Simulation for Physics {
    type Action = ();
    fn step_pawn(&mut self, _: &mut bunchwire::play::Step<'_>) -> Option<()> { None }
}

fn set_up(app: &mut App, is_server: bool) -> Result {

    #[derive(Component, Actor, Clone, Default)]
    #[net(cull_distance = 150.0, rpcs(Heal))]
    struct Hero {
        #[net(position, as = [f32; 3])] position: Vec3,
        health: u8,
        target: NetEntity, // a reference to another entity
    }

    let schema = NetSchema::new().actor::<Hero>().rpc::<Heal>();
    let (setup, keys) = (schema.setup()?, Some(KeyStore::open(None)?));

    if is_server {
        let server = NetServer::from(ServerHost::listen(&setup, keys)?);
        app.add_plugins(ServerPlugin::new(schema)).insert_non_send(server);
    } else {
        let mut client = NetClient::from(ClientHost::new(&setup, keys)?);
        client.open(&"127.0.0.1:7777?PlayerName=Ann".parse()?)?;
        app.add_plugins(ClientPlugin::new(schema)).insert_non_send(client);
    }

    Ok(())
}

fn session_events(app: &mut App) {

    fn spawn_pawns(mut needs: MessageReader<NeedsPawn>, mut commands: Commands) {
        for need in needs.read() {
            commands.spawn((Hero::default(), PossessedBy(need.player)));
        }
    }

    app.add_systems(Update, spawn_pawns);
}

fn rpcs(mut commands: Commands, hero: Entity) {

    commands.entity(hero).call(Heal(5));

    fn heal(call: On<Called<Heal>>, mut heroes: Query<&mut Hero>) -> Result {
        heroes.get_mut(call.entity)?.health += call.args.0.min(10);
        Ok(())
    }

    commands.add_observer(heal);
}

fn prediction() {

    let schema = NetSchema::new()
        .simulated_pawn::<Hero>()
        .simulated::<Ball>()
        .interpolated::<Rocket>()
        .simulation::<Physics>();

}

fn owner_writes(app: &mut App) {

    let schema = NetSchema::new()
        .interpolated::<Cart>()
        .written::<Cart>(|world, write| { /* correct or refuse */ });

    fn drive(carts: Query<(&mut Written<Cart>, &Body)>) {
        for (mut cart, body) in carts {
            cart.position = body.position;
        }
    }

    app.add_systems(Update, drive);
}

fn checkpoints(app: &mut App) {

    fn save(mut server: NonSendMut<NetServer>, round: Res<Round>) {
        server.save_with(|saver| saver.set("round", &round.number));
    }

    app.add_systems(PostUpdate, save.after(NetSystems::Sync).before(NetSystems::Send));

}

fn replays(app: &mut App, setup: Setup) -> Result {

    app.insert_non_send(NetClient::from(Playback::new(&setup, Replay::open("match.replay")?)?));

    Ok(())
}
