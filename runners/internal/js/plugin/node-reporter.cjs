// A reporter for the main process of `node --test`. It notes what no file's own process sees.
"use strict";

const { writeFileSync } = require("node:fs");
const { join } = require("node:path");
const journal = require("./journal.cjs");

// The global teardown runs after the report, so node:test drops its error.
process.on("unhandledRejection", (error) => journal.guarded(journal.strayed)(journal.reasons.teardown, [error]));

/**
 * Gives a file's record for LCOV. Node's own reporter numbers branches and nameless functions by what the run reached,
 * so those of two units could not be matched. These go by their line.
 * @param {any} file
 */
function recordOf({ path, functions, branches, lines }) {
  const entries = [`SF:${path}`];
  for (const { line, name, count } of functions) {
    const title = (name || `anonymous_${line}`).replace(/\s/g, " ");
    entries.push(`FN:${line},${title}`, `FNDA:${count},${title}`);
  }
  const onLine = new Map();
  for (const { line, count } of branches) {
    onLine.set(line, (onLine.get(line) ?? -1) + 1);
    entries.push(`BRDA:${line},${onLine.get(line)},0,${count}`);
  }
  for (const { line, count } of lines) entries.push(`DA:${line},${count}`);
  return `${entries.join("\n")}\nend_of_record\n`;
}

/** @param {any} event */
function observe({ type, data }) {
  if (type === "test:coverage" && journal.settings.coverage)
    writeFileSync(join(journal.settings.coverage, "lcov.info"), data.summary.files.map(recordOf).join(""));
  const error = type === "test:fail" && data.details.error;
  // Before Node.js 24, --test-timeout is a limit on each file.
  if (error?.failureType === "testTimeoutFailure" && data.nesting === 0) journal.overran(undefined, data.name, error);
  else if (error?.signal) journal.note("crashed", { text: `the process of ${data.name} was ended by ${error.signal}` });
}

/** @param {AsyncIterable<any>} events */
module.exports = async function* (events) {
  for await (const event of events) journal.guarded(observe)(event);
  yield "";
};
