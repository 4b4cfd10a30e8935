//! A console's standard output, where that is a file or a pipe.

use std::io::{self, ErrorKind, Write};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use crate::output;

/// Between tries at a pipe that is full and does not block.
const RETRY: Duration = Duration::from_millis(10);

/// Remembers its first failure, which the console would pass over. Its clones share that.
#[derive(Clone, Default)]
pub struct Stdout {
    failure: Arc<OnceLock<String>>,
}

impl Stdout {
    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    fn persist<T>(&self, mut write: impl FnMut() -> io::Result<T>) -> io::Result<T> {
        loop {
            match write() {
                Ok(done) => return Ok(done),
                Err(it) if matches!(it.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                    thread::sleep(RETRY);
                }
                Err(cause) => {
                    if let Some(failure) = output::failure(&cause) {
                        _ = self.failure.set(failure);
                    }
                    return Err(cause);
                }
            }
        }
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.persist(|| io::stdout().write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.persist(|| io::stdout().flush())
    }
}
