//! Deciding who comes in.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use bunchwire::{Answer, Ticket, TicketKey, Url};

use super::pointers::{Buffer, items, optional_text, required, text};
use super::structs::{extensible, read_struct};
use super::{on_endpoint, unknown_constant};
use crate::bw_status::{self, *};
use crate::endpoint::Endpoint;
use crate::error::{Result, guard};
use crate::{bw_endpoint, bw_login};

/// What a server says to a login: one of the `BW_ANSWER_` constants.
pub type bw_answer = u32;
/// Turn the player away, and tell it the text, which may be null.
pub const BW_ANSWER_REFUSE: bw_answer = 0;
/// Let it in, if there is a seat.
pub const BW_ANSWER_ADMIT: bw_answer = 1;
/// The same, with the text as its unique id, such as an account's that the game has verified.
pub const BW_ANSWER_ADMIT_AS: bw_answer = 2;
/// Let it in to watch, with no seat or pawn, up to `MaxSpectators`. The URL option "SpectatorOnly" asks that.
pub const BW_ANSWER_SPECTATE: bw_answer = 3;

/// Server: answers a `BW_EVENT_LOGIN`, at once or within `InitialConnectTimeout`. If the player has given up
/// by then, that is `BW_ERROR_NO_PLAYER`.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_answer_login(
    server: *mut bw_endpoint,
    login: bw_login,
    answer: bw_answer,
    text: *const c_char,
) -> bw_status {
    on_endpoint(server, |Endpoint { side, logins, .. }| {
        let (server, text) = (side.server()?, unsafe { optional_text(text, "text") }?);
        let answer = match answer {
            BW_ANSWER_REFUSE => Answer::Refuse(text.unwrap_or_default().into()),
            BW_ANSWER_ADMIT => Answer::Admit,
            BW_ANSWER_ADMIT_AS => Answer::AdmitAs(required(text, "text")?.into()),
            BW_ANSWER_SPECTATE => Answer::Spectate,
            _ => return Err(unknown_constant("answer", "BW_ANSWER_")),
        };
        logins.answer(server, login, answer)
    })
}

/// Copies out the decoded value of one option of a URL, such as a login's or a player's, with a NUL. `length`
/// may be null, and leaves the NUL out. A URL without that option is `BW_ERROR_NOT_FOUND`.
///
/// Keeps no pointer. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_get_url_option(
    url: *const c_char,
    name: *const c_char,
    value: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> bw_status {
    guard(|| {
        let (url, name): (Url, _) = unsafe { (text(url, "url")?.parse()?, text(name, "name")?) };
        let missing = || BW_ERROR_NOT_FOUND.because(format_args!("the URL has no option {name:?}"));
        let found = url.option(name).ok_or_else(missing)?;
        unsafe { Buffer::new(value.cast(), capacity, 1, length) }?.fill(found.as_bytes(), true)
    })
}

/// A matchmaker's word that a player may join one server.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct bw_ticket {
    /// Set this to `sizeof(bw_ticket)`.
    pub size: usize,
    /// The server's `ticket_secret`.
    pub secret: *const c_void,
    /// Its bytes.
    pub secret_size: usize,
    /// What finds the player again, such as its account.
    pub unique_id: *const c_char,
    /// The player's name.
    pub name: *const c_char,
    /// The server's host and port, such as "example.com:7777".
    pub server: *const c_char,
    /// The server's public key, as its `bw_endpoint_info` has it.
    pub server_key: *const c_char,
    /// The Unix time in seconds from which it is refused.
    pub expires: u64,
}

extensible!(bw_ticket: expires);

/// Signs a ticket, and copies out the URL for the player to open, as `bw_get_url_option` does a value.
/// Whoever holds that can join as this player until it expires.
///
/// Keeps no pointer. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_issue_ticket(
    ticket: *const bw_ticket,
    url: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> bw_status {
    guard(|| {
        let issued = unsafe { issue(read_struct(ticket, "ticket")?) }?.to_string();
        unsafe { Buffer::new(url.cast(), capacity, 1, length) }?.fill(issued.as_bytes(), true)
    })
}

unsafe fn issue(given: bw_ticket) -> Result<Url> {
    let key = TicketKey::new(unsafe { items(given.secret.cast(), given.secret_size, "secret") }?)?;
    let server: Url = unsafe { text(given.server, "server") }?.parse()?;
    let (Some(host), Some(port)) = (server.host(), server.port()) else {
        return Err(BW_ERROR_INVALID.because("`server` needs a host and a port"));
    };
    let server_key = unsafe { text(given.server_key, "server_key") }?.parse();
    let server_key = server_key.map_err(|it| BW_ERROR_INVALID.because(it).at("`server_key`"))?;
    let (unique_id, name) =
        unsafe { (text(given.unique_id, "unique_id")?, text(given.name, "name")?) };
    let known = server.socket_addr(port);
    let addr = known.unwrap_or(SocketAddr::from((Ipv4Addr::UNSPECIFIED, port)));
    let mut ticket =
        Ticket::new(unique_id, name, addr, server_key, Duration::from_secs(given.expires));
    ticket.server_host = known.is_none().then(|| host.into());
    Ok(key.issue(&ticket)?)
}
