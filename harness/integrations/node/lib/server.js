"use strict";

// Finds or starts the project's server.

const { spawn } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const readline = require("node:readline");

/** @typedef {Record<string, string | null>} Variables A null unsets the variable. */

/** @type {Promise<Variables> | undefined} */
let starting;
/** @type {import("node:child_process").ChildProcess | undefined} */
let child;

function program() {
  try {
    return require.resolve(`mayfly-postgres-${process.platform}-${process.arch}/bin/mayfly`);
  } catch {
    return "mayfly";
  }
}

/** @param {string} folder @returns {boolean} */
function hasConfig(folder) {
  const has = (/** @type {string} */ name) => fs.existsSync(path.join(folder, name));
  if (has("mayfly.yaml") || has("mayfly.yml")) return true;
  return !has(".git") && folder !== path.dirname(folder) && hasConfig(path.dirname(folder));
}

/** @param {Variables} variables */
function setVariables(variables) {
  for (const [name, value] of Object.entries(variables)) {
    if (value === null) delete process.env[name];
    else process.env[name] = value;
  }
}

/** @param {string} cwd @returns {Promise<Variables>} */
function attach(cwd) {
  // It has a session of its own, so that Ctrl-C leaves the server up for the tests' clean-up.
  const words = ["start", "--attach", "--gateway", "--format", "json"];
  const started = spawn(program(), words, { cwd, detached: true, stdio: ["pipe", "pipe", "inherit"] });
  child = started;
  return new Promise((resolve, reject) => {
    started.on("error", reject);
    started.on("close", () => reject(new Error("mayfly did not start; its reason is above")));
    readline.createInterface(started.stdout).once("line", (line) => {
      // The server ends with this process, and does not keep it running.
      started.stdout.destroy();
      /** @type {import("node:net").Socket} */ (started.stdin).unref();
      started.unref();
      resolve(JSON.parse(line));
    });
  });
}

/** @param {string} cwd @returns {Promise<Variables>} */
async function find(cwd) {
  // Without a mayfly.yaml or without the program, DATABASE_URL may lead to a gateway elsewhere.
  const elsewhere = process.env.DATABASE_URL ? { MAYFLY_GATEWAY: process.env.DATABASE_URL } : undefined;
  if (elsewhere && !hasConfig(cwd)) return elsewhere;
  try {
    return await attach(cwd);
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== "ENOENT") throw error;
    if (elsewhere) return elsewhere;
    throw new Error("mayfly is not installed; install it, or set DATABASE_URL to the gateway of one in a container", { cause: error });
  }
}

async function start(cwd = process.cwd()) {
  if (process.env.MAYFLY_API || process.env.MAYFLY_GATEWAY) return;
  setVariables(await (starting ??= find(cwd)));
}

/**
 * For each run of a watch mode, as the fixtures may have changed: a server that this process started
 * is replaced.
 * @param {string} cwd
 * @returns {Promise<Variables>} what was set
 */
async function startAnew(cwd) {
  const old = child;
  if (old?.pid && old.exitCode === null && old.signalCode === null) {
    old.ref();
    await new Promise((resolve) => old.on("exit", resolve).stdin?.end());
  }
  if (starting) setVariables(await (starting = old?.pid ? attach(cwd) : starting));
  else await start(cwd);
  return (await starting) ?? {};
}

module.exports = { start, startAnew, setVariables };
