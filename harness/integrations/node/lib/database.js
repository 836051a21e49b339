"use strict";

// The two ways to a server's databases, behind one interface.

/**
 * @typedef {object} Held A database that this process has to itself. It is plain data, so it can
 *   outlive the modules of one Jest test file.
 * @property {{name: string, url: string, host: string, port: number, user: string, password: string,
 *   variables: Record<string, string>}} address
 * @property {import("node:http").Agent} [agent]
 *
 * @typedef {object} Opened
 * @property {(state?: string, keepAs?: string) => Promise<string | undefined>} reset With `keepAs`, it
 *   sets the data aside and returns how to open that.
 * @property {(state: string) => Promise<void>} save
 * @property {() => Promise<void>} release
 */

const way = () => (process.env.MAYFLY_API ? require("./api") : require("./gateway"));

module.exports = {
  lease: (/** @type {import("../index").Origin} */ origin) => way().lease(origin),
  /** Without `held`, the database that the environment names. */
  open: (/** @type {Held | undefined} */ held = undefined) => way().open(held),
};
