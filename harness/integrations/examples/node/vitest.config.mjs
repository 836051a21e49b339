import mayfly from "mayfly-postgres/vitest";

export default { plugins: [mayfly()], test: { include: ["*.vitest.mjs"] } };
