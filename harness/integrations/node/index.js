"use strict";

const { open, lease } = require("./lib/database");
const { start } = require("./lib/server");
const { resetFileDatabase } = require("./lib/test-file");

/** @type {typeof import("./index").freshDatabase} */
async function freshDatabase(origin = {}) {
  await start();
  const held = await lease(origin);
  const database = open(held);
  const { name, url, host, port, user, password } = held.address;
  return {
    ...{ name, url, host, port, user, password },
    reset: async (state) => void (await database.reset(state)),
    save: (state) => database.save(state),
    release: () => database.release(),
    [Symbol.asyncDispose]: () => database.release(),
  };
}

/** @type {typeof import("./index").withDatabase} */
async function withDatabase(body, origin) {
  const database = await freshDatabase(origin);
  try {
    return await body(database);
  } finally {
    await database.release();
  }
}

/** It declares no parameter. Jest would take one for a hook's `done`, and Vitest for a list of its fixtures. */
async function reset() {
  await start();
  await resetFileDatabase(typeof arguments[0] === "string" ? arguments[0] : undefined);
}

/** @type {typeof import("./index").save} */
async function save(state) {
  await start();
  await open().save(state);
}

module.exports = { start, freshDatabase, withDatabase, reset, save };
