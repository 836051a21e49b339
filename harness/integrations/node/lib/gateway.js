"use strict";

// Databases of a mayfly elsewhere, of which only the gateway can be reached. DATABASE_URL may just as
// well be a developer's own database. That has neither the made-up names nor the functions used here,
// so it gets an error and no harm.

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

/** @param {string} url @param {(client: any) => string} statement */
async function run(url, statement) {
  const client = new (driver().Client)(url);
  try {
    await client.connect();
    await client.query(statement(client));
  } catch (cause) {
    throw new Error(`mayfly: through DATABASE_URL, which must lead to a mayfly's gateway: ${cause}`, { cause });
  } finally {
    await client.end();
  }
}

/** @param {import("../index").Origin} origin @returns {Promise<import("./database").Held>} */
async function lease({ database, from }) {
  const place = new URL(process.env.MAYFLY_GATEWAY ?? "");
  const name = `${database ?? decodeURIComponent(place.pathname.slice(1))}__${randomBytes(6).toString("hex")}`;
  place.pathname = `/${encodeURIComponent(name)}`;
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
  return {
    reset: (state) => run(url, (client) => `SELECT mayfly_reset(${state ? client.escapeLiteral(state) : ""})`),
    save: (state) => run(url, (client) => `SELECT mayfly_save(${client.escapeLiteral(state)})`),
    release: () => run(process.env.MAYFLY_GATEWAY ?? "", (client) => `DROP DATABASE IF EXISTS ${client.escapeIdentifier(held?.address.name)} WITH (FORCE)`),
  };
}

module.exports = { lease, open };
