"""A queue on Redis: a sorted set of messages, scored by the time when each is due."""

import time
import uuid
from dataclasses import dataclass

from redis import Redis

# One script, so that two consumers never take the same message.
TAKE = """
local due = redis.call('ZRANGE', KEYS[1], '-inf', ARGV[1], 'BYSCORE', 'LIMIT', 0, 1, 'WITHSCORES')
if due[1] then redis.call('ZREM', KEYS[1], due[1]) end
return due
"""


@dataclass(frozen=True)
class Message:
    id: str
    body: str
    due: float


class RedisQueue:
    """A message that was received is gone unless it is handed back."""

    def __init__(self, url: str, name: str) -> None:
        self._redis = Redis.from_url(url, decode_responses=True)
        self._take = self._redis.register_script(TAKE)
        self._name = name

    def send(self, body: str) -> None:
        self._put(Message(uuid.uuid4().hex, body, time.time()))

    def poll(self) -> Message | None:
        """Takes the first message that is due, without waiting for one."""
        found = self._take(keys=[self._name], args=[time.time()])
        if not found:
            return None
        message_id, _, body = found[0].partition(":")
        return Message(message_id, body, float(found[1]))

    def nack(self, message: Message) -> None:
        """Hands a message back, to the place that it had."""
        self._put(message)

    def requeue(self, message: Message, delay: float = 0) -> None:
        """Hands a message back, to the end of the queue, once delay seconds are over."""
        self._put(Message(message.id, message.body, time.time() + delay))

    def close(self) -> None:
        self._redis.close()

    def _put(self, message: Message) -> None:
        self._redis.zadd(self._name, {f"{message.id}:{message.body}": message.due})
