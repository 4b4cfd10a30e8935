//! A C server and C clients, joined in memory.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char};
use std::mem::{self, MaybeUninit};
use std::ptr::{self, null};

use bunchwire::{Actor, ActorId, Level, Net, Rpc, Schema};
pub use bunchwire_c::bw_event_kind::*;
pub use bunchwire_c::bw_reason::*;
pub use bunchwire_c::bw_status::*;
pub use bunchwire_c::*;
use bytemuck::Pod;

#[derive(Actor, Default)]
#[net(cull_distance = 100.0, rpcs(Order, Report))]
pub struct Ship {
    #[net(position)]
    pub position: [f32; 3],
    #[net(angle)]
    pub heading: f32,
    #[net(rotation)]
    pub tilt: [f32; 4],
    #[net(range = -100..=100)]
    pub trim: i16,
    pub serial: u64,
    pub armed: bool,
    pub mode: Mode,
    #[net(max_len = 8)]
    pub name: String,
    pub flag: Vec<u8>,
    #[net(max_len = 2)]
    pub route: Vec<Stop>,
    pub fuse: Option<u8>,
    pub target: Option<ActorId>,
    pub cargo: Option<Cargo>,
    #[net(per_player)]
    pub code: u8,
    #[net(custom)]
    pub radar: u8,
}

#[derive(Net, Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    Docked,
    Cruising,
}

#[derive(Net, Clone, Copy, Debug, PartialEq)]
pub struct Stop {
    pub x: f32,
    pub y: f64,
}

#[derive(Net, Clone, Debug, PartialEq)]
pub enum Cargo {
    Ore { tonnes: u8 },
}

#[derive(Actor, Default)]
pub struct Beacon {
    pub lit: bool,
}

#[derive(Rpc, Debug, PartialEq)]
#[net(server, reliable)]
pub struct Order(pub String, pub [i32; 2]);

#[derive(Rpc)]
#[net(client, reliable)]
pub struct Report(pub u8);

pub fn rust_schema() -> Schema {
    let classes = Schema::builder().actor::<Ship>().actor::<Beacon>().level(Level::new("Port"));
    classes.level(Level::new("Reef").place("Light", Beacon { lit: true })).build().unwrap()
}

pub fn string(text: *const c_char) -> String {
    unsafe { CStr::from_ptr(text) }.to_str().unwrap().into()
}

#[track_caller]
pub fn ok(status: bw_status) {
    assert_eq!(status, BW_OK, "{}", string(bw_last_error()));
}

/// Checks that a call fails with this status, and with `cause` in its text.
#[track_caller]
pub fn fails(status: bw_status, expected: bw_status, cause: &str) {
    let error = string(bw_last_error());
    assert!(status == expected && error.contains(cause), "{status:?}: {error}");
}

/// What a function writes to its last pointer.
#[track_caller]
pub fn made<T>(make: impl FnOnce(Option<&mut MaybeUninit<T>>) -> bw_status) -> T {
    let mut value = MaybeUninit::uninit();
    ok(make(Some(&mut value)));
    unsafe { value.assume_init() }
}

/// One of the structs that start with their size, and are otherwise zero.
pub fn sized<T>() -> T {
    let mut value = unsafe { mem::zeroed::<T>() };
    unsafe { ptr::from_mut(&mut value).cast::<usize>().write(size_of::<T>()) };
    value
}

pub fn load(schema: &Schema) -> *mut bw_schema {
    let json = schema.to_json();
    made(|out| unsafe { bw_schema_from_json(json.as_ptr().cast(), json.len(), out) })
}

