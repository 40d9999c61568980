// Ends each file's process under `node --test` before any test. It writes the files that node would load, or else
// those that declare a test or fail.
"use strict";

const { createHook } = require("node:async_hooks");
const { ChildProcess } = require("node:child_process");
const { appendFileSync } = require("node:fs");
const { resolve } = require("node:path");

const { CONFRUN_SURVEY: answer, CONFRUN_SURVEY_LOADS: loads, NODE_TEST_CONTEXT: isChild } = process.env;

/** @param {string} file */
const note = (file) => appendFileSync(answer ?? "", `${resolve(file)}\n`);

/** Starting Node.js for each file only to learn its name would be slow. */
function noteInPlaceOfStarting() {
  const prototype = /** @type {any} */ (ChildProcess.prototype);
  const { spawn } = prototype;
  prototype.spawn = function (/** @type {any} */ options) {
    const isTest = options.envPairs?.some((/** @type {string} */ pair) => pair.startsWith("NODE_TEST_CONTEXT="));
    if (!isTest) return spawn.call(this, options);
    note(options.args.at(-1));
    return spawn.call(this, { ...options, file: "/bin/sh", args: ["sh", "-c", ":"] });
  };
}

/** @param {string} file */
function noteIfItHoldsTests(file) {
  delete process.env.CONFRUN_SURVEY; // a process that the file forks loads this one too
  process.on("exit", (code) => {
    if (code !== 0) note(file);
    process.exitCode = 0;
  });
  createHook({ init: (_id, type) => void (type === "Test" && process.exit(1)) }).enable();
}

if (answer && isChild && loads) {
  noteIfItHoldsTests(process.argv[1]);
} else if (answer && isChild) {
  note(process.argv[1]);
  process.exit(0);
} else if (answer && !loads) {
  noteInPlaceOfStarting();
}
