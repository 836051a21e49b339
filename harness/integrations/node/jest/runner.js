"use strict";

// Jest's usual runner, watched for failures. Unlike a test environment, projects seldom set their own.

const { shared } = require("../lib/shared");
const { endFile } = require("../lib/test-file");

/** Each of these packages depends on the next, which is all that a strict installer lets it find. */
const wayToRunner = ["jest", "@jest/core", "jest-config", "jest-circus/runner"];

const failureEvents = ["test_fn_failure", "hook_failure"];

/** @param {unknown} global @param {{rootDir: string}} project @param {any} environment @param {unknown[]} rest */
module.exports = async (global, project, environment, ...rest) => {
  const found = require(wayToRunner.reduce((from, name) => require.resolve(name, { paths: [from] }), project.rootDir));
  /** @type {string[]} */
  const failures = [];
  shared.takeFailure = () => failures.splice(0).pop();
  const handle = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = (/** @type {any} */ event, /** @type {unknown} */ state) => {
    if (failureEvents.includes(event.name)) failures.push(event.test?.name ?? "a hook");
    return handle?.(event, state);
  };
  const result = await (found.default ?? found)(global, project, environment, ...rest);
  await endFile();
  return result;
};
