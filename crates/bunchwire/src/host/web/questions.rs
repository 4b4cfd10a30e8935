//! Questions from the web thread, which the tick answers when it has a moment.

use std::time::{Duration, Instant};

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use tokio::sync::{mpsc, oneshot};

use super::timings::{STALL, Timings};
use crate::Server;

/// A tick takes up no further question after this long.
const TURN: Duration = Duration::from_micros(500);
const WAITING_QUESTIONS: usize = 64;

type Question = Box<dyn FnOnce(&mut Server, &Timings) + Send>;

pub(super) struct Questions(mpsc::Receiver<Question>);

impl Questions {
    pub fn new() -> (Self, Asker) {
        let (asker, questions) = mpsc::channel(WAITING_QUESTIONS);
        (Self(questions), Asker(asker))
    }

    /// A question that follows from an answer waits for the next tick.
    pub fn answer(&mut self, server: &mut Server, timings: &Timings) {
        let started = Instant::now();
        for _ in 0..self.0.len() {
            let Ok(question) = self.0.try_recv() else { break };
            question(server, timings);
            if started.elapsed() > TURN {
                break;
            }
        }
    }
}

pub(super) struct Asker(mpsc::Sender<Question>);

impl Asker {
    /// Runs `question` in a tick, unless the asker has given up by then.
    pub async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&mut Server, &Timings) -> T + Send + 'static,
    ) -> Result<T, Stalled> {
        let (reply, answer) = oneshot::channel();
        let question: Question = Box::new(move |server, timings| {
            if !reply.is_closed() {
                _ = reply.send(question(server, timings));
            }
        });
        let exchange = async {
            self.0.send(question).await.ok()?;
            answer.await.ok()
        };
        tokio::time::timeout(STALL, exchange).await.ok().flatten().ok_or(Stalled)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Stalled;

impl IntoResponse for Stalled {
    fn into_response(self) -> Response {
        (StatusCode::SERVICE_UNAVAILABLE, "the server is not ticking\n").into_response()
    }
}