pub fn value<T>(element: bw_type, items: &[T]) -> bw_value {
    bw_value { r#type: element, data: items.as_ptr().cast(), count: items.len() }
}

/// An event with its strings copied.
#[derive(Debug)]
pub struct Event {
    pub fields: bw_event,
    pub name: String,
    pub text: String,
    /// Those of an RPC, as JSON.
    pub args: Vec<String>,
    pub data: Vec<u8>,
    pub unique_id: String,
}

#[derive(Clone, Copy)]
pub struct End(pub *mut bw_endpoint);

impl End {
    pub fn poll(self) -> Option<Event> {
        let mut fields = sized::<bw_event>();
        let arg = |index| {
            let mut json = [0; 64];
            let status = unsafe {
                bw_get_arg(self.0, index, BW_TYPE_JSON, json.as_mut_ptr().cast(), 64, None)
            };
            (status == BW_OK).then(|| string(json.as_ptr()))
        };
        (unsafe { bw_poll_event(self.0, &mut fields) } == BW_OK).then(|| {
            let args = (0..).map_while(arg).collect();
            let data = match fields.data.is_null() {
                true => Vec::new(),
                false => {
                    unsafe { std::slice::from_raw_parts(fields.data.cast(), fields.count as usize) }
                        .to_vec()
                }
            };
            Event {
                fields,
                name: string(fields.name),
                text: string(fields.text),
                args,
                data,
                unique_id: string(fields.unique_id),
            }
        })
    }

    pub fn info(self) -> bw_endpoint_info {
        let mut info = sized();
        ok(unsafe { bw_get_endpoint_info(self.0, &mut info) });
        info
    }

    pub fn actor_info(self, actor: bw_actor) -> Option<bw_actor_info> {
        let mut info = sized();
        (unsafe { bw_get_actor_info(self.0, actor, &mut info) } == BW_OK).then_some(info)
    }

    pub fn has(self, actor: bw_actor) -> bool {
        self.actor_info(actor).is_some()
    }

    pub fn set<T>(
        self,
        actor: bw_actor,
        property: bw_property,
        element: bw_type,
        items: &[T],
    ) -> bw_status {
        unsafe { bw_set(self.0, actor, property, element, items.as_ptr().cast(), items.len()) }
    }

    #[track_caller]
    pub fn get<T: Pod>(self, actor: bw_actor, property: bw_property, element: bw_type) -> Vec<T> {
        let mut items = [T::zeroed(); 64];
        let data = items.as_mut_ptr().cast();
        let count =
            made(|count| unsafe { bw_get(self.0, actor, property, element, data, 64, count) });
        items[..count].to_vec()
    }

    #[track_caller]
    pub fn get_in<T: Pod>(
        self,
        view: bw_view,
        actor: bw_actor,
        property: bw_property,
        element: bw_type,
    ) -> Vec<T> {
        let mut items = [T::zeroed(); 64];
        let data = items.as_mut_ptr().cast();
        let count = made(|count| unsafe {
            bw_get_in(self.0, view, actor, property, element, data, 64, count)
        });
        items[..count].to_vec()
    }

    #[track_caller]
    pub fn actors_in(self, view: bw_view, class: bw_class) -> Vec<bw_actor> {
        let mut actors = [0; 64];
        let count = made(|count| unsafe {
            bw_list_actors_in(self.0, view, class, actors.as_mut_ptr(), 64, count)
        });
        actors[..count].to_vec()
    }

    pub fn place(self, view: bw_view, actor: bw_actor) -> (bw_status, bw_transform) {
        let mut place = MaybeUninit::zeroed();
        (bw_get_transform(self.0, view, actor, Some(&mut place)), unsafe { place.assume_init() })
    }

    #[track_caller]
    pub fn x(self, view: bw_view, actor: bw_actor) -> f64 {
        let (status, place) = self.place(view, actor);
        ok(status);
        place.position[0]
    }

    pub fn call(self, actor: bw_actor, rpc: bw_rpc, args: &[bw_value]) -> bw_status {
        unsafe { bw_call(self.0, actor, rpc, args.as_ptr(), args.len()) }
    }

    pub fn datagrams(self) -> Vec<(bw_address, Vec<u8>)> {
        let mut first = MaybeUninit::new(null());
        let count = made(|count| bw_take_datagrams(self.0, Some(&mut first), count));
        let copy = |it: &bw_datagram| {
            (it.to, unsafe { std::slice::from_raw_parts(it.data, it.size) }.to_vec())
        };
        unsafe { std::slice::from_raw_parts(first.assume_init(), count) }.iter().map(copy).collect()
    }

    pub fn receive(self, now: u64, from: bw_address, datagram: &[u8]) {
        ok(unsafe {
            bw_receive(self.0, now, Some(&from), datagram.as_ptr().cast(), datagram.len())
        });
    }
}

type Create = unsafe extern "C" fn(
    *const bw_schema,
    *const bw_options,
    Option<&mut MaybeUninit<*mut bw_endpoint>>,
) -> bw_status;

/// An endpoint on the caller's transport. Its seed makes a bad link the same in each run.
pub fn create(
    create: Create,
    schema: *mut bw_schema,
    settings: &[&CStr],
    options: bw_options,
) -> End {
    thread_local!(static MADE: Cell<u8> = const { Cell::new(0) });
    let seed = [MADE.replace(MADE.get() + 1); 32];
    let settings = Vec::from_iter(settings.iter().map(|it| it.as_ptr()));
    let options = bw_options {
        settings: settings.as_ptr(),
        setting_count: settings.len(),
        transport: BW_TRANSPORT_CALLER,
        seed: seed.as_ptr(),
        ..options
    };
    End(made(|out| unsafe { create(schema, &options, out) }))
}

pub const SERVER_URL: &str = "10.0.0.1:7777";
pub const FRAME: u64 = 33_333;
/// A server's settings for 100 ms more on each round trip, and 5% loss each way.
pub const BAD_LINK: &[&CStr] = &[c"PktLag=100", c"PktLoss=5", c"PktIncomingLoss=5"];

/// Sees each event while what that lends is still there.
type Listener = Box<dyn FnMut(End, &Event)>;

pub struct Game {
    pub schema: *mut bw_schema,
    pub server: End,
    /// A client's address is a relay's: any bytes, with its place here as the port.
    clients: Vec<Option<End>>,
    events: Vec<(*mut bw_endpoint, Event)>,
    pub now: u64,
    pub on_event: Listener,
}

impl Game {
    pub fn new(settings: &[&CStr]) -> Self {
        Self::of(load(&rust_schema()), settings, sized())
    }

    pub fn of(schema: *mut bw_schema, settings: &[&CStr], options: bw_options) -> Self {
        let server = create(bw_server_create, schema, settings, options);
        let on_event = Box::new(|_, _: &Event| ());
        Self { schema, server, clients: Vec::new(), events: Vec::new(), now: 0, on_event }
    }

    pub fn class(&self, name: &CStr) -> bw_class {
        made(|out| unsafe { bw_find_class(self.schema, name.as_ptr(), out) })
    }

    /// One of a ship's.
    pub fn property(&self, name: &CStr) -> bw_property {
        self.property_of(c"Ship", name)
    }

    pub fn property_of(&self, class: &CStr, name: &CStr) -> bw_property {
        made(|out| unsafe { bw_find_property(self.schema, self.class(class), name.as_ptr(), out) })
    }

    pub fn rpc(&self, name: &CStr) -> bw_rpc {
        made(|out| unsafe { bw_find_rpc(self.schema, self.class(c"Ship"), name.as_ptr(), out) })
    }

    pub fn spawn(&self, class: &CStr) -> bw_actor {
        made(|out| bw_spawn(self.server.0, self.class(class), out))
    }

    /// A client whose key comes from the first letter of its name, and its player.
    pub fn join(&mut self, name: &str) -> (End, bw_player) {
        let client =
            self.open(&format!("{SERVER_URL}?PlayerName={name}"), name.as_bytes()[0], &[], sized());
        self.run(20);
        // A bad link may need longer.
        for _ in 0..200 {
            if client.info().state != bw_state::BW_STATE_RUNNING {
                self.run(1);
            }
        }
        (client, self.event(self.server, BW_EVENT_JOINED).fields.player)
    }

    /// A client that has yet to run a frame.
    pub fn open(&mut self, url: &str, key: u8, settings: &[&CStr], options: bw_options) -> End {
        let (key, url) = ([key; 32], CString::new(url).unwrap());
        let options = bw_options { secret_key: key.as_ptr(), ..options };
        let client = create(bw_client_create, self.schema, settings, options);
        ok(unsafe { bw_open(client.0, url.as_ptr()) });
        self.clients.push(Some(client));
        client
    }

    /// Ends a client without a word.
    pub fn crash(&mut self, client: End) {
        self.clients.iter_mut().for_each(|it| *it = it.filter(|it| it.0 != client.0));
        ok(bw_endpoint_destroy(client.0));
    }

    pub fn run(&mut self, frames: usize) {
        let server_address = SERVER_URL.parse::<std::net::SocketAddr>().unwrap().into();
        for _ in 0..frames {
            self.now += FRAME;
            for (to, datagram) in self.sent_by(self.server) {
                assert_eq!(to.ip, *b"any sixteen byte");
                let client = self.clients[usize::from(to.port)];
                client.inspect(|client| client.receive(self.now, server_address, &datagram));
            }
            for (port, client) in (0..).zip(self.clients.clone()) {
                for (to, datagram) in
                    client.into_iter().flat_map(|it| self.sent_by(it)).collect::<Vec<_>>()
                {
                    assert_eq!(to, server_address);
                    self.server.receive(
                        self.now + FRAME / 2,
                        bw_address { ip: *b"any sixteen byte", port },
                        &datagram,
                    );
                }
            }
        }
    }

    pub fn frame(&mut self, end: End) {
        ok(bw_begin_frame(end.0, self.now));
        self.take_events(end);
        // That is the answer of an end that has not started play.
        let status = bw_simulate(end.0);
        assert!(matches!(status, BW_OK | BW_ERROR_INVALID), "{}", string(bw_last_error()));
        self.take_events(end);
        ok(bw_end_frame(end.0, self.now));
    }

    fn sent_by(&mut self, end: End) -> Vec<(bw_address, Vec<u8>)> {
        self.frame(end);
        end.datagrams()
    }

    fn take_events(&mut self, end: End) {
        while let Some(event) = end.poll() {
            (self.on_event)(end, &event);
            self.events.push((end.0, event));
        }
    }

    pub fn count(&self, end: End, kind: bw_event_kind) -> usize {
        self.events.iter().filter(|(whose, it)| *whose == end.0 && it.fields.kind == kind).count()
    }

    /// Takes the newest event of a kind that an end has had.
    #[track_caller]
    pub fn event(&mut self, end: End, kind: bw_event_kind) -> Event {
        let at =
            self.events.iter().rposition(|(whose, it)| *whose == end.0 && it.fields.kind == kind);
        self.events.remove(at.unwrap_or_else(|| panic!("no {kind:?} in {:#?}", self.events))).1
    }

    pub fn players(&self) -> Vec<bw_player> {
        let mut players = [0; 8];
        let count =
            made(|count| unsafe { bw_list_players(self.server.0, players.as_mut_ptr(), 8, count) });
        players[..count].to_vec()
    }

    pub fn player(&self, player: bw_player) -> bw_player_info {
        let mut info = sized();
        ok(unsafe { bw_get_player_info(self.server.0, player, &mut info) });
        info
    }
}

impl Drop for Game {
    fn drop(&mut self) {
        for End(end) in self.clients.iter().flatten().chain([&self.server]) {
            bw_endpoint_destroy(*end);
        }
        bw_schema_destroy(self.schema);
    }
}
