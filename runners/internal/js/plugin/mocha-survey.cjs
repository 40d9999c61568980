// Ends Mocha before any test. It writes the files that Mocha would load, or else those of some files that hold tests.
"use strict";

const { readFileSync, writeFileSync } = require("node:fs");
const { resolve } = require("node:path");

const { CONFRUN_JS_TOOL: manifest = "", CONFRUN_SURVEY: answer = "", CONFRUN_SURVEY_LOADS: question } = process.env;
const exported = require(manifest.replace(/\/package\.json$/, ""));
const { prototype } = exported.default ?? exported;
const { loadFilesAsync } = prototype;

/** @type {(mocha: any, file: string, args: unknown[]) => Promise<boolean>} */
async function holdsTests(mocha, file, args) {
  const before = mocha.suite.total();
  mocha.files = [file];
  try {
    await loadFilesAsync.apply(mocha, args);
    return mocha.suite.total() > before;
  } catch {
    return true;
  }
}

prototype.loadFilesAsync = async function (/** @type {unknown[]} */ ...args) {
  /** @type {string[]} */
  const files = question ? JSON.parse(readFileSync(question, "utf8")) : this.files;
  let lines = "";
  for (const file of files) {
    if (!question || (await holdsTests(this, file, args))) lines += `${resolve(file)}\n`;
  }
  writeFileSync(answer, lines);
  process.exit(0);
};
