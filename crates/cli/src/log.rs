//! The log that `RUST_LOG` turns on, on standard error.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use anstream::ColorChoice;
use anyhow::anyhow;
use tracing_subscriber::EnvFilter;

/// Lines that wait for a slow reader. More are left out, so that it never holds up a tick.
const BACKLOG: usize = 8192;
/// How long the process waits at its end for the last lines to be read.
const PATIENCE: Duration = Duration::from_secs(2);

/// Dropping it waits for what is left to write.
pub struct Log(Arc<Queue>);

struct Queue {
    lines: SyncSender<Vec<u8>>,
    counts: Arc<Counts>,
}

#[derive(Default)]
struct Counts {
    unwritten: AtomicU64,
    lost: AtomicU64,
}

pub fn start() -> anyhow::Result<Option<Log>> {
    let wanted = std::env::var_os(EnvFilter::DEFAULT_ENV).unwrap_or_default();
    let wanted = wanted.to_string_lossy();
    if wanted.trim().is_empty() {
        return Ok(None);
    }
    let filter = EnvFilter::try_new(wanted.trim()).map_err(|error| {
        anyhow!("RUST_LOG={wanted:?} is ignored: {error}; write it as info, or as bunchwire::server=debug")
    })?;
    let queue = Arc::new(Queue::start(io::stderr()));
    let has_colour = anstream::stderr().current_choice() == ColorChoice::AlwaysAnsi;
    let format = tracing_subscriber::fmt().with_env_filter(filter).with_ansi(has_colour);
    let subscriber = format.with_writer(queue.clone()).finish();
    tracing_subscriber::util::SubscriberInitExt::try_init(subscriber)?;
    Ok(Some(Log(queue)))
}

impl Queue {
    fn start(output: impl Write + Send + 'static) -> Self {
        let ((lines, inbox), counts) = (mpsc::sync_channel(BACKLOG), Arc::<Counts>::default());
        let shared = counts.clone();
        thread::spawn(move || write_lines(&inbox, output, &shared));
        Self { lines, counts }
    }
}

fn write_lines(lines: &Receiver<Vec<u8>>, mut output: impl Write, counts: &Counts) {
    for line in lines {
        _ = output.write_all(&line);
        if let lost @ 1.. = counts.lost.swap(0, Ordering::Relaxed) {
            _ = writeln!(output, "warning: the log was not read, so lines were left out: {lost}");
        }
        counts.unwritten.fetch_sub(1, Ordering::Release);
    }
}

/// The subscriber writes each line in one piece.
impl Write for &Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.counts.unwritten.fetch_add(1, Ordering::Relaxed);
        if self.lines.try_send(line.into()).is_err() {
            self.counts.lost.fetch_add(1, Ordering::Relaxed);
            self.counts.unwritten.fetch_sub(1, Ordering::Relaxed);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        let started = Instant::now();
        while self.0.counts.unwritten.load(Ordering::Acquire) > 0 && started.elapsed() < PATIENCE {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_that_stalls_holds_nobody_up_and_is_told_what_it_missed() {
        let (reader, writer) = io::pipe().unwrap();
        let (queue, line) = (Queue::start(writer), "x".repeat(99) + "\n");
        (0..3 * BACKLOG).for_each(|_| (&queue).write_all(line.as_bytes()).unwrap());
        drop(queue);
        let text = io::read_to_string(reader).unwrap();
        let counts =
            text.lines().map(|it| it.rsplit_once(": ").map_or(1, |it| it.1.parse().unwrap()));
        assert!(text.contains("left out"));
        assert_eq!(counts.sum::<usize>(), 3 * BACKLOG);
    }
}
