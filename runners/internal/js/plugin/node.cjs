// Loaded into each file's process under `node --test`. A reporter could not select by whole names, and hears of a
// test only long after it ran, so this wraps the methods of node:test's own Test class.
"use strict";

const { createHook } = require("node:async_hooks");
const { isMainThread } = require("node:worker_threads");

if (isMainThread && process.env.NODE_TEST_CONTEXT && process.env.CONFRUN_JS) follow(require("./journal.cjs"));

/** @param {typeof import("./journal.cjs")} journal */
function follow(journal) {
  delete process.env.CONFRUN_JS; // a process that a test forks loads this file too
  const file = (journal.file = process.argv[1]);
  // The main process reads its report from the same stream, in V8's format.
  journal.capture((chunk) => typeof chunk !== "string" && chunk[0] === 0xff);
  journal.note("began");

  let [declared, loaded, ended] = [false, false, false];
  const end = () => {
    if (!ended) journal.note("ended");
    ended = true;
  };
  process.on("beforeExit", () => declared || end());
  process.on("uncaughtExceptionMonitor", (error) => loaded || journal.unloadable(file, error));

  /** @type {(test: any) => string[]} */
  const titles = (test) => (test.parent ? [...titles(test.parent), test.name] : []);
  /** @param {any} test */
  const nameOf = (test) => journal.nameOf(titles(test));
  /** @param {any} test */
  const isSuite = (test) => test.reportedType === "suite";
  /** A test may start subtests, so one that lies above a selected name has to run. @type {(test: any) => boolean} */
  const isWanted = (test) =>
    isSuite(test) && !test.skipped
      ? !test.buildPhaseFinished || test.subtests.some(isWanted)
      : journal.takes(nameOf(test)) || journal.leadsTo(nameOf(test));
  /** @param {any} error */
  const cause = (error) => (error?.code === "ERR_TEST_FAILURE" ? (error.cause ?? error) : error);
  /** @type {(test: any) => boolean} */
  const isTodo = (test) => test && (test.isTodo || isTodo(test.parent));

  const [done, leftOut, passedBefore] = [new WeakSet(), new WeakSet(), new WeakSet()];

  /** @param {any} test one that has ended, though its subtests' failures are not yet put down to it */
  function finish(test) {
    const [name, error, parent] = [
      nameOf(test),
      test.error,
      isSuite(test) || test.subtests.length > 0 || !journal.takes(nameOf(test)),
    ];
    if (isSuite(test) && error?.failureType === "testCodeFailure") return journal.unloadable(file, cause(error));
    if (isSuite(test) && error && error.failureType !== "cancelledByParent") {
      return error.failureType === "testTimeoutFailure" ? undefined : journal.blockFailed(name, [cause(error)]);
    }
    if (leftOut.has(test) || !isWanted(test) || (isSuite(test) && !test.skipped)) return;
    const ran = journal.running.has(test);
    if (!ran) journal.expect(test, name);
    if (
      test.filtered ||
      test.passedAttempt !== undefined ||
      /^(?:'only' option not set|test name does not match)/.test(test.message)
    ) {
      journal.impose(test, journal.reasons.focus);
    } else if (!ran && !test.skipped) {
      journal.sweep();
    } else if (ran && error?.failureType === "cancelledByParent") {
      // It stays open: nothing says how it would have ended.
    } else if (error && (isTodo(test) || test.passed)) {
      journal.impose(test, journal.reasons.expected);
    } else if (error && passedBefore.has(test) && error.failureType === "hookFailed") {
      journal.strayed(`clean-up after ${name}`, [cause(error)]);
      journal.end(test, test.skipped ? "skipped" : "passed", { parent });
    } else if (error && ran) {
      journal.end(test, "failed", { parent, ...journal.failure([cause(error)]) });
    } else if (test.skipped || isTodo(test)) {
      journal.end(test, "skipped", { parent: isSuite(test), text: test.message ?? (test.skipped ? "" : "todo") });
    } else if (test.passed) {
      journal.end(test, "passed", { parent });
    }
  }

  /** @type {Record<string, (test: any, ...args: any[]) => unknown>} called before the method; true stands in for it */
  const before = {
    start(test) {
      loaded = true;
      if (isSuite(test) || isWanted(test)) return;
      leftOut.add(test);
      Object.assign(test, { fn() {}, skipped: true, message: "not in this unit", expectedAssertions: undefined });
    },
    run(test) {
      if (test.parent && !leftOut.has(test)) {
        journal.start(test, nameOf(test));
      } else if (test === test.root && !test.hookType && test.subtests.length > 0) {
        journal.finished("--test-force-exit");
      }
    },
    runHook: (test) => isSuite(test) && !isWanted(test),
    pass(test) {
      if (!test.error) passedBefore.add(test);
    },
    fail(test, error) {
      if (error?.failureType === "testTimeoutFailure")
        journal.overran(test, test.hookType ? `a hook of ${nameOf(test.parentTest) || "a file"}` : nameOf(test), error);
      else if (done.has(test) && !test.error && error?.failureType !== "subtestsFailed")
        journal.strayed(journal.reasons.stray, [cause(error)]);
      else if (test.hookType && test.parentTest === test.parentTest.root && /^(?:before|after)$/.test(test.hookType))
        journal.blockFailed("", [cause(error)]);
    },
    diagnostic(test, text) {
      if (!test.parent && / generated asynchronous activity after /.test(text))
        journal.strayed(journal.reasons.stray, [text]);
    },
    postRun(test) {
      if (!test.parent) return end();
      if (!done.has(test)) finish(test);
      done.add(test);
    },
  };

  const hook = createHook({
    init(_id, type, _trigger, root) {
      if (type !== "Test" || !("postRun" in root)) return;
      hook.disable();
      declared = true;
      const methods = Object.getPrototypeOf(root);
      for (const [name, observe] of Object.entries(before)) {
        const method = methods[name];
        if (!method)
          journal.note("unbuilt", {
            text: `confrun cannot follow the tests of Node.js ${process.version}; update confrun, or use Node.js 24`,
          });
        methods[name] = function (/** @type {unknown[]} */ ...args) {
          return observe(this, ...args) === true ? Promise.resolve() : method.apply(this, args);
        };
      }
    },
  }).enable();
}
