//! What the bots' process and the server's say to each other, as lines of JSON on a pipe.

use std::io::{BufRead, BufReader, Write};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use bunchwire::TableSizes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Args;
use super::script::Fact;
use crate::convergence::Snapshot;

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Answered with a [`Frame`].
    Tick { now: Duration, weather: Weather, orders: Vec<(String, Order)> },
    /// Answered with a [`Survey`].
    Survey,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Weather {
    /// The game runs, and the link is bad.
    Storm,
    /// The game stands still, and the link is clean.
    Calm,
}

/// What the server is to do with one player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    Kick,
    /// Let it expire soon after it has left.
    KeepBriefly,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Frame {
    /// Each with the name of its player.
    pub facts: Vec<(String, Fact)>,
    pub is_settled: bool,
    pub tick: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Survey {
    pub snapshot: Snapshot,
    pub tables: TableSizes,
}

/// Gives the bots' process an answer, or the cause for which there is none.
pub fn answer<T: Serialize>(answer: anyhow::Result<T>) -> std::io::Result<()> {
    write_line(std::io::stdout(), &answer.map_err(|error| error.to_string()))
}

fn write_line(mut pipe: impl Write, message: &impl Serialize) -> std::io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    pipe.write_all(&line)
}

/// The server's process, which ends when this is dropped.
pub struct ServerProcess {
    child: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl ServerProcess {
    /// Starts it, and learns where it listens.
    pub fn start(args: &Args, folder: &Path, port: u16) -> anyhow::Result<(Self, SocketAddr)> {
        let mut child = Command::new(std::env::current_exe()?)
            .args(["soak", "--count", &args.count.to_string(), "--port", &port.to_string()])
            .args(["--serve".as_ref(), folder])
            .args(["--seed", &args.seed.to_string()])
            // In a fleet's pod, a soak must not pass for the pod's match.
            .env_remove("AGONES_SDK_HTTP_PORT")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| anyhow!("cannot start the server's process: {error}"))?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (requests, answers) = pipes.context("the server's process has no pipes")?;
        let mut server = Self { child, requests, answers: BufReader::new(answers) };
        let addr = server.read()?;
        Ok((server, addr))
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Ends it at once, as `kill -9` does.
    pub fn kill(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }

    pub fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> anyhow::Result<T> {
        // If the process has ended, reading tells how.
        _ = write_line(&mut self.requests, request);
        self.read()
    }

    fn read<T: DeserializeOwned>(&mut self) -> anyhow::Result<T> {
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        if !line.ends_with('\n') {
            bail!("the server's process has ended ({})", self.child.wait()?);
        }
        serde_json::from_str::<Result<T, String>>(&line)?.map_err(anyhow::Error::msg)
    }
}

impl Drop for ServerProcess {
    fn drop(&mut self) {
        self.kill();
    }
}
