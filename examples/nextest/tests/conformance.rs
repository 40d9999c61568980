use memory_queue::Queue;
use std::thread;
use std::time::{Duration, Instant};

/// Gives up on its own clock, so that a lost message is a failure and not a timeout.
fn receive(queue: &mut Queue) -> String {
    let end = Instant::now() + Duration::from_secs(10);
    loop {
        if let Some(message) = queue.poll() {
            return message;
        }
        assert!(Instant::now() < end, "no message arrived");
        thread::sleep(Duration::from_millis(10));
    }
}

/// Sends the messages, and receives the first.
fn holding_first(messages: &[&str]) -> (Queue, String) {
    let mut queue = Queue::default();
    messages.iter().for_each(|message| queue.send(message));
    let first = receive(&mut queue);
    (queue, first)
}

#[test]
fn requeue() {
    let (mut queue, message) = holding_first(&["order"]);
    queue.requeue(message, Duration::ZERO);
    assert_eq!(receive(&mut queue), "order");
}

mod nack {
    use super::{holding_first, receive};

    #[test]
    fn one_message() {
        let (mut queue, message) = holding_first(&["order"]);
        queue.nack(message);
        assert_eq!(receive(&mut queue), "order");
    }

    #[test]
    fn two_messages() {
        let (mut queue, message) = holding_first(&["order", "invoice"]);
        queue.nack(message);
        let mut received = [receive(&mut queue), receive(&mut queue)];
        received.sort();
        assert_eq!(received, ["invoice", "order"]);
    }
}

#[test]
fn requeue_with_delay() {
    let delay = Duration::from_millis(500);
    let (mut queue, message) = holding_first(&["order"]);
    let start = Instant::now();
    queue.requeue(message, delay);
    assert_eq!(receive(&mut queue), "order");
    assert!(
        start.elapsed() >= delay,
        "it arrived before its delay was over"
    );
}
