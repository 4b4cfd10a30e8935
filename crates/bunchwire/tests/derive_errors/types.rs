use bunchwire::schema::{Actor, Net};

struct Inventory;

#[derive(Actor)]
struct Chest {
    inventory: Inventory,
}

#[derive(Net)]
struct Tree {
    children: Vec<Tree>,
}

fn main() {}
