import { createRequire } from "node:module";
import { afterAll, beforeEach, inject } from "vitest";

const require = createRequire(import.meta.url);
const { setVariables } = require("../lib/server.js");
const { shared } = require("../lib/shared.js");
const { beginFile, endFile } = require("../lib/test-file.js");

setVariables(inject(/** @type {never} */ ("mayfly")));
await beginFile();

/** The tests that have run since the last reset. @type {{name: string, result?: {state: string}}[]} */
let tests = [];
beforeEach(({ task }) => void tests.push(task));
shared.takeFailure = () => {
  const failed = tests.filter((test) => test.result?.state === "fail");
  tests = tests.filter((test) => !failed.includes(test));
  return failed.pop()?.name;
};
afterAll(() => endFile());
