import { start } from "mayfly-postgres";

await start(); // The web server and the workers inherit its variables.
const url = `http://127.0.0.1:${(process.env.PORT ??= "3000")}`;

export default {
  testMatch: "*.e2e.js",
  workers: 1, // The tests share the server's one database.
  use: { baseURL: url },
  webServer: { command: "node server.js", url },
};
