//! The sample game in a browser.
//!
//! This crate serves the `bunchwire` command, and its Rust API is no promise.
//!
//! Built for a server, this crate has the page's files. Built for WebAssembly, it is the client that
//! the page runs. That build is committed in `page/generated`, and the script `rebuild` renews it.

#[cfg(target_family = "wasm")]
mod frame;
#[cfg(target_family = "wasm")]
mod player;
#[cfg(not(target_family = "wasm"))]
mod site;
#[cfg(target_family = "wasm")]
mod watching;

#[cfg(not(target_family = "wasm"))]
pub use site::add_page;

/// What the page must know of its server before it can join.
#[derive(serde::Deserialize, serde::Serialize)]
struct Terms {
    /// `None` if the server is plain.
    key: Option<String>,
    layout: String,
    network_version: Option<u32>,
    /// All who join are spectators, so the page asks for no name.
    is_replay: bool,
}
