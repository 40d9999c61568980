package example;

import java.time.Duration;
import java.util.Optional;
import redis.clients.jedis.Jedis;

/** A queue in a sorted set, where a message's score is the time at which it is due. */
public record RedisQueue(Jedis redis, String key) {
  /** Adds a message, or puts back one that was taken. */
  public void send(String body, Duration delay) {
    redis.zadd(key, System.currentTimeMillis() + delay.toMillis(), body);
  }

  /** Takes a message that is due, if there is one. */
  public Optional<String> poll() {
    return redis.zrangeByScore(key, 0, System.currentTimeMillis(), 0, 1).stream()
        .findFirst()
        .filter(body -> redis.zrem(key, body) == 1);
  }
}
