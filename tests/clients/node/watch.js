// node watch.js TEST_FILE COMMAND...
// Runs a watch mode whose test prints a new note's id. A row that is added to the fixtures must raise it.

const { spawn } = require("node:child_process");
const fs = require("node:fs");

const [testFile, command, ...words] = process.argv.slice(2);
const schema = fs.readFileSync("schema.sql");
const watcher = spawn(command, words, { stdio: ["pipe", "pipe", "inherit"], timeout: 120_000 });
let output = "";
let editing;

watcher.stdout.on("data", (part) => {
  output += part;
  if (output.includes("id=3.")) watcher.kill();
  if (output.includes("id=2.") && !editing) {
    fs.appendFileSync("schema.sql", "INSERT INTO notes (body) VALUES ('added');\n");
    // The watcher ignores edits until its run has ended.
    editing = setInterval(() => fs.appendFileSync(testFile, "\n"), 2000);
    fs.appendFileSync(testFile, "\n");
  }
});
watcher.on("exit", () => {
  fs.writeFileSync("schema.sql", schema);
  console.log(output);
  process.exit(output.includes("id=3.") ? 0 : 1);
});
