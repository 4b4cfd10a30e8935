//! Two builds of one game. The second adds, removes and reorders all that it can.

use crate::support::*;

pub mod old {
    use super::*;

    #[derive(Actor, Clone, Debug, Default, PartialEq)]
    #[net(rpcs(Wave, Order, Taunt, Bow))]
    pub struct Hero {
        #[net(position, step = 0.5, range = -1000.0..=1000.0)]
        pub position: [f32; 2],
        pub health: u8,
        pub mana: u32,
        pub stance: Stance,
        pub habits: Vec<Stance>,
        pub name: String,
        pub friend: Option<ActorId>,
        #[net(per_player)]
        pub gold: u32,
    }

    #[derive(Net, Clone, Copy, Debug, Default, PartialEq)]
    pub enum Stance {
        #[default]
        Standing,
        Running(u8),
        Crawling,
    }

    #[derive(Actor, Clone, Debug, Default, PartialEq)]
    pub struct Door {
        pub open: bool,
    }

    #[derive(Actor, Clone, Debug, Default, PartialEq)]
    pub struct Cart {
        #[net(position)]
        pub position: [f32; 2],
    }

    #[derive(Rpc, Debug, PartialEq)]
    #[net(multicast, reliable)]
    pub struct Wave {
        pub times: u8,
    }

    #[derive(Rpc, Debug, PartialEq)]
    #[net(server, reliable)]
    pub struct Order(pub Stance);

    #[derive(Rpc, Debug, PartialEq)]
    #[net(server, reliable)]
    pub struct Taunt;

    #[derive(Rpc, Debug, PartialEq)]
    #[net(multicast, reliable)]
    pub struct Bow;

    pub fn setup() -> Setup {
        let doors = ["Front", "Back", "Cellar"].into_iter();
        let hall = doors.fold(Level::new("Hall"), |level, it| level.place(it, Door::default()));
        let classes = Schema::builder().actor::<Hero>().actor::<Door>().actor::<Cart>();
        stated(classes.level(hall).level(Level::new("Attic")))
    }
}

pub mod new {
    use super::*;

    #[derive(Actor, Clone, Debug, Default, PartialEq)]
    #[net(rpcs(Dance, Order, Wave))]
    pub struct Hero {
        #[net(per_player)]
        pub gold: u32,
        pub name: String,
        pub shield: u16,
        pub friend: Option<ActorId>,
        pub habits: Vec<Stance>,
        pub stance: Stance,
        pub health: u16,
        #[net(position, step = 0.01, range = -4000.0..=4000.0)]
        pub position: [f32; 2],
    }

    #[derive(Net, Clone, Copy, Debug, Default, PartialEq)]
    pub enum Stance {
        #[default]
        Standing,
        Sliding,
        Running(u16),
    }

    #[derive(Actor, Clone, Debug, Default, PartialEq)]
    pub struct Door {
        pub weight: u8,
        pub open: bool,
    }

    #[derive(Actor, Clone, Debug, Default, PartialEq)]
    #[net(rpcs(Dance))]
    pub struct Drone {
        pub charge: u8,
        pub log: Vec<u32>,
    }

    #[derive(Actor, Clone, Debug, Default, PartialEq)]
    pub struct Mine;

    #[derive(Rpc, Debug, PartialEq)]
    #[net(multicast, reliable)]
    pub struct Wave {
        pub hand: String,
        pub times: u32,
    }

    #[derive(Rpc, Debug, PartialEq)]
    #[net(server, reliable)]
    pub struct Order(pub Stance);

    #[derive(Rpc, Debug, PartialEq)]
    #[net(multicast, reliable)]
    pub struct Dance;

    pub fn setup() -> Setup {
        let (door, doors) =
            (Door { weight: 9, open: false }, ["Side", "Back", "Front"].into_iter());
        let hall = doors.fold(Level::new("Hall"), |level, it| level.place(it, door.clone()));
        let classes = Schema::builder().actor::<Drone>().actor::<Door>().actor::<Mine>();
        stated(classes.actor::<Hero>().level(hall).level(Level::new("Cave")))
    }
}

/// Its hero's name is no text.
pub mod broken {
    use super::*;

    #[derive(Actor)]
    pub struct Hero {
        pub name: u32,
    }

    pub fn setup() -> Setup {
        stated(Schema::builder().actor::<Hero>().level(Level::new("Hall")))
    }
}

fn stated(schema: bunchwire::schema::SchemaBuilder) -> Setup {
    setup_of(schema, |settings| settings.network_version = Some(7))
}

/// Its new players get a `Hero`.
pub fn bed_of_build(setup: Setup) -> Testbed {
    let mut bed = Testbed::new(setup, 1).unwrap();
    bed.on_server_event(|server, event| {
        if let &ServerEvent::Joined { player, resumed: false, .. } = event {
            let hero = server.spawn_class("Hero").unwrap();
            server.possess(player, hero).unwrap();
        }
    });
    bed
}

pub fn open_with(bed: &mut Testbed, name: &str, setup: &Setup) -> Peer {
    let peer = bed.add_client_with(name, setup).unwrap();
    bed.open(peer, &format!("?PlayerName={name}"));
    peer
}

pub fn join_with(bed: &mut Testbed, name: &str, setup: &Setup) -> Peer {
    let peer = open_with(bed, name, setup);
    await_return(bed, &[peer]);
    peer
}

pub fn on_server<T: Actor>(bed: &Testbed, peer: Peer) -> Handle<T> {
    bed.server.handle(bed[peer].pawn().unwrap()).unwrap()
}

pub fn on_client<T: Actor>(bed: &Testbed, peer: Peer) -> Handle<T> {
    bed[peer].handle(bed[peer].pawn().unwrap()).unwrap()
}
