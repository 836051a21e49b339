const { addNote } = require("./app");

require("node:http")
  .createServer(async (request, response) => response.end(request.method === "POST" ? String(await addNote("posted")) : "up"))
  .listen(process.env.PORT, "127.0.0.1");
