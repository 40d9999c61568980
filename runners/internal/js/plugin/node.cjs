// Loaded into each file's process under `node --test`. A reporter could not select by whole names, and hears of a
// test only long after it ran, so this wraps the methods of node:test's own Test class.
"use strict";

const { createHook } = require("node:async_hooks");
const { pathToFileURL } = require("node:url");
const { isMainThread } = require("node:worker_threads");

if (isMainThread && process.env.NODE_TEST_CONTEXT && process.env.CONFRUN_JS) follow(require("./journal.cjs"));

/** @param {typeof import("./journal.cjs")} journal */
function follow(journal) {
  delete process.env.CONFRUN_JS; // a process that a test forks loads this file too
  const file = (journal.file = process.argv[1]);
  // The main process reads its report from the same stream, in V8's format.
  journal.capture((chunk) => typeof chunk !== "string" && chunk[0] === 0xff);
  journal.note("began");

  const later = setTimeout; // tests may replace it
  let [declared, loaded, ended] = [false, false, false];
  const end = () => {
    if (!ended) journal.note("ended");
    ended = true;
  };
  process.on("beforeExit", () => declared || end());
  process.on(
    "uncaughtExceptionMonitor",
    journal.guarded((error) => loaded || journal.unloadable(file, error)),
  );

  const [done, leftOut, passedBefore] = [new WeakSet(), new WeakSet(), new WeakSet()];

  /** @type {(test: any) => string[]} */
  const titles = (test) => (test.parent ? [...titles(test.parent), test.name] : []);
  /** @param {any} test */
  const nameOf = (test) => journal.nameOf(titles(test));
  /** @param {any} test */
  const isSuite = (test) => test.reportedType === "suite";
  /** Reports whether it is a block that its tests stand for. @param {any} test */
  const isBlock = (test) => isSuite(test) && !test.skipped && !(isTodo(test) && test.subtests.length === 0);

  /** A subtest runs only with the test that starts it. @type {(test: any) => any} */
  const outermostTest = (test) => (test.parent.parent && !isSuite(test.parent) ? outermostTest(test.parent) : test);

  /** @param {any} hook */
  const isOpen = (hook) => !hook.passed && !hook.error;

  /** @type {boolean | undefined} */
  let evaluating;
  /** An ES module may await something between two of its tests. Importing it again only tells when it has ended. */
  function isEvaluating() {
    if (evaluating === undefined && !process.mainModule) {
      evaluating = true;
      const ends = () => (evaluating = false);
      void import(pathToFileURL(file).href).then(ends, ends);
    }
    return Boolean(evaluating);
  }

  /** node:test writes the end of its report as the event loop empties. @param {() => void} exit */
  function leave(exit) {
    process.emit("beforeExit", 0);
    later(exit, 200);
  }

  /** @type {(test: any) => boolean} for a test, a block or the whole file */
  function isWanted(test) {
    if (leftOut.has(test)) return false;
    if (!test.parent) return test.subtests.length === 0 || test.subtests.some(isWanted);
    if (isSuite(test) && !test.skipped && !test.buildPhaseFinished) return true;
    if (isBlock(test)) return test.subtests.some(isWanted);
    // A test may start subtests, so one that lies above a selected name has to run.
    return journal.takes(nameOf(test)) || journal.leadsTo(nameOf(test));
  }

  /** @param {any} error */
  const cause = (error) => (error?.code === "ERR_TEST_FAILURE" ? (error.cause ?? error) : error);
  /** @type {(test: any) => boolean} */
  const isTodo = (test) => test && (test.isTodo || isTodo(test.parent));
  /** A test's `signal` is a limit too: node:test stops the test, which reports nothing itself. @param {any} error */
  const isTimeLimit = (error) => ["testTimeoutFailure", "testAborted"].includes(error?.failureType);
  /** Node.js 20 gives no owner to the hooks that a test adds. @param {any} test */
  const isFileHook = (test) => /^(?:before|after)$/.test(test.hookType) && test.parentTest && !test.parentTest.parent;

  /** @param {any} test or hook, that no selected test needs */
  function leaveOut(test) {
    leftOut.add(test);
    Object.assign(test, { skipped: true, passed: true, message: "not in this unit", expectedAssertions: undefined });
  }

  /** @type {(hook: any, error: any) => void} */
  function fileHookFailed(hook, error) {
    if (isTimeLimit(error)) journal.overran(hook, "a hook of a file", error);
    else journal.blockFailed("", [cause(error)]);
  }

  /** @param {any} test one that has ended, though its subtests' failures are not yet put down to it */
  function finish(test) {
    const [name, error, parent] = [
      nameOf(test),
      test.error,
      isSuite(test) || test.subtests.length > 0 || !journal.takes(nameOf(test)),
    ];
    if (isSuite(test) && error?.failureType === "testCodeFailure") return journal.unloadable(file, cause(error));
    if (isSuite(test) && error && error.failureType !== "cancelledByParent") {
      return isTimeLimit(error) ? undefined : journal.blockFailed(name, [cause(error)]);
    }
    if (!isWanted(test) || isBlock(test)) return;
    if (isSuite(test) && !test.skipped) return journal.placeholder(name);
    const ran = journal.running.has(test);
    if (!ran) journal.expect(test, name);
    if (
      test.filtered ||
      test.passedAttempt !== undefined ||
      /^(?:'only' option not set|test name does not match)/.test(test.message)
    ) {
      journal.impose(test, journal.reasons.filter);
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
      journal.leftOut(nameOf(test));
      leaveOut(test);
      test.fn = () => {};
    },
    run(test) {
      if (test.parent && !leftOut.has(test)) {
        journal.start(test, titles(test), { address: titles(outermostTest(test)) });
      } else if (test === test.root && !test.hookType && test.subtests.length > 0) {
        journal.finished("--test-force-exit", { isBusy: () => isEvaluating() || test.hooks.after.some(isOpen), leave });
      }
    },
    runHook: (test) => isSuite(test) && !isWanted(test),
    pass(test) {
      if (!test.error) passedBefore.add(test);
    },
    fail(test, error) {
      const owner = test.hookType ? test.parentTest : test;
      if (!test.parent && !test.hookType) return;
      if (error?.failureType === "parentAlreadyFinished") {
        journal.strayed(journal.reasons.stray, [`${test.name} was declared after its parent had ended`]);
      } else if (isFileHook(test) && test.hookType === "before") {
        // It runs as it is declared, so only the end shows whether the file has a test in this unit.
      } else if (owner && !isWanted(owner)) {
        leaveOut(test);
        return true;
      } else if (isFileHook(test)) {
        fileHookFailed(test, error);
      } else if (isTimeLimit(error) && owner !== test) {
        journal.overran(test, `a hook of ${owner ? nameOf(owner) || "a file" : "a test"}`, error);
      } else if (isTimeLimit(error)) {
        journal.overran(test, nameOf(test), error);
      } else if (done.has(test) && !test.error && error?.failureType !== "subtestsFailed") {
        journal.strayed(journal.reasons.stray, [cause(error)]);
      }
    },
    diagnostic(test, text) {
      if (!test.parent && / generated asynchronous activity after /.test(text))
        journal.strayed(journal.reasons.stray, [text]);
    },
    postRun(test) {
      if (!test.parent) {
        for (const hook of test.hooks.before) if (hook.error && isWanted(test)) fileHookFailed(hook, hook.error);
        return end();
      }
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
        const [method, standsIn] = [methods[name], journal.guarded(observe)];
        if (!method)
          journal.note("unbuilt", {
            text: `confrun cannot follow the tests of Node.js ${process.version}; update confrun, or use Node.js 24`,
          });
        methods[name] = function (/** @type {unknown[]} */ ...args) {
          return standsIn(this, ...args) === true ? Promise.resolve() : method.apply(this, args);
        };
      }
    },
  }).enable();
}
