import { createRequire } from "node:module";

const { startForEachRun } = createRequire(import.meta.url)("../lib/server.js");

/** @param {any} project */
export default async function setup(project) {
  const start = startForEachRun();
  const provide = async () => project.provide("mayfly", await start(project.config.root));
  await provide();
  project.onTestsRerun?.(provide);
}
