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
    reset: (state) => database.reset(state),
    save: (state) => database.save(state),
    release: () => database.release(),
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

/**
 * It declares no parameter, or Jest would take it for a hook that calls `done`.
 * @param {unknown[]} given
 */
async function reset(...given) {
  await start();
  await resetFileDatabase(typeof given[0] === "string" ? given[0] : undefined);
}

/** @type {typeof import("./index").save} */
async function save(state) {
  await start();
  await open().save(state);
}

module.exports = { start, freshDatabase, withDatabase, reset, save };
