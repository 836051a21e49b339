"use strict";

// Finds or starts the project's server.

const { spawn } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const readline = require("node:readline");
const { shared } = require("./shared");

/** @typedef {Record<string, string | null>} Variables A null unsets the variable. */
/** @typedef {{variables: Variables, leave?: () => void}} Found */

/** The environment as it was before a server's variables were put in. @type {NodeJS.ProcessEnv | undefined} */
let inherited;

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

/** @param {string} cwd @param {string[]} options @returns {Promise<Found>} */
function attach(cwd, options) {
  const words = ["start", "--attach", "--gateway", "--format", "json", ...options];
  // It has a session of its own, so that Ctrl-C leaves the server up for the tests' clean-up.
  const child = spawn(program(), words, { cwd, env: inherited, detached: true, stdio: ["pipe", "pipe", "inherit"] });
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on("close", () => reject(new Error("mayfly did not start; its reason is above")));
    readline.createInterface(child.stdout).once("line", (line) => {
      // The server ends with this process, and does not keep it running.
      child.stdout.destroy();
      /** @type {import("node:net").Socket} */ (child.stdin).unref();
      child.unref();
      resolve({ variables: JSON.parse(line), leave: () => child.stdin.destroy() });
    });
  });
}

/** @param {NodeJS.ProcessEnv} environment */
const namesServer = (environment) => Boolean(environment.MAYFLY_API || environment.MAYFLY_GATEWAY || environment.MAYFLY_SEEDING);

/** @param {string} cwd @param {string[]} options @returns {Promise<Found>} */
async function find(cwd, options) {
  inherited ??= { ...process.env };
  if (namesServer(inherited)) return { variables: {} };
  // Without a mayfly.yaml or without the program, DATABASE_URL may lead to a gateway elsewhere.
  const url = inherited.DATABASE_URL;
  if (url && !hasConfig(cwd)) return require("./gateway").join(url);
  try {
    return await attach(cwd, options);
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== "ENOENT") throw error;
    if (url) return require("./gateway").join(url);
    throw new Error("mayfly is not installed; install it, or set DATABASE_URL to the gateway of one in a container", { cause: error });
  }
}

async function start() {
  if (!namesServer(process.env)) setVariables((await (shared.started ??= find(process.cwd(), []))).variables);
}

/**
 * Returns what a framework calls before each of its runs. Its projects share a server, and so do the runs of
 * a watch mode until the fixtures change.
 * @returns {(cwd: string) => Promise<Variables>}
 */
function startForEachRun() {
  /** @type {Found | undefined} */
  let last;
  return async (cwd) => {
    const found = await find(cwd, ["--shared"]);
    last?.leave?.();
    last = found;
    setVariables(found.variables);
    return found.variables;
  };
}

module.exports = { namesServer, setVariables, start, startForEachRun };
