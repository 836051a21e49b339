"use strict";

// The database of the test file that a worker is running. A worker keeps one, and resets it between
// files: dropping it would crash any pool that the last file left open.

const { lease, open } = require("./database");
const { setVariables } = require("./server");
const { shared } = require("./shared");

/** @param {string | undefined} state @param {string | undefined} failure */
async function reset(state, failure) {
  const kept = await open(shared.held).reset(state, failure);
  if (kept) process.stderr.write(`mayfly: ${failure}: ${kept}\n`);
}

/** @param {string} [state] */
const resetFileDatabase = (state) => reset(state, shared.takeFailure?.());

async function beginFile() {
  const server = process.env.MAYFLY_API ?? process.env.MAYFLY_GATEWAY;
  if (shared.held && shared.heldFrom === server) {
    await reset(undefined, undefined);
  } else {
    shared.held = await lease({});
    shared.heldFrom = server;
  }
  setVariables(shared.held.address.variables);
}

/** Sets the database aside if a test has failed in it. */
async function endFile() {
  const failure = shared.takeFailure?.();
  if (failure && shared.held) await reset(undefined, failure);
}

module.exports = { beginFile, endFile, resetFileDatabase };
