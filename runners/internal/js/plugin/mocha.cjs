// Mocha's reporter. It is made once the files have loaded, and before any test, so it can select them too.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const journal = require("./journal.cjs");

const exported = require(process.env.CONFRUN_JS_TOOL?.replace(/\/package\.json$/, "") ?? "");
const Mocha = exported.default ?? exported;
journal.capture();
journal.followTeardown(Mocha.prototype, "runGlobalTeardown");

/** @type {AsyncLocalStorage<any>} the test or hook that started the code that is running */
const origin = new AsyncLocalStorage();
Mocha.Runnable.prototype.run = new Proxy(Mocha.Runnable.prototype.run, {
  apply: (run, runnable, args) => origin.run(runnable, () => Reflect.apply(run, runnable, args)),
});

/** @param {any} runnable */
const nameOf = (runnable) => journal.nameOf(runnable.titlePath());

/** Tests and blocks that were looked at. A hook may declare more as the suite runs. */
const seen = new WeakSet();

/** @param {any} suite */
function select(suite) {
  suite.bail(false);
  if (!seen.has(suite) && suite.isPending() && suite.tests.length + suite.suites.length === 0)
    journal.placeholder(nameOf(suite));
  seen.add(suite);
  for (const test of suite.tests.filter((/** @type {any} */ test) => !seen.has(test))) {
    seen.add(test);
    if (!journal.settings.rest) test.retries = () => 0;
    if (journal.takes(nameOf(test))) journal.expect(test, nameOf(test));
    else journal.leftOut(nameOf(test));
  }
  suite.tests = suite.tests.filter((/** @type {any} */ test) => journal.waiting.has(test));
  suite.suites.forEach(select);
}

/**
 * Mocha puts any uncaught error down to the test that is running. Of those that come through something shared, such as
 * a connection that a `before` opened, only an assertion in a listener is the test's own.
 * @type {(test: any, error: any) => boolean}
 */
function isOwn(test, error) {
  const source = origin.getStore();
  if (source?.type === "test") return source === test;
  return source?.title.startsWith('"before each"') || /Assertion/.test(`${error.name} ${error.constructor?.name}`);
}

/** @type {(runner: any, failed: any, error: any) => void} */
function fail(runner, failed, error) {
  const hook = failed.type === "hook" && /^"(\w+ \w+)" hook/.exec(failed.originalTitle ?? failed.title)?.[1];
  const test = hook === "before each" ? runner.test : failed;
  if (error?.code === "ERR_MOCHA_TIMEOUT") {
    journal.overran(test, `a hook of ${nameOf(failed.parent) || "a file"}`, error);
    if (journal.running.has(test)) journal.end(test, "failed");
  } else if (error?.uncaught && !isOwn(test, error)) {
    journal.strayed(journal.reasons.stray, [error]);
    journal.impose(test, journal.reasons.uncaught);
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
  root.filterOnly = journal.guarded(() => {
    const focused = new Set();
    root.eachTest((/** @type {any} */ test) => journal.takes(nameOf(test)) && journal.expect(test, nameOf(test)));
    const any = filterOnly.call(root);
    root.eachTest((/** @type {any} */ test) => focused.add(test));
    for (const test of /** @type {Iterable<any>} */ (journal.waiting.keys())) {
      if (focused.has(test)) continue;
      if (test.isPending()) journal.end(test, "skipped");
      else journal.unfocused(test);
    }
    return any;
  });
  /** @type {(event: string, listener: (...args: any[]) => unknown) => void} */
  const on = (event, listener) => runner.on(event, journal.guarded(listener));
  on("start", () => {
    journal.note("began");
    select(root);
    for (const test of /** @type {Iterable<any>} */ (journal.waiting.keys())) {
      if (runner._grep.test(test.fullTitle()) === Boolean(runner._invert)) journal.impose(test, journal.reasons.filter);
    }
  });
  on("suite", (suite) => suite.root || select(suite));
  on("hook end", (hook) => hook.title.startsWith('"before all"') && select(hook.parent));
  on("test", (test) => journal.start(test, test.titlePath(), { first: test.retriedTest() }));
  on("pass", (test) => journal.end(test, "passed"));
  on("pending", (test) => journal.end(test, "skipped"));
  on("fail", (failed, error) => fail(runner, failed, error));
  on("retry", (failed, error) => fail(runner, failed, error));
  on("end", () => {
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
    journal.guarded(journal.strayed)(journal.reasons.stray, [error]);
  });
}

module.exports = class extends Mocha.reporters.Spec {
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
