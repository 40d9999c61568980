// Vitest's reporter, in its main process. It gives each project confrun's runner, and notes what no worker sees.
"use strict";

const { writeFileSync } = require("node:fs");
const { join } = require("node:path");
const journal = require("./journal.cjs");
const reads = require("./reads.cjs");

/**
 * Writes a module that extends the runner that the project would have used.
 * @param {string} path
 * @param {string | undefined} own the project's own runner
 * @param {string} version Vitest's
 */
function writeRunner(path, own, version) {
  const usual = /^(?:3|4\.0)\./.test(version)
    ? '{ VitestTestRunner as Base } from "vitest/runners"'
    : '{ TestRunner as Base } from "vitest"';
  const source = `import ${own ? `Base from ${JSON.stringify(own)}` : usual};
import { createRequire } from "node:module";
export default createRequire(${JSON.stringify(__filename)})("./vitest-runner.cjs")(Base);
`;
  writeFileSync(path, source);
  return path;
}

/**
 * Notes the results of type tests, which the compiler gives without any worker.
 * @param {any} task a file, a block or a test
 * @param {string[]} titles
 */
function noteTypeTests(task, titles) {
  const [name, errors] = [journal.nameOf(titles), task.result?.errors ?? []];
  if (errors.length > 0 && (task.tasks || !journal.takes(name))) {
    journal.strayed(`the types of ${journal.packageOf(task)}`, errors);
  } else if (!task.tasks && journal.takes(name)) {
    journal.expect(task, name);
    if (errors.length > 0) journal.end(task, "failed", journal.failure(errors));
    else journal.end(task, task.result?.state === "pass" ? "passed" : "skipped");
  }
  for (const child of task.tasks ?? []) noteTypeTests(child, [...titles, child.name]);
}

/**
 * A unit's coverage is only a part, so it has no floor.
 * @param {any} provider
 */
function steerCoverage(provider) {
  const reporter = [["lcovonly", { projectRoot: journal.settings.dir }]];
  Object.assign(provider.resolveOptions(), { thresholds: undefined, reporter });
  provider.generateCoverage = new Proxy(provider.generateCoverage, {
    apply(generate, self, args) {
      reads.stopped = true; // it goes on to read the files that no test loaded
      return Reflect.apply(generate, self, args);
    },
  });
}

module.exports = class {
  /** @param {any} vitest */
  onInit(vitest) {
    this.projects = new Set([vitest.getRootProject(), ...vitest.projects]);
    Object.assign(vitest.config, { dangerouslyIgnoreUnhandledErrors: false, bail: 0 });
    if (vitest.coverageProvider) steerCoverage(vitest.coverageProvider);
    vitest.config.snapshotOptions.updateSnapshot = "none";
    for (const [index, { config }] of vitest.projects.entries()) {
      if (config.browser?.enabled)
        journal.note("unbuilt", {
          text: "confrun cannot run Vitest's browser mode; choose another project with --project in `args`",
        });
      config.runner = writeRunner(join(journal.settings.results, `runner-${index}.mjs`), config.runner, vitest.version);
      Object.assign(config, { allowOnly: true, bail: 0, disableConsoleIntercept: true });
      config.typecheck.enabled &&= journal.settings.rest && journal.settings.take.length === 0;
    }
  }

  /** @param {unknown[]} files */
  onTestRunStart(files) {
    if (files.length === 0) return;
    journal.note("began");
    this.projects?.forEach((project) => journal.followTeardown(project, "_teardownGlobalSetup"));
  }

  /** @type {(files: any[], errors: unknown[]) => void} */
  onTestRunEnd(files, errors) {
    for (const { task } of files) if (task.meta?.typecheck) journal.guarded(noteTypeTests)(task, []);
    if (errors.length > 0) journal.strayed(journal.reasons.stray, errors);
    journal.note("ended");
  }
};
