//! Bunchwire as an addon for Godot 4.
//!
//! `classes` is what GDScript sees. A `catalog` turns a game's scenes into a schema, and a `stage` holds the
//! node of each actor. The `server` and the `client` keep the two in step, once in each physics frame.
//!
//! Any setter, signal or method of the game may call back into the addon. So nothing is borrowed while one runs,
//! except in a step or the check of a write, where the stage is locked and such calls are refused.

mod catalog;
mod character;
mod classes;
mod client;
mod clock;
mod end;
mod error;
mod floors;
mod footings;
mod monitors;
mod physics;
mod rewind;
mod server;
mod side_effects;
mod stage;
mod steps;
mod variant;
mod veils;

#[allow(unsafe_code, reason = "Godot requires it of an entry point")]
mod entry {
    use godot::prelude::*;

    struct Bunchwire;

    #[gdextension]
    unsafe impl ExtensionLibrary for Bunchwire {}
}
