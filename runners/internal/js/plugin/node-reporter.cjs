// A reporter for the main process of `node --test`. It notes what no file's own process sees.
"use strict";

const journal = require("./journal.cjs");

// The global teardown runs after the report, so node:test drops its error.
process.on("unhandledRejection", (error) => journal.guarded(journal.strayed)(journal.reasons.teardown, [error]));

/** @param {any} event */
function observe({ type, data }) {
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
