// Loaded into each Node.js process of an attempt. It lists the modules that are read from outside node_modules, which
// is how Node.js, Jest and Vite all load them.
"use strict";

const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { resolve } = require("node:path");
const { fileURLToPath } = require("node:url");

const list = process.env.CONFRUN_JS_READS;
const state = { stopped: false };
const { appendFileSync, existsSync, realpathSync } = fs;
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

const isModule = /\.(?:[cm]?[jt]sx?|json|vue|svelte)$/;
/** The tools read these of packages that no test imports. */
const isManifest = /(?:^|\/)(?:package(?:-lock)?|[jt]sconfig[\w.-]*)\.json$/;

/** @type {Map<string, string>} */
const realPackages = new Map();

/** Under --preserve-symlinks, a workspace's package is read through its link. @param {string} path */
function unlinked(path) {
  const [folder] = /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+(?=\/)/.exec(path) ?? [];
  if (!folder) return path;
  if (!realPackages.has(folder)) realPackages.set(folder, realpathSync(folder));
  return realPackages.get(folder) + path.slice(folder.length);
}

/** @param {unknown} file as it was given to fs */
function note(file) {
  const given = file instanceof URL ? fileURLToPath(file) : file;
  if (typeof given !== "string" || !isModule.test(given) || isManifest.test(given)) return;
  const path = unlinked(given);
  if (path.includes("/node_modules/") || seen.has(path) || state.stopped) return;
  if (!existsSync(path) || isSurveying()) return;
  seen.add(path);
  appendFileSync(list ?? "", `${resolve(path)}\0`);
}

/** @param {unknown} file as it was given to fs */
function noteWritten(file) {
  const path = file instanceof URL ? fileURLToPath(file) : file;
  if (typeof path === "string" && isModule.test(path)) appendFileSync(list ?? "", `+${resolve(path)}\0`);
}

/** @type {(owner: any, method: string, observe: (args: unknown[]) => void) => void} */
function follow(owner, method, observe) {
  owner[method] = new Proxy(owner[method], {
    apply(call, self, args) {
      try {
        observe(args);
      } catch {
        // The call itself reports a bad path, and confrun sees a full disk by itself.
      }
      return Reflect.apply(call, self, args);
    },
  });
}

/** @type {(method: string, observe: (args: unknown[]) => void) => void} */
function followEachForm(method, observe) {
  follow(fs, `${method}Sync`, observe);
  follow(fs, method, observe);
  follow(fs.promises, method, observe);
}

if (list) {
  followEachForm("readFile", ([file]) => note(file));
  followEachForm("writeFile", ([file]) => noteWritten(file));
  followEachForm("copyFile", ([, to]) => noteWritten(to));
  followEachForm("rename", ([, to]) => noteWritten(to));
  syncBuiltinESMExports();
}

module.exports = state;
