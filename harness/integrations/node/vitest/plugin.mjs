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
      // Older versions leave a package's file to Node, which would run it for a worker's first test file alone.
      const deps = ((test.server ??= {}).deps ??= {});
      if (deps.inline !== true) deps.inline = [/mayfly-postgres\/vitest\/setup\.mjs/, ...(deps.inline ?? [])];
    },
  };
}
