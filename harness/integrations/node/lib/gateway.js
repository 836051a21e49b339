"use strict";

// Databases of a mayfly elsewhere, of which only the gateway can be reached. DATABASE_URL may just as
// well be a developer's own database. That has neither the made-up names nor the functions used here,
// so it gets an error and no harm.

const { spawnSync } = require("node:child_process");
const { randomBytes } = require("node:crypto");
const { createRequire } = require("node:module");
const path = require("node:path");

/** The project's own node-postgres, which this package does not depend on. */
function driver() {
  try {
    return createRequire(path.resolve("package.json"))("pg");
  } catch (cause) {
    throw new Error("mayfly: a server that is reached by DATABASE_URL alone needs `npm install -D pg`", { cause });
  }
}

/** @param {string} database */
function urlOf(database) {
  const place = new URL(process.env.MAYFLY_GATEWAY ?? "");
  place.pathname = `/${encodeURIComponent(database)}`;
  return place;
}

/** @param {string} url @param {string} sql @param {(string | undefined)[]} values @returns {Promise<string[]>} */
async function select(url, sql, values) {
  const client = new (driver().Client)(url);
  try {
    await client.connect();
    return (await client.query({ text: sql, values, rowMode: "array" })).rows.flat();
  } catch (cause) {
    throw new Error(`mayfly: through DATABASE_URL, which must lead to a mayfly's gateway: ${cause}`, { cause });
  } finally {
    await client.end();
  }
}

/** @param {string} name */
const drop = async (name) => void (await select(urlOf("postgres").href, "SELECT mayfly_drop($1)", [name]));

/** Drops the databases that this run's processes have left. */
async function dropAll() {
  const sql = "SELECT datname FROM pg_database WHERE strpos(datname, $1) > 0";
  for (const name of await select(urlOf("postgres").href, sql, [`__${process.env.MAYFLY_RUN}`])) await drop(name);
}

/** @type {import("./server").Found | undefined} */
let joined;

/** Begins a run, whose databases are dropped when this process exits. @param {string} url */
function join(url) {
  if (joined) return joined;
  const variables = { MAYFLY_GATEWAY: url, MAYFLY_RUN: `js${randomBytes(5).toString("hex")}` };
  // Workers are killed without notice, and an earlier drop would crash the pools that tests have left open.
  const script = `require(${JSON.stringify(__filename)}).dropAll()`;
  process.on("exit", () => spawnSync(process.execPath, ["-e", script], { env: { ...process.env, ...variables }, timeout: 10_000 }));
  return (joined = { variables });
}

/** @param {import("../index").Origin} origin @returns {Promise<import("./database").Held>} */
async function lease({ database, from }) {
  const seeded = database ?? decodeURIComponent(new URL(process.env.MAYFLY_GATEWAY ?? "").pathname.slice(1));
  const name = `${seeded}__${process.env.MAYFLY_RUN}_${randomBytes(4).toString("hex")}`;
  const place = urlOf(name);
  const [host, user, password] = [place.hostname.replace(/[[\]]/g, ""), place.username, place.password].map(decodeURIComponent);
  const port = place.port || "5432";
  const variables = { DATABASE_URL: place.href, PGHOST: host, PGPORT: port, PGUSER: user, PGPASSWORD: password, PGDATABASE: name };
  const held = { address: { name, url: place.href, host, port: Number(port), user, password, variables } };
  await open(held).reset(from);
  return held;
}

/** @param {import("./database").Held} [held] @returns {import("./database").Opened} */
function open(held) {
  const url = held?.address.url ?? process.env.DATABASE_URL ?? "";
  /** @type {Promise<void> | undefined} */
  let released;
  return {
    async reset(state, keepAs) {
      if (!keepAs) return void (await select(url, "SELECT mayfly_reset($1)", [state]));
      const [name] = await select(url, "SELECT mayfly_keep($1, $2)", [keepAs, state]);
      return `its database is kept as ${name}; open it with \`psql "\${DATABASE_URL%/*}/${name}"\``;
    },
    save: async (state) => void (await select(url, "SELECT mayfly_save($1)", [state])),
    release: () => (released ??= drop(held?.address.name ?? "")),
  };
}

module.exports = { dropAll, join, lease, open };
