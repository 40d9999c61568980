// What confrun's four plugins share: the unit's selection, its log, and the journal of what its tests do.
"use strict";

// Tests may replace the methods of fs, and the clock.
const { appendFileSync, copyFileSync, fstatSync, openSync, readFileSync, statSync, writeFileSync } = require("node:fs");
const { randomUUID } = require("node:crypto");
const { join, relative } = require("node:path");
const { fileURLToPath } = require("node:url");
const { inspect, stripVTControlCharacters } = require("node:util");
const { matches } = require("./pattern.cjs");
const now = process.uptime.bind(process);
const [every, exit] = [setInterval, process.exit.bind(process)];

/** @type {{dir: string, journal: string, log: string, results: string, said: string, take: string[], skip: string[], above: string[], rest: boolean, coverage: string}} */
const settings = JSON.parse(readFileSync(process.env.CONFRUN_JS ?? "", "utf8"));
const journal = openSync(settings.journal, "a");
const log = openSync(settings.log, "a");
const self = randomUUID();

/** All that was printed since no test was last running, if anything is sought in that. */
const heardPath = settings.said && join(settings.said, self);
const heard = heardPath ? openSync(heardPath, "a") : undefined;

/** @type {Map<object, {name: string, since: number, id?: string, address: string[]}>} by the framework's own object for the test */
const running = new Map();
/** @type {Map<object, string>} selected tests that have not started */
const waiting = new Map();

/**
 * Adds one entry, in one write, so that a kill loses nothing and workers do not mix their lines.
 * @param {string} event
 * @param {object} [entry]
 */
function note(event, entry) {
  appendFileSync(journal, JSON.stringify({ event, ...entry }) + "\n");
}

/** Set if `confrun init` watches the run: a file as long as the part of the journal that it has dealt with. */
const watched = process.env.CONFRUN_WATCHED;

/** Returns once the watcher has seen all that was done so far. */
function awaitWatcher() {
  if (!watched) return;
  const length = fstatSync(journal).size;
  const never = new Int32Array(new SharedArrayBuffer(4));
  for (let waited = 0; waited < 2000 && statSync(watched).size < length; waited++) Atomics.wait(never, 0, 0, 1);
}

/** @param {string[]} titles of the describe blocks, and then of the test */
const nameOf = (titles) => stripVTControlCharacters(titles.filter(Boolean).join(".")).replace(/\p{Cc}/gu, " ");

/** @param {string} name */
function takes(name) {
  const taken = (settings.rest && settings.take.length === 0) || settings.take.some((text) => matches(text, name));
  return taken && !settings.skip.some((text) => matches(text, name));
}

/**
 * Notes a test that exists and is not selected, so that it can be suggested, and so that its own unit knows its file.
 * @param {string} name
 * @param {object} [test]
 */
function leftOut(name, test = {}) {
  note("left-out", { name, package: packageOf(test) });
}

/** Reports whether a selected test could lie beneath the name. @param {string} name */
const leadsTo = (name) => settings.above.some((text) => matches(text, name, true));

/** @param {string | Uint8Array} text */
function print(text) {
  try {
    appendFileSync(log, text);
  } catch {
    // confrun sees a full disk by itself. It must not fail the test that printed.
  }
}

/** @type {Map<() => void, number>} counted, since a console passes the same one with each line of a flood */
const callbacks = new Map();

/** @param {() => void} callback */
function callLater(callback) {
  const count = callbacks.get(callback) ?? 0;
  callbacks.set(callback, count + 1);
  if (count > 0) return;
  void Promise.resolve().then(() => {
    const times = callbacks.get(callback) ?? 0;
    callbacks.delete(callback);
    for (let i = 0; i < times; i++) callback();
  });
}

/**
 * Sends this process's output straight to the log. Node.js and each of the tools would keep a flood in memory.
 * @param {(chunk: string | Uint8Array) => boolean} [isTools] picks what the tool's own process has to get
 */
function capture(isTools) {
  for (const stream of [process.stdout, process.stderr]) {
    const write = stream.write;
    /** @param {[string | Uint8Array, any?, any?]} args */
    stream.write = (...args) => {
      if (isTools?.(args[0])) return write.apply(stream, args);
      const [chunk, encoding] = args;
      const text =
        typeof chunk === "string" && typeof encoding === "string"
          ? Buffer.from(chunk, /** @type {any} */ (encoding))
          : chunk;
      print(text);
      if (heard !== undefined && !module.exports.toolSpeaks) appendFileSync(heard, text);
      const done = args.find((arg) => typeof arg === "function");
      if (done) callLater(done);
      return true;
    };
  }
}

