// Mocha's reporter. It is made once the files have loaded, and before any test, so it can select them too.
"use strict";

const journal = require("./journal.cjs");

const Mocha = require(process.env.CONFRUN_JS_TOOL?.replace(/\/package\.json$/, "") ?? "");
journal.capture();

/** @param {any} runnable */
const nameOf = (runnable) => journal.nameOf(runnable.titlePath());

/** Tests that were looked at. A hook may declare more as the suite runs. */
const seen = new WeakSet();

/** @param {any} suite */
function select(suite) {
  suite.bail(false);
  for (const test of suite.tests.filter((/** @type {any} */ test) => !seen.has(test))) {
    seen.add(test);
    test.retries = () => 0;
    if (journal.takes(nameOf(test))) journal.expect(test, nameOf(test));
  }
  suite.tests = suite.tests.filter((/** @type {any} */ test) => journal.waiting.has(test));
  suite.suites.forEach(select);
}

/** @type {(runner: any, failed: any, error: any) => void} */
function fail(runner, failed, error) {
  const hook = failed.type === "hook" && /^"(\w+ \w+)" hook/.exec(failed.originalTitle ?? failed.title)?.[1];
  const test = hook === "before each" ? runner.test : failed;
  if (error?.code === "ERR_MOCHA_TIMEOUT") {
    journal.overran(test, `a hook of ${nameOf(failed.parent) || "a file"}`, error);
    if (journal.running.has(test)) journal.end(test, "failed");
  } else if (journal.running.has(test)) {
    journal.end(test, "failed", journal.failure([error]));
  } else if (hook === "after each" && runner.test) {
    journal.strayed(`clean-up after ${nameOf(runner.test)}`, [error]);
  } else if (hook && !error?.uncaught) {
    journal.blockFailed(nameOf(failed.parent), [error]);
  } else {
    journal.strayed(journal.reasons.stray, [error]);
  }
}

/** @param {any} runner */
function observe(runner) {
  const root = runner.suite;
  const filterOnly = root.filterOnly;
  root.filterOnly = () => {
    const focused = new Set();
    root.eachTest((/** @type {any} */ test) => journal.takes(nameOf(test)) && journal.expect(test, nameOf(test)));
    const any = filterOnly.call(root);
    root.eachTest((/** @type {any} */ test) => focused.add(test));
    for (const test of journal.waiting.keys()) if (!focused.has(test)) journal.impose(test, journal.reasons.focus);
    return any;
  };
  runner.on("start", () => {
    journal.note("began");
    select(root);
    for (const test of /** @type {Iterable<any>} */ (journal.waiting.keys())) {
      if (runner._grep.test(test.fullTitle()) === Boolean(runner._invert)) journal.impose(test, journal.reasons.focus);
    }
  });
  runner.on("suite", (/** @type {any} */ suite) => suite.root || select(suite));
  runner.on("hook end", (/** @type {any} */ hook) => hook.title.startsWith('"before all"') && select(hook.parent));
  runner.on("test", (/** @type {any} */ test) => journal.start(test, nameOf(test)));
  runner.on("pass", (/** @type {any} */ test) => journal.end(test, "passed"));
  runner.on("pending", (/** @type {any} */ test) => journal.end(test, "skipped"));
  runner.on("fail", (/** @type {any} */ failed, /** @type {any} */ error) => fail(runner, failed, error));
  runner.on("end", () => {
    journal.sweep();
    journal.note("ended");
    journal.finished("--exit");
  });

  // Some versions of Mocha take an unhandled rejection from Node.js, and then drop it.
  const rejected = new WeakSet();
  process.on("unhandledRejection", function listener(error, promise) {
    if (
      rejected.has(promise) ||
      process.listeners("unhandledRejection").some((other) => other !== listener && other !== runner.unhandled)
    )
      return;
    rejected.add(promise);
    journal.strayed(journal.reasons.stray, [error]);
  });
}

module.exports = class extends (Mocha.default ?? Mocha).reporters.Spec {
  /**
   * @param {any} runner
   * @param {any} options
   */
  constructor(runner, options) {
    super(runner, options);
    observe(runner);
    const emit = runner.emit.bind(runner);
    runner.emit = (/** @type {unknown[]} */ ...event) => {
      journal.toolSpeaks = true;
      try {
        return emit(...event);
      } finally {
        journal.toolSpeaks = false;
      }
    };
  }
};
