// node --test notes.node.mjs

import assert from "node:assert/strict";
import { test } from "node:test";
import { freshDatabase, withDatabase } from "mayfly-postgres";
import pg from "pg";

for (const attempt of [1, 2, 3]) {
  test(`test ${attempt} starts from the fixtures`, () =>
    withDatabase(async ({ url }) => {
      const client = new pg.Client(url);
      await client.connect();
      const { rows } = await client.query("INSERT INTO notes (body) VALUES ('mine') RETURNING id");
      await client.end();
      assert.equal(rows[0].id, 2);
    }));
}

test("a database lasts until the end of its block", async () => {
  let url;
  {
    await using database = await freshDatabase();
    const client = new pg.Client((url = database.url));
    await client.connect();
    await client.end();
  }
  await assert.rejects(new pg.Client(url).connect(), /does not exist/);
});