/** @param {any} error anything that was thrown */
function describe(error) {
  const message = typeof error === "string" ? error : error?.message || inspect(error);
  const frames = String(error?.stack).matchAll(/^\s+at (?:.*? \(|async )?(.*?):(\d+):\d+\)?$/gm);
  const frame = [...frames].find(
    ([, file]) => !/^node:|<anonymous>|(?:^|\/)(?:node_modules|\.yarn)\//.test(file) && !file.includes(__dirname),
  );
  const file = frame?.[1].startsWith("file:") ? fileURLToPath(frame[1]) : frame?.[1];
  const text = stripVTControlCharacters(String(message).slice(0, 16384)).replace(/\s+/g, " ").trim();
  return { text, file, line: frame && Number(frame[2]) };
}

/**
 * Gives the entry for a failure.
 * @param {unknown[]} errors
 */
function failure(errors) {
  return { ...describe(errors[0]), said: keepSaid(errors) };
}

/**
 * Writes a file of all that was printed, and of the errors or reasons, if anything is sought in that.
 * @param {unknown[]} errors
 */
function keepSaid(errors) {
  if (!heardPath) return undefined;
  const said = join(settings.said, randomUUID());
  copyFileSync(heardPath, said);
  /** @type {Set<any>} */
  const all = new Set(errors);
  for (const error of all) {
    appendFileSync(
      said,
      `\n${error?.message ?? ""}\n${error?.stack ?? (typeof error === "string" ? error : inspect(error))}\n`,
    );
    for (const inner of [error?.cause, error?.errors].flat()) if (inner && all.size < 1000) all.add(inner);
  }
  return said;
}

/** Gives a test's file, which its name leaves out. @param {any} test */
const packageOf = (test) => relative(settings.dir, test.file?.filepath ?? test.file ?? module.exports.file);

function forget() {
  if (heardPath && running.size === 0) writeFileSync(heardPath, "");
}

/**
 * Says that the test is to run, so that it is missed if it never does.
 * @param {object} test
 * @param {string} name
 * @param {unknown} [declared] an error that was made where the test is declared
 */
function expect(test, name, declared) {
  waiting.set(test, name);
  if (watched && declared) note("defined", { ...describe(declared), name, package: packageOf(test) });
}

/** @type {WeakMap<object, string>} by the framework's object for a test's first try */
const ids = new WeakMap();

/**
 * @param {object} test
 * @param {string[]} titles
 * @param {{first?: object, address?: string[]}} [more] the object of its first try, and the titles that select it
 */
function start(test, titles, { first = test, address = titles } = {}) {
  const name = nameOf(titles);
  if (settings.rest && !ids.has(first)) ids.set(first, randomUUID());
  forget();
  waiting.delete(test);
  awaitWatcher();
  running.set(test, { name, since: now(), id: ids.get(first), address });
  note("started", { name, package: packageOf(test), id: ids.get(first) });
}

/**
 * Ends a test that is running or expected. Any other has ended already, or is not selected.
 * @param {object} test
 * @param {"passed" | "failed" | "skipped"} event
 * @param {{text?: string, imposed?: boolean, parent?: boolean, retried?: boolean}} [entry]
 */
function end(test, event, entry) {
  const run = running.get(test);
  const name = run?.name ?? waiting.get(test);
  if (name === undefined) return;
  const printed = event === "skipped" && heard !== undefined && fstatSync(heard).size > 0;
  const said = printed && (run || !entry?.imposed) ? keepSaid([entry?.text ?? ""]) : undefined;
  const [seconds, address] = [run && now() - run.since, event === "failed" ? run?.address : undefined];
  note(event, { name, package: packageOf(test), id: run?.id, address, seconds, said, ...entry });
  running.delete(test);
  waiting.delete(test);
  if (!run) return;
  forget();
  awaitWatcher();
}

/**
 * Ends a test with a skip that it did not choose.
 * @param {object} test
 * @param {string} text
 */
const impose = (test, text) => end(test, "skipped", { imposed: true, text });

/**
 * Ends a test that a `.only` left out. A rest unit passes with skips, so it must give no result.
 * @param {object} test
 */
function unfocused(test) {
  if (settings.rest && waiting.has(test))
    note("crashed", { text: `a \`.only\` kept ${waiting.get(test)} in ${packageOf(test)} from running; remove it` });
  impose(test, "left out by `.only`");
}

/**
 * Notes a skipped block that declares no test, and so would leave no trace.
 * @param {string} name
 * @param {object} [block]
 */
function placeholder(name, block = {}) {
  if (!takes(name)) return leftOut(name, block);
  note("skipped", { name, package: packageOf(block), parent: true, text: "a skipped or todo block with no test" });
}

