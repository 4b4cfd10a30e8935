use bunchwire::schema::Actor;

#[derive(Actor)]
struct Misfits {
    #[net(step = 0.5)]
    alive: bool,
    #[net(step = 0.5)]
    speed: f32,
    #[net(range = 0.0..=1.0)]
    charge: f32,
    #[net(position)]
    label: String,
    #[net(range = 10..=0)]
    lives: u8,
    #[net(range = 0..=300)]
    health: u8,
    #[net(angle, bits = 40)]
    yaw: f32,
    #[net(max_len = 3)]
    score: u32,
}

fn main() {}
