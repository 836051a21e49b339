import { fileURLToPath } from "node:url";

/** @param {string} name @param {string | string[] | undefined} others */
const ahead = (name, others) => [fileURLToPath(new URL(name, import.meta.url)), others ?? []].flat();

export default function mayfly() {
  return {
    name: "mayfly-postgres",
    /** It changes the configuration in place, as a returned one would put these files last. @param {any} config */
    config(config) {
      const test = (config.test ??= {});
      test.globalSetup = ahead("./global-setup.mjs", test.globalSetup);
      test.setupFiles = ahead("./setup.mjs", test.setupFiles);
      test.sequence = { ...test.sequence, setupFiles: "list" };
    },
  };
}