/** Ends each expected test that never started. */
function sweep() {
  for (const test of [...waiting.keys()]) impose(test, "it never ran, since something before it had failed");
}

/**
 * Notes that the framework's own time limit stopped a test, or else a hook of the block with that name.
 * @param {object | undefined} test
 * @param {string} name
 * @param {unknown} error
 */
function overran(test, name, error) {
  const { text } = describe(error);
  const run = test && running.get(test);
  note(
    "timed-out",
    run ? { name: run.name, text } : { text: `${name || "a file"} was stopped by its framework's time limit: ${text}` },
  );
}

/**
 * Notes the failure of a block's own hook. It counts against a behaviour only if the whole block is that behaviour's.
 * @param {string} name
 * @param {unknown[]} errors
 */
function blockFailed(name, errors) {
  if (name) note("failed", { name, parent: true, ...failure(errors) });
  else strayed("a hook of the whole file", errors);
}

/**
 * Notes errors that are no test's own. The brackets keep a behaviour's pattern from taking them.
 * @param {string} what
 * @param {unknown[]} errors
 * @param {object} [test] the running one, whose retry would make up for them
 */
function strayed(what, errors, test) {
  const name = `(${what})`;
  // A rest unit would put down to another unit a name that it does not take.
  if (settings.rest && !takes(name)) note("crashed", { text: `${what} failed: ${describe(errors[0]).text}` });
  else note("failed", { name, parent: true, id: test && running.get(test)?.id, ...failure(errors) });
}

/**
 * @param {string} file
 * @param {unknown} error
 */
function unloadable(file, error) {
  note("unbuilt", { text: `${relative(settings.dir, file)} could not be loaded: ${describe(error).text}` });
}

/** The seconds for which a process may stay alive with nothing to do. */
const grace = 5;
let [hasFinished, idleSeconds, tearingDown] = [false, 0, 0];

/**
 * Says that this process has run all its tests, and ends it if it then stays.
 * @param {string} flag ends it by force
 * @param {{isBusy?: () => boolean, leave?: (exit: () => void) => void}} [tool]
 */
function finished(flag, { isBusy = () => false, leave = (exit) => exit() } = {}) {
  idleSeconds = 0;
  if (hasFinished) return;
  hasFinished = true;
  const text =
    `close it in a hook, or add ${flag} to \`args\`. A block with no test in this unit runs no hook, ` +
    "so connect in a hook, not as a file loads";
  note("lingers", { name: self, text });
  process.once("exit", () => idleSeconds < grace && note("leaves", { name: self }));
  const watch = every(() => {
    idleSeconds = running.size > 0 || tearingDown > 0 || isBusy() ? 0 : idleSeconds + 1;
    if (idleSeconds < grace) return;
    watch.close();
    note("outstays");
    print(`confrun: the process was still alive ${grace} s after its tests, so it is ended\n`);
    leave(() => exit());
  }, 1000).unref();
}

/**
 * Follows a method that runs the global teardown, whose failure the tools only print.
 * @param {any} owner
 * @param {string} method
 */
function followTeardown(owner, method) {
  owner[method] = new Proxy(owner[method], {
    async apply(tearDown, self, args) {
      note("began");
      tearingDown++;
      try {
        return await Reflect.apply(tearDown, self, args);
      } catch (error) {
        guarded(strayed)(reasons.teardown, [error]);
        throw error;
      } finally {
        tearingDown--;
        note("ended");
      }
    },
  });
}

/**
 * Keeps an error in a plugin's own code from the tool, which would put it down to a test.
 * @template {any[]} Args, Result
 * @param {(...args: Args) => Result} observe
 * @returns {(...args: Args) => Result | undefined}
 */
function guarded(observe) {
  return (...args) => {
    try {
      return observe(...args);
    } catch (error) {
      note("crashed", { text: `confrun's plugin failed: ${error}` });
      print(`${inspect(error)}\n`);
    }
  };
}

const reasons = {
  filter: "left out by the project's own filter",
  uncaught: "an error that nothing caught came while it ran",
  teardown: "the global teardown",
  expected: "it failed, as was expected of it",
  stray: "an error outside any test",
};

module.exports = {
  ...{ settings, reasons, note, nameOf, takes, leadsTo, print, capture, now, running, waiting },
  ...{ expect, start, end, impose, sweep, failure, overran, blockFailed, strayed, unloadable, finished },
  ...{ packageOf, leftOut, unfocused, placeholder, followTeardown, guarded },
  /** Set while the tool prints its own report, which no test said. */
  toolSpeaks: false,
  /** The file that is running, for tests that do not know theirs. */
  file: "",
};
