//! A queue within one process.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// A message that was received is gone unless it is handed back.
#[derive(Default)]
pub struct Queue {
    waiting: VecDeque<(Instant, String)>,
}

impl Queue {
    pub fn send(&mut self, message: &str) {
        self.waiting.push_back((Instant::now(), message.to_owned()));
    }

    /// Takes the first message that is due, without waiting for one.
    pub fn poll(&mut self) -> Option<String> {
        let now = Instant::now();
        let first = self.waiting.iter().position(|(due, _)| *due <= now)?;
        self.waiting.remove(first).map(|(_, message)| message)
    }

    /// Hands a message back, to the front of the queue.
    pub fn nack(&mut self, message: String) {
        self.waiting.push_front((Instant::now(), message));
    }

    /// Hands a message back, to the end of the queue, once the delay is over.
    pub fn requeue(&mut self, message: String, delay: Duration) {
        self.waiting.push_back((Instant::now() + delay, message));
    }
}
