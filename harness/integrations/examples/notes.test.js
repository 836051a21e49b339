// mayfly run -- npx jest
// mayfly run -- npx vitest run --globals

const { freshDatabase } = require("mayfly-postgres");
const pg = require("pg");

let database, client;

beforeEach(async () => {
  database = await freshDatabase();
  client = new pg.Client(database.url);
  await client.connect();
});

afterEach(async () => {
  await client.end();
  await database.release();
});

test.each([1, 2, 3])("test %i starts from the fixtures", async () => {
  const { rows } = await client.query("INSERT INTO notes (body) VALUES ('mine') RETURNING id");
  expect(rows[0].id).toBe(2);
});
