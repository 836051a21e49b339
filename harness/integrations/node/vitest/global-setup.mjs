import { createRequire } from "node:module";

const { startAnew } = createRequire(import.meta.url)("../lib/server.js");

/** @param {any} project */
export default async function setup(project) {
  const start = async () => project.provide("mayfly", await startAnew(project.config.root));
  await start();
  project.onTestsRerun?.(start);
}
