"use strict";

// What belongs to the whole process. Jest gives each test file new globals and new modules, but Node's own
// modules are shared, so it is stored on one of those.

/**
 * @typedef {object} Shared
 * @property {Promise<import("./server").Found>} [started] The server that `start()` has found.
 * @property {import("./database").Held} [held] The database of the test file that is running.
 * @property {string} [heldFrom] The server that `held` is from.
 * @property {() => string | undefined} [takeFailure] The test that has failed since the last call.
 */

/** @type {Shared} */
const shared = (/** @type {any} */ (require("node:http"))[Symbol.for("mayfly.shared")] ??= {});

module.exports = { shared };
