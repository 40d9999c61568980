import assert from "node:assert";
import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { describe, it } from "vitest";

let tries = 0;
const forever = () => new Promise((resolve) => setTimeout(resolve, 600_000));

describe("a suite", { retry: 2 }, () => {
  describe("cases (v1.0)", () => {
    it("passes", () => assert.equal(process.env.CONTRACT_WORD, "given"));
    it("passes_not", () => assert.fail("a longer name was selected"));
    describe("rows", () => {
      for (const word of ["a.b", "c/d"]) it(word, () => assert.equal(word.length, 3));
    });
    it("fails", () => {
      throw new Error("no message arrived before the timeout");
    });
    it("fails_too", () => assert.fail("no message arrived before the timeout"));
    it.skip("skips", () => {});
    it("flakes", () => assert.ok(++tries > 1, "the first try fails"));
    it("hangs", () => {
      spawn("sleep", ["600"], { detached: true });
      writeFileSync(process.env.CONTRACT_MARK, "");
      return forever();
    });
    it("overruns", forever, 200);
    it("crashes", () => {
      console.error("about to abort");
      process.kill(process.pid, "SIGKILL");
    });
    it("quits", () => process.exit(0));
    it("floods", () => {
      for (;;) console.log("x".repeat(4096));
    });
  });
  describe("other", () => {
    describe("cases (v1.0)", () => {
      it("passes", () => assert.fail("a star crossed a segment"));
    });
  });
});
