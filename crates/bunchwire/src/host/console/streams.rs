//! The threads that keep a slow or closed pipe away from the tick loop.

use std::io::{BufRead, BufReader, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

use crate::limits::{CONSOLE_BACKLOG_BYTES, CONSOLE_LINE_BYTES, CONSOLE_LINES};

/// Reads lines on a thread, until the input ends or fails.
///
/// Of a line that is too long, it keeps just enough for `parse` to refuse.
pub fn read_lines(input: impl Read + Send + 'static) -> Receiver<Vec<u8>> {
    let (sender, lines) = mpsc::sync_channel(CONSOLE_LINES);
    thread::spawn(move || {
        let mut input = BufReader::new(input);
        loop {
            let mut line = Vec::new();
            let read =
                (&mut input).take(CONSOLE_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line);
            if line.len() > CONSOLE_LINE_BYTES && !line.ends_with(b"\n") {
                _ = input.skip_until(b'\n');
            }
            if !matches!(read, Ok(1..)) || sender.send(line).is_err() {
                return;
            }
        }
    });
    lines
}

/// Writes batches of lines on a thread. Once the output fails, they are thrown away.
pub(super) struct Printer {
    batch: String,
    /// Bytes that the thread has been given and has not written.
    backlog: Arc<AtomicUsize>,
    thread: Option<(Sender<String>, JoinHandle<()>)>,
}

impl Printer {
    pub fn new(mut output: impl Write + Send + 'static) -> Self {
        let (sender, batches) = mpsc::channel::<String>();
        let backlog = Arc::new(AtomicUsize::new(0));
        let unwritten = backlog.clone();
        let thread = thread::spawn(move || {
            for batch in batches {
                _ = output.write_all(batch.as_bytes()).and_then(|()| output.flush());
                unwritten.fetch_sub(batch.len(), Ordering::Release);
            }
        });
        Self { batch: String::new(), backlog, thread: Some((sender, thread)) }
    }

    pub fn push_line(&mut self, line: &str) {
        self.batch.extend([line, "\n"]);
    }

    pub fn flush(&mut self) {
        if let Some((sender, _)) = self.thread.as_ref().filter(|_| !self.batch.is_empty()) {
            self.backlog.fetch_add(self.batch.len(), Ordering::Release);
            _ = sender.send(std::mem::take(&mut self.batch));
        }
    }

    pub fn is_behind(&self) -> bool {
        self.backlog.load(Ordering::Acquire) + self.batch.len() > CONSOLE_BACKLOG_BYTES
    }

    pub fn is_idle(&self) -> bool {
        self.backlog.load(Ordering::Acquire) == 0
    }
}

impl Drop for Printer {
    fn drop(&mut self) {
        self.flush();
        if let Some((sender, thread)) = self.thread.take() {
            drop(sender);
            _ = thread.join();
        }
    }
}
