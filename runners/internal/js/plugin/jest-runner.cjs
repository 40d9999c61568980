// Jest's testRunner: jest-circus, with a handler for its events. It runs once for each file, outside the sandbox.
"use strict";

const { createRequire } = require("node:module");
const journal = require("./journal.cjs");

// Under pnpm a package sees only its own dependencies.
const circus = require(
  ["jest-cli", "jest-config", "jest-circus/runner"].reduce(
    (from, name) => createRequire(from).resolve(name),
    process.env.CONFRUN_JS_TOOL ?? "",
  ),
);
journal.capture();

/** @type {(block: any) => string[]} */
const titles = (block) => (block.parent ? [...titles(block.parent), block.name] : []);
/** @type {(block: any) => any[]} */
const testsIn = (block) => (block.type === "test" ? [block] : block.children.flatMap(testsIn));
/** @type {(block: any) => boolean} */
const skipsItself = (block) => block.mode === "skip" || (block.parent && skipsItself(block.parent));
/** Circus pairs some errors with the place where the test was declared. @param {any} error */
const thrown = (error) => (Array.isArray(error) ? (error[0] ?? error[1]) : error);
/** Circus rejects with a bare string, which no assertion does. @param {unknown} error */
const isTimeLimit = (error) => typeof error === "string" && /^Exceeded timeout of .* for a (?:test|hook)/.test(error);

/** Follows one file. */
class Observer {
  /** @type {any} circus's own, once the file has loaded */
  state;
  /** Errors that are in the journal, or are no test's own. */
  known = new Set();
  /** @type {Map<object, number>} when each test's function started */
  called = new Map();
  /** The entries in tests' lists of errors that their afterEach hooks made. */
  cleanups = new Set();
  /** Errors that nothing caught, and that Jest put down to whichever test was running. */
  uncaught = new Set();

  /** @param {any} global the sandbox's */
  constructor(global) {
    this.global = global;
  }

  /** @type {(event: any, state: any) => void} */
  handle(event, state) {
    const { test } = event;
    switch (event.name) {
      case "run_start":
        return this.select(state);
      case "error":
        // A version that has this map knows which test an error came from.
        if (!state.unhandledRejectionErrorByPromiseTarget) this.uncaught.add(event.error);
        return;
      case "run_describe_start":
      case "hook_success":
        if (!journal.settings.rest) this.global[Symbol.for("RETRY_TIMES")] = 0;
        return;
      case "test_started":
        // An error that it has already is that of a beforeAll.
        if (test.errors.length === 0) journal.start(test, titles(test));
        return;
      case "test_skip":
        if (skipsItself(test)) return journal.end(test, "skipped");
        if (state.hasFocusedTests && !test.mode) return journal.unfocused(test);
        return journal.impose(test, journal.reasons.filter);
      case "run_describe_finish":
        if (event.describeBlock.children.length === 0 && skipsItself(event.describeBlock))
          journal.placeholder(journal.nameOf(titles(event.describeBlock)));
        return;
      case "test_todo":
        return journal.end(test, "skipped", { text: "todo" });
      case "hook_failure":
        return this.hookFailed(event);
      case "test_fn_start":
        this.called.set(test, journal.now());
        return;
      case "test_fn_success":
        // `.failing` swallows the error of a time limit too. Timers may fire a millisecond early.
        if (
          test.failing &&
          (journal.now() - (this.called.get(test) ?? 0)) * 1000 + 2 >= (test.timeout || state.testTimeout)
        ) {
          journal.overran(test, "", "it was marked `.failing`, and took all its time");
        }
        return;
      case "test_fn_failure":
        if (isTimeLimit(event.error)) journal.overran(test, "", event.error);
        return;
      case "test_done":
        return this.done(test);
    }
  }

  /** @param {any} state */
  select(state) {
    this.state = state;
    if (!journal.settings.rest) state.describeRetryOptions &&= new WeakMap();
    for (const test of testsIn(state.rootDescribeBlock)) {
      const name = journal.nameOf(titles(test));
      if (journal.takes(name)) {
        journal.expect(test, name, test.asyncError);
      } else {
        test.mode = "skip";
        journal.leftOut(name);
      }
    }
  }

  /** @param {any} event */
  hookFailed({ hook, test, describeBlock, error }) {
    const name = journal.nameOf(titles(test ?? describeBlock));
    if (isTimeLimit(error)) {
      journal.overran(test, `a hook of ${name || "a file"}`, error);
    } else if (!test) {
      journal.blockFailed(name, [error]);
    } else if (hook.type === "afterEach") {
      journal.strayed(`clean-up after ${name}`, [error], test);
    } else {
      return;
    }
    (test ? this.cleanups : this.known).add(test ? test.errors.at(-1) : error);
  }

  /** @param {any} test */
  done(test) {
    if (!journal.running.has(test)) return;
    const isUncaught = (/** @type {unknown} */ error) => this.uncaught.has(error);
    /** @type {unknown[]} */
    const own = test.errors.filter((/** @type {unknown} */ error) => !isUncaught(error));
    const errors = own.filter((error) => !this.cleanups.has(error)).map(thrown);
    for (const error of own) this.known.add(thrown(error));
    if (errors.length > 0) journal.end(test, "failed", journal.failure(errors));
    else if (test.errors.some(isUncaught)) journal.impose(test, journal.reasons.uncaught);
    else if (test.failing) journal.impose(test, journal.reasons.expected);
    else journal.end(test, "passed");
  }

  /** Notes the errors that came too late for their test, or belong to none. */
  finish() {
    journal.sweep();
    const all = [
      ...this.state.unhandledErrors,
      ...testsIn(this.state.rootDescribeBlock).flatMap((test) => test.errors),
    ];
    const errors = all.map(thrown).filter((error) => !this.known.has(error));
    if (errors.length > 0) journal.strayed(journal.reasons.stray, errors);
  }
}

/** @type {(globalConfig: any, config: any, environment: any, runtime: any, file: string, ...more: any[]) => Promise<any>} */
module.exports = async (globalConfig, config, environment, runtime, file, ...more) => {
  journal.file = file;
  // Jest gives a file to another worker when its own dies, and reports only the last run.
  journal.note("loads", { name: config.id, package: journal.packageOf({}) });
  const observer = new Observer(environment.global);
  const observe = journal.guarded(observer.handle.bind(observer));
  // Jest would keep all that a test prints, and add to it lines of source that the test never said.
  environment.global.console._addToBuffer &&= () => {};
  environment.global.console._formatBuffer &&= (/** @type {string} */ _type, /** @type {string} */ message) => message;
  const handle = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = (/** @type {any} */ event, /** @type {any} */ state) => {
    // The project's environment comes first, since it may skip a test. Some events cannot wait for a promise.
    const pending = handle?.(event, state);
    return pending ? Promise.resolve(pending).then(() => observe(event, state)) : observe(event, state);
  };
  const result = await (circus.default ?? circus)(globalConfig, config, environment, runtime, file, ...more);
  journal.guarded(() => observer.finish())();
  return result;
};
