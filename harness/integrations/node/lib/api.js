"use strict";

// Databases through MAYFLY_API.

const http = require("node:http");

/**
 * @param {http.Agent | undefined} agent
 * @param {string} method
 * @param {string[]} parts of the path
 * @param {Record<string, string | undefined>} values of the query
 * @returns {Promise<any>}
 */
function request(agent, method, parts, values) {
  const { protocol, hostname, port, pathname } = new URL(process.env.MAYFLY_API ?? "");
  const place = protocol === "http+unix:" ? { socketPath: decodeURIComponent(hostname) } : { hostname, port };
  const query = Object.entries(values).flatMap(([name, value]) => value ? [`${name}=${encodeURIComponent(value)}`] : []);
  const path = `${pathname}/${["databases", ...parts].map(encodeURIComponent).join("/")}?${query.join("&")}`;
  return new Promise((resolve, reject) => {
    const sent = http.request({ ...place, agent: agent ?? false, method, path }, (response) => {
      let body = "";
      response.setEncoding("utf8");
      response.on("data", (part) => (body += part));
      response.on("error", reject);
      response.on("end", () => {
        const answer = JSON.parse(body || "{}");
        if (answer.error) reject(new Error(`mayfly: ${answer.error}`));
        else resolve(answer);
      });
    });
    const advice = "If MAYFLY_API is left from a server that has stopped, unset it.";
    sent.on("error", (cause) => reject(new Error(`mayfly does not answer (${cause.message}). ${advice}`, { cause }))).end();
  });
}

/** @param {import("../index").Origin} origin @returns {Promise<import("./database").Held>} */
async function lease({ database, from }) {
  // The lease lasts as long as this agent's one connection, which does not keep Node running.
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  try {
    return { agent, address: await request(agent, "POST", [], { database, from, until: "close" }) };
  } catch (error) {
    agent.destroy();
    throw error;
  }
}

/** @param {import("./database").Held} [held] @returns {import("./database").Opened} */
function open(held) {
  const name = held?.address.name ?? process.env.PGDATABASE ?? "";
  const agent = held?.agent;
  /** @type {Promise<void> | undefined} */
  let released;
  return {
    async reset(to, keep) {
      return (await request(agent, "POST", [name, "reset"], { to, keep })).message;
    },
    save: (as) => request(agent, "POST", [name, "save"], { as }).then(() => {}),
    release: () => (released ??= request(agent, "DELETE", [name], {}).finally(() => agent?.destroy()).then(() => {})),
  };
}

module.exports = { lease, open };
