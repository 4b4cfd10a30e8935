//! What to do about an error of the system's. Where its kind does not tell, nothing is guessed.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;

use crate::CheckpointError;

/// What the system said of a file, with the fix.
pub(super) fn about_file(error: &io::Error) -> String {
    let fix = match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Some("free some space on that disk"),
        ErrorKind::PermissionDenied => Some("check its permissions and its folder's"),
        ErrorKind::ReadOnlyFilesystem => Some("choose a place that can be written to"),
        ErrorKind::NotFound | ErrorKind::NotADirectory => Some("choose a folder that exists"),
        _ => None,
    };
    with_fix(error, fix)
}

/// What the system said of a socket for `addr`, after `what` failed and with the fix.
pub(super) fn about_socket(error: &io::Error, what: &str, addr: SocketAddr) -> io::Error {
    let fix = match (error.kind(), addr.port()) {
        (ErrorKind::AddrInUse, 0) => Some("no port is free, so close some sockets"),
        (ErrorKind::AddrInUse, _) => {
            Some("stop the program that has the port, or choose another port")
        }
        (ErrorKind::AddrNotAvailable, _) => Some("use one of this machine's addresses"),
        (ErrorKind::PermissionDenied, 1..1024) => {
            Some("choose a port above 1023, or allow this program to use it")
        }
        _ => None,
    };
    io::Error::new(error.kind(), format!("{what}: {}", with_fix(error, fix)))
}

/// What to do about a checkpoint that cannot be restored, to follow the cause.
pub(super) fn about_restoring(cause: &CheckpointError) -> &'static str {
    match cause {
        CheckpointError::NotEmpty => "",
        _ => "; the file is left as it is, so move it away to start a new match",
    }
}

fn with_fix(error: &io::Error, fix: Option<&str>) -> String {
    // It has no `ErrorKind`. Every Unix has this number for it.
    const EMFILE: i32 = 24;
    let is_out_of_files = cfg!(unix) && error.raw_os_error() == Some(EMFILE);
    match fix.or(is_out_of_files.then_some("raise the limit on open files")) {
        Some(fix) => format!("{error}: {fix}"),
        None => error.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::KeyError;

    #[test]
    fn a_key_that_cannot_be_kept_gets_the_fix_for_its_cause_or_none() {
        let message = |cause| KeyError::Io { path: "server.key".into(), cause }.to_string();
        let full = message(ErrorKind::StorageFull.into());
        assert!(full.ends_with("free some space on that disk"), "{full}");
        assert!(message(ErrorKind::PermissionDenied.into()).contains("permissions"));
        assert_eq!(message(io::Error::other("bad block")), "cannot use server.key: bad block");
        #[cfg(unix)]
        assert!(message(io::Error::from_raw_os_error(24)).ends_with("limit on open files"));
    }

    #[test]
    fn only_a_low_port_is_blamed_for_being_low() {
        let message = |port| {
            let addr = ([127, 0, 0, 1], port).into();
            about_socket(&ErrorKind::PermissionDenied.into(), "cannot listen", addr).to_string()
        };
        assert_eq!([80, 7777, 0].map(|port| message(port).contains("1023")), [true, false, false]);
    }
}
