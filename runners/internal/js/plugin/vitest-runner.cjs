// Extends Vitest's runner, in each worker.
"use strict";

const journal = require("./journal.cjs");

journal.capture();

/** @type {(task: any) => string[]} */
const titles = (task) => (!task || task === task.file ? [] : [...titles(task.suite), task.name]);
/** @type {(task: any, ...modes: string[]) => boolean} */
const isMarked = (task, ...modes) => task && (modes.includes(task.mode) || isMarked(task.suite, ...modes));
/** @param {any} error */
const isTimeLimit = (error) =>
  /^(?:(?:Test|Hook) timed out in [\d.]+ms\.\nIf this|The \w+ phase of "around\w+" hook timed out)/.test(
    error?.message,
  );

/** Tests that were declared as skipped. Later, Vitest marks those that `.only` leaves out in the same way. */
const skipped = new WeakSet();
/** Tests that were declared under a `.only`, a mark that Vitest then removes. */
const focused = new WeakSet();
/** @type {(task: any) => boolean} */
const hasFocus = (task) => focused.has(task) || task.tasks?.some(hasFocus);
/** @type {Map<any, {result: any, errors: any[], passed?: boolean}>} what Vitest drops when a test skips, or is to fail */
const tries = new Map();

/**
 * Leaves out the tests that are not selected, and reports whether anything in the task is still to run.
 * @param {any} task
 * @param {boolean} focus whether its file has a `.only`
 * @returns {boolean}
 */
function select(task, focus) {
  const name = journal.nameOf(titles(task));
  if (task.tasks?.length === 0) {
    if (name && isMarked(task, "skip", "todo")) journal.placeholder(name, task);
  } else if (task.tasks) {
    if (task.tasks.filter((/** @type {any} */ child) => select(child, focus)).length === 0) task.mode = "skip";
  } else if (journal.takes(name)) {
    if (!journal.settings.rest) task.retry = 0;
    journal.expect(task, name);
    if (task.mode === "todo") journal.end(task, "skipped", { text: "todo" });
    else if (skipped.has(task)) journal.end(task, "skipped");
    else if (task.mode === "skip" && focus) journal.unfocused(task);
    else if (task.mode === "skip") journal.impose(task, journal.reasons.filter);
  } else {
    task.mode = "skip";
    journal.leftOut(name, task);
  }
  return task.mode !== "skip" && task.mode !== "todo";
}

/**
 * Notes a time limit or a `process.exit` among the errors of a test or block, and reports whether there was one.
 * @param {any} task
 * @param {any[]} errors
 */
function stopped(task, errors) {
  const limit = errors.find(isTimeLimit);
  const exit = errors.find((error) => /^process\.exit unexpectedly called/.test(error?.message));
  if (limit) journal.overran(task, `a hook of ${journal.nameOf(titles(task)) || "a file"}`, limit);
  if (exit) journal.note("crashed", { text: exit.message });
  return Boolean(limit || exit);
}

/** @param {any} test */
function finish(test) {
  const tried = tries.get(test);
  if (!tried) return;
  tries.delete(test);
  const errors = [...new Set([...tried.errors, ...(tried.result?.errors ?? [])])];
  stopped(test, errors);
  if (test.fails && test.result.state === "pass") {
    journal.impose(test, journal.reasons.expected);
  } else if (test.result.state === "pass" && test.result.retryCount > 0) {
    journal.end(test, "passed", { retried: true, ...journal.failure(errors) });
  } else if (errors.length > 0 && tried.passed && !test.fails) {
    journal.strayed(`clean-up after ${journal.nameOf(titles(test))}`, errors);
    journal.end(test, "passed");
  } else if (errors.length > 0 || test.result.state === "fail") {
    journal.end(test, "failed", journal.failure(errors));
  } else if (test.result.state === "skip") {
    journal.end(test, "skipped", { text: test.result.note, imposed: !test.result.pending });
  } else if (test.result.state === "pass") {
    journal.end(test, "passed");
  }
}

/** Vitest does not say when a test has ended by skipping itself. */
function finishSkipped() {
  for (const [test, { result }] of tries) if (result && test.result !== result) finish(test);
}

/** @param {new (...args: any[]) => any} Base */
module.exports = (Base) =>
  class extends Base {
    /** @param {any[]} args */
    constructor(...args) {
      super(...args);
      /** @type {(method: string, observe: (...args: any[]) => void) => void} */
      const after = (method, observe) => {
        const own = this[method]?.bind(this);
        this[method] = async (/** @type {any[]} */ ...given) => {
          await own?.(...given);
          journal.guarded(observe)(...given);
        };
      };
      after("onCollected", (/** @type {any[]} */ files) => {
        for (const file of files) {
          if (file.result?.errors?.length) journal.unloadable(file.filepath, file.result.errors[0]);
          else select(file, hasFocus(file));
        }
      });
      after("onBeforeRunTask", (test) => {
        finishSkipped();
        if (test.mode !== "run" && test.mode !== "queued") return;
        journal.start(test, titles(test));
        tries.set(test, { result: undefined, errors: [] });
        // The signal tells of a time limit before a hook can rewrite its error, or `.fails` drop it.
        const { signal } = test.context;
        const aborted = journal.guarded(() => stopped(test, [signal.reason]));
        signal?.addEventListener("abort", () => void aborted());
      });
      after("onBeforeTryTask", (test) => Object.assign(tries.get(test) ?? {}, { result: test.result }));
      after("onAfterTryTask", (test) => Object.assign(tries.get(test) ?? {}, { passed: test.result.state !== "fail" }));
      after("onTaskFinished", (test) => {
        const tried = tries.get(test);
        if (tried && test.result.errors?.length)
          Object.assign(tried, { passed: false, errors: [...test.result.errors] });
      });
      after("onAfterRunTask", (test) => {
        Object.assign(tries.get(test) ?? {}, { result: test.result });
        finish(test);
      });
      after("onAfterRunSuite", (suite) => {
        finishSkipped();
        const errors = suite.result?.errors ?? [];
        if (errors.length > 0 && !stopped(suite, errors)) journal.blockFailed(journal.nameOf(titles(suite)), errors);
      });
      after("onAfterRunFiles", () => {
        for (const test of tries.keys()) finish(test);
        journal.sweep();
      });
    }

    /** @param {any} context of a test that is being declared */
    extendTaskContext(context) {
      if (isMarked(context.task, "skip", "todo")) skipped.add(context.task);
      if (isMarked(context.task, "only")) focused.add(context.task);
      return super.extendTaskContext?.(context) ?? context;
    }
  };
