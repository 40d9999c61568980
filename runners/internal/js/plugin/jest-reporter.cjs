// Jest's reporter, in its main process. It notes what no file's runner sees: the whole run, and a file that never ran.
"use strict";

const journal = require("./journal.cjs");

module.exports = class {
  /** @param {any} config Jest's global one */
  constructor(config) {
    this.config = config;
  }

  /** @param {any} results */
  onRunStart(results) {
    if (results.numTotalTestSuites > 0) journal.note("began");
  }

  /** @type {(test: any, result: any) => void} */
  onTestFileResult(test, { failureMessage, testExecError: error, testResults }) {
    if (failureMessage) journal.print(`FAIL ${test.path}\n${failureMessage}\n`);
    if (!error || testResults.length > 0) return;
    if (/^(?:A jest worker process|Jest worker (?:encountered|ran out))/.test(error.message))
      journal.note("crashed", { text: error.message });
    else journal.unloadable(test.path, String(error.message).replace(/^[^]*\nDetails:\s+/, ""));
  }

  /** @type {(contexts: unknown, results: any) => void} */
  onRunComplete(_, results) {
    journal.print(`Tests: ${results.numFailedTests} failed, ${results.numPassedTests} passed\n`);
    journal.note("ended");
    // No reporter hears of the global teardown, but confrun gives failing tests an exit code of their own.
    process.once("exit", (code) => {
      if (code && code !== this.config.testFailureExitCode)
        journal.strayed(journal.reasons.teardown, [
          `Jest exited ${code} after its tests; the log ends with the reason`,
        ]);
    });
  }
};
