const assert = require("node:assert/strict");
const { setTimeout: sleep } = require("node:timers/promises");
const Queue = require("./queue.js");

/**
 * Gives up on its own clock, well within each framework's limit, so that a lost message is a failure and not a timeout.
 * @param {Queue} queue
 */
async function receive(queue) {
  for (const end = Date.now() + 10_000; Date.now() < end; await sleep(10)) {
    const body = await queue.poll();
    if (body !== undefined) return body;
  }
  throw new Error("no message arrived");
}

/**
 * Closes the connection after the test, or else it would keep the process alive.
 * @param {(queue: Queue) => Promise<void>} test
 */
const withQueue = (test) => async () => {
  const queue = new Queue(process.env.REDIS_URL);
  await queue.client.connect();
  await test(queue).finally(() => queue.client.close());
};

/**
 * Declares the behaviours with any framework's two words.
 * @param {(title: string, block: () => void) => unknown} describe
 * @param {(title: string, test: () => Promise<void>) => unknown} it
 */
exports.declare = (describe, it) => {
  /** @type {(title: string, test: (queue: Queue) => Promise<void>) => unknown} */
  const check = (title, test) => it(title, withQueue(test));

  describe("A queue on Redis", () => {
    check("requeues a message", async (queue) => {
      await queue.send("order");
      await queue.requeue(await receive(queue));
      assert.equal(await receive(queue), "order");
    });

    describe("nack", () => {
      for (const sent of [["order"], ["invoice", "order"]]) {
        check(`loses none of ${sent.length}`, async (queue) => {
          for (const body of sent) await queue.send(body);
          await queue.nack(await receive(queue));
          const received = [];
          while (received.length < sent.length) received.push(await receive(queue));
          assert.deepEqual(received.sort(), sent);
        });
      }
    });

    check("requeues a message after a delay", async (queue) => {
      await queue.send("order");
      const body = await receive(queue);
      const due = Date.now() + 2000;
      await queue.requeue(body, 2000);
      assert.equal(await receive(queue), "order");
      assert.ok(Date.now() >= due, "it arrived before its delay was over");
    });
  });
};
