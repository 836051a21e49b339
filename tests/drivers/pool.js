const assert = require("node:assert/strict");
const { Pool } = require("pg");

const look = {
  name: "look",
  text: "SELECT count(*)::int, current_setting('app.tenant'), current_database() FROM notes",
  rowMode: "array",
};
const add = { name: "add", text: "INSERT INTO notes (body) VALUES ($1) RETURNING id" };

async function main() {
  const pool = new Pool({ max: 3, idleTimeoutMillis: 0 });
  const takeAll = () => Promise.all([pool.connect(), pool.connect(), pool.connect()]);
  for (const client of await takeAll()) {
    await client.query("SET app.tenant = 'kept'");
    client.release();
  }
  for (let round = 0; round < 90; round++) {
    for (const [index, client] of (await takeAll()).entries()) {
      assert.deepEqual((await client.query(look)).rows, [[index + 1, "kept", "test"]]);
      assert.deepEqual((await client.query(add, ["new"])).rows, [{ id: index + 2 }]);
      client.release();
    }
    if (round % 3 === 0) await pool.query("ALTER TABLE notes RENAME body TO changed");
    await pool.query({ name: round % 2 ? "reset" : "", text: "SELECT mayfly_reset()" });
  }
  await pool.end();
}

main();
