import os
import time
import uuid
from contextlib import closing

import pytest
from redis_queue import RedisQueue


@pytest.fixture
def queue():
    # A name of its own, since units share the broker.
    with closing(RedisQueue(os.environ["REDIS_URL"], uuid.uuid4().hex)) as opened:
        yield opened


def receive(queue):
    """Gives up on its own clock, so that a lost message is a failure and not a timeout."""
    end = time.monotonic() + 10
    while (message := queue.poll()) is None:
        assert time.monotonic() < end, "no message arrived"
        time.sleep(0.01)
    return message


def test_requeue(queue):
    queue.send("order")
    queue.requeue(receive(queue))
    assert receive(queue).body == "order"


@pytest.mark.parametrize("sent", [{"order"}, {"order", "invoice"}], ids=["one", "two"])
def test_nack(queue, sent):
    for body in sent:
        queue.send(body)
    queue.nack(receive(queue))
    assert {receive(queue).body for _ in sent} == sent


def test_requeue_with_delay(queue):
    queue.send("order")
    message = receive(queue)
    due = time.time() + 2
    queue.requeue(message, delay=2)
    assert receive(queue).body == "order"
    assert time.time() >= due, "it arrived before its delay was over"
