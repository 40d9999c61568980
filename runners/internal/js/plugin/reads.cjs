// Loaded into each Node.js process of an attempt. It lists the code that is read from outside node_modules, which is
// how Node.js, Jest and Vite all load it.
"use strict";

const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { resolve } = require("node:path");
const { fileURLToPath } = require("node:url");

const list = process.env.CONFRUN_JS_READS;
const state = { stopped: false };
const { appendFileSync } = fs;
const seen = new Set();

/** Jest indexes every file of a project, and measures its coverage, whether or not a test imports it. */
function isSurveying() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: undefined, stackTraceLimit: 6 });
  try {
    return /jest-haste-map|@jest[/+-]reporters/.test(String(new Error().stack));
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/** @param {unknown} file as it was given to fs */
function note(file) {
  const path = file instanceof URL ? fileURLToPath(file) : file;
  if (typeof path !== "string" || path.includes("/node_modules/") || !/\.[cm]?[jt]sx?$/.test(path)) return;
  if (seen.has(path) || state.stopped || isSurveying()) return;
  seen.add(path);
  appendFileSync(list ?? "", `${resolve(path)}\0`);
}

/** @type {(owner: any, method: string) => void} */
function follow(owner, method) {
  owner[method] = new Proxy(owner[method], {
    apply(read, self, args) {
      try {
        note(args[0]);
      } catch {
        // The read itself reports a bad path, and confrun sees a full disk by itself.
      }
      return Reflect.apply(read, self, args);
    },
  });
}

if (list) {
  follow(fs, "readFileSync");
  follow(fs, "readFile");
  follow(fs.promises, "readFile");
  syncBuiltinESMExports();
}

module.exports = state;
