// Jest's testResultsProcessor: the first thing that runs after the reporters, the coverage and the global teardown.
"use strict";

const journal = require("./journal.cjs");

/** @param {unknown} results */
module.exports = (results) => {
  journal.finished("--forceExit");
  return results;
};
