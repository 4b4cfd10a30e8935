use bunchwire::schema::{Actor, Net, Rpc};

#[derive(Actor)]
struct Misspelt {
    #[net(owner_olny)]
    gold: u32,
}

#[derive(Actor)]
struct TwoConditions {
    #[net(owner_only, skip_owner)]
    gold: u32,
}

#[derive(Actor)]
struct TwoPositions {
    #[net(position)]
    head: [f32; 3],
    #[net(position)]
    tail: [f32; 3],
}

#[derive(Actor)]
#[net(always_relevant, cull_distance = 10.0)]
struct TwoRelevancies;

#[derive(Actor)]
struct Unnamed(u8, u8);

#[derive(Actor)]
struct Generic<T> {
    value: T,
}

#[derive(Net)]
struct OpenRange(#[net(range = 0..100)] u8);

#[derive(Net)]
struct NoValue(#[net(step)] f32);

#[derive(Net)]
struct SteppedAngle(#[net(angle, step = 0.1)] f32);

#[derive(Net)]
struct SkippedButNarrowed(#[net(skip, range = 0..=1)] u8);

#[derive(Rpc)]
struct Nowhere;

fn main() {}
