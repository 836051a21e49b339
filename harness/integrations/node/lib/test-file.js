"use strict";

// The database of the test file that a worker is running. A worker keeps one, and resets it between
// files: dropping it would crash any pool that the last file left open.

const { lease, open } = require("./database");
const { setVariables } = require("./server");

/**
 * @typedef {object} Worker
 * @property {string} [server] Where `held` is from.
 * @property {import("./database").Held} [held]
 * @property {() => string | undefined} [takeFailure] The test that has failed since the last call.
 */

/**
 * Jest gives each file new globals and new modules, but Node's own modules are shared.
 * @type {Worker}
 */
const worker = (/** @type {any} */ (require("node:http"))[Symbol.for("mayfly.worker")] ??= {});

/** @param {string} [state] */
async function resetFileDatabase(state) {
  await open(worker.held).reset(state, worker.takeFailure?.());
}

async function beginFile() {
  const server = process.env.MAYFLY_API ?? process.env.MAYFLY_GATEWAY;
  if (!worker.held || worker.server !== server) {
    Object.assign(worker, { server, held: await lease({}) });
  } else {
    await open(worker.held).reset();
  }
  setVariables(worker.held?.address.variables ?? {});
}

/** Sets the database aside if a test has failed in it. */
async function endFile() {
  const failure = worker.takeFailure?.();
  if (failure && worker.held) await open(worker.held).reset(undefined, failure);
}

module.exports = { worker, beginFile, endFile, resetFileDatabase };
