"use strict";

const http = require("node:http");

/**
 * @param {http.Agent} agent
 * @param {string} api
 * @param {string} method
 * @param {string} path
 * @returns {Promise<string>} the body
 */
function request(agent, api, method, path) {
  const { protocol, hostname, port, pathname } = new URL(api);
  const place =
    protocol === "http+unix:" ? { socketPath: decodeURIComponent(hostname) } : { hostname, port };
  return new Promise((resolve, reject) => {
    const sent = http.request({ ...place, agent, method, path: pathname + path }, (response) => {
      let body = "";
      response.setEncoding("utf8");
      response.on("data", (part) => (body += part));
      response.on("end", () => resolve(body));
      response.on("error", reject);
    });
    sent.on("error", reject).end();
  });
}

/** @type {typeof import("./index").freshDatabase} */
async function freshDatabase() {
  const api = process.env.MAYFLY_API;
  if (!api) throw new Error("MAYFLY_API is not set; run this as `mayfly run -- npm test`");
  // The lease lasts as long as this agent's one connection, which does not keep Node running.
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  const database = JSON.parse(await request(agent, api, "POST", "/databases?until=close"));
  if (database.error) {
    agent.destroy();
    throw new Error(`mayfly: ${database.error}`);
  }
  const release = async () => {
    await request(agent, api, "DELETE", `/databases/${database.name}`).finally(() => agent.destroy());
  };
  return { ...database, release };
}

/** @type {typeof import("./index").withDatabase} */
async function withDatabase(body) {
  const database = await freshDatabase();
  try {
    return await body(database);
  } finally {
    await database.release();
  }
}

module.exports = { freshDatabase, withDatabase };
