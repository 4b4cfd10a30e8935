//! Status codes, the text behind them, and the wall that stops a panic.

use std::cell::RefCell;
use std::ffi::c_char;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use bunchwire::config::ConfigError;
use bunchwire::host::{HostError, KeyError};
use bunchwire::replay::ReplayError;
use bunchwire::schema::SchemaError;
use bunchwire::{
    CallError, ChannelError, ClientError, HandoverError, SetupError, TicketError, UrlError,
    WorldError,
};

use crate::lent::Lent;

/// What a function did. Errors are negative, and `bw_last_error` explains them. More may be added.
#[repr(i32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum bw_status {
    /// It worked.
    BW_OK = 0,
    /// There is no event.
    BW_EMPTY = 1,
    /// A pointer that is needed is null.
    BW_ERROR_NULL = -1,
    /// A schema or endpoint has been destroyed, or the handle never was one.
    BW_ERROR_STALE = -2,
    /// The C type or the count does not suit the value, or a property or RPC is of another class.
    BW_ERROR_TYPE = -3,
    /// An argument makes no sense, or the operation does not suit the actor.
    BW_ERROR_INVALID = -4,
    /// The schema or the map has nothing of that name or number.
    BW_ERROR_NOT_FOUND = -5,
    /// The actor is gone, or this client does not have it.
    BW_ERROR_NO_ACTOR = -6,
    /// The player has been forgotten.
    BW_ERROR_NO_PLAYER = -7,
    /// The buffer is too small. The count says what is needed, apart from the NUL after text.
    BW_ERROR_TOO_SMALL = -8,
    /// The function is for the other kind of endpoint, or for the other transport.
    BW_ERROR_UNSUPPORTED = -9,
    /// It has no way to go: the caller has not joined or does not own the actor, its owner is away, or the
    /// channel is closed.
    BW_ERROR_NO_ROUTE = -10,
    /// Too much is waiting to be sent. The same call may work later.
    BW_ERROR_FULL = -11,
    /// A schema or a setting is wrong.
    BW_ERROR_CONFIG = -12,
    /// A socket, a file or a host name failed.
    BW_ERROR_IO = -13,
    /// A fault in Bunchwire. The endpoint that it happened in can only be destroyed.
    BW_ERROR_INTERNAL = -14,
    /// A callback may not do that.
    BW_ERROR_IN_CALLBACK = -15,
}

use bw_status::*;

#[derive(Debug)]
pub struct Error {
    status: bw_status,
    message: String,
}

pub type Result<T = ()> = std::result::Result<T, Error>;

impl bw_status {
    #[cold]
    pub(crate) fn because(self, message: impl Display) -> Error {
        Error { status: self, message: message.to_string() }
    }
}

impl Error {
    /// The same error, as one about `place`.
    pub fn at(self, place: impl Display) -> Self {
        self.status.because(format_args!("{place}: {}", self.message))
    }
}

thread_local! {
    static LAST_ERROR: RefCell<Lent> = RefCell::default();
}

pub fn last_error() -> *const c_char {
    LAST_ERROR.try_with(|text| text.borrow().first()).unwrap_or(c"".as_ptr())
}

/// Runs the body of a C function.
pub fn guard(body: impl FnOnce() -> Result) -> bw_status {
    guard_status(|| body().map(|()| BW_OK))
}

/// The same, for one that has several ways to succeed.
pub fn guard_status(body: impl FnOnce() -> Result<bw_status>) -> bw_status {
    // An endpoint that a panic leaves half changed has a poisoned lock, and is never used again.
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or_default();
        Err(BW_ERROR_INTERNAL.because(format_args!("a fault in Bunchwire: {text}")))
    });
    outcome.unwrap_or_else(|Error { status, message }| {
        // A C++ destructor may call in after this thread's storage is gone.
        _ = LAST_ERROR.try_with(|text| text.borrow_mut().lend([&message]));
        status
    })
}

impl From<ReplayError> for Error {
    fn from(error: ReplayError) -> Self {
        BW_ERROR_INVALID.because(error).at("the replay")
    }
}

/// Gives each of Bunchwire's errors its status.
macro_rules! statuses {
    ($($error:ty { $($pattern:pat => $status:expr),+ $(,)? })*) => {$(
        impl From<$error> for Error {
            fn from(error: $error) -> Self {
                match error { $($pattern => $status),+ }.because(&error)
            }
        }
    )*};
}

statuses! {
    WorldError {
        WorldError::NoSuchActor(_) => BW_ERROR_NO_ACTOR,
        WorldError::NoSuchPlayer(_) => BW_ERROR_NO_PLAYER,
        WorldError::NotWriter(_) | WorldError::NotConnected(_) => BW_ERROR_NO_ROUTE,
        _ => BW_ERROR_INVALID,
    }
    CallError {
        CallError::NoSuchActor(_) => BW_ERROR_NO_ACTOR,
        CallError::NotOwner(_) | CallError::NoOwner(_) | CallError::NoChannel(_) => BW_ERROR_NO_ROUTE,
        CallError::HandingOver | CallError::ServerLacks(_) => BW_ERROR_NO_ROUTE,
        CallError::Full => BW_ERROR_FULL,
        _ => BW_ERROR_INVALID,
    }
    HostError {
        HostError::Setup(_) => BW_ERROR_CONFIG,
        HostError::Url(_) | HostError::Client(_) => BW_ERROR_INVALID,
        _ => BW_ERROR_IO,
    }
    TicketError { _ => BW_ERROR_CONFIG }
    ChannelError {
        ChannelError::NotConnected | ChannelError::Closed => BW_ERROR_NO_ROUTE,
        ChannelError::Full | ChannelError::NoFreeIndex => BW_ERROR_FULL,
        _ => BW_ERROR_INVALID,
    }
    HandoverError { _ => BW_ERROR_INVALID }
    KeyError { _ => BW_ERROR_IO }
    ClientError {
        ClientError::NotJoined => BW_ERROR_NO_ROUTE,
        _ => BW_ERROR_INVALID,
    }
    UrlError { _ => BW_ERROR_INVALID }
    SchemaError { _ => BW_ERROR_CONFIG }
    ConfigError { _ => BW_ERROR_CONFIG }
    SetupError { _ => BW_ERROR_CONFIG }
}
