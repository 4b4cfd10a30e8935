//! Captures of simulated games, of scripted Unreal peers, and of nonsense.

mod files;
mod game;
mod hostile;
mod matches;
mod page;
mod script;
mod stored;
mod support;
mod unreal;
