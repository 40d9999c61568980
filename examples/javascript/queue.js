const { randomUUID } = require("node:crypto");
const { createClient } = require("redis");

/** A queue in a sorted set, where a message's score is the time at which it is due. */
class Queue {
  /** A name of its own, since units share the broker. */
  key = randomUUID();

  /** @param {string | undefined} url */
  constructor(url) {
    this.client = createClient({ url });
  }

  /** @param {string} body */
  async send(body, delay = 0) {
    await this.client.zAdd(this.key, { score: Date.now() + delay, value: body });
  }

  /** Takes a message that is due, if there is one. */
  async poll() {
    const [body] = await this.client.zRangeByScore(this.key, 0, Date.now(), { LIMIT: { offset: 0, count: 1 } });
    return body !== undefined && (await this.client.zRem(this.key, body)) === 1 ? body : undefined;
  }

  /** @param {string} body */
  requeue(body, delay = 0) {
    return this.send(body, delay);
  }

  /** @param {string} body */
  nack(body) {
    return this.send(body);
  }
}

module.exports = Queue;
