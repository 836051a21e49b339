# shellcheck shell=bash
# A small Python and a small Node project, each with a test that needs a database from mayfly.

# write_python_project FOLDER QUERY EXPECTED
write_python_project() {
  mkdir -p "$1"
  cat >"$1/test_notes.py" <<PYTHON
import psycopg2


def test_query(mayfly_url):
    with psycopg2.connect(mayfly_url).cursor() as cursor:
        cursor.execute("$2")
        assert cursor.fetchone() == ("$3",)
PYTHON
}

# write_node_project FOLDER QUERY EXPECTED
write_node_project() {
  mkdir -p "$1"
  echo '{"private": true, "type": "module"}' >"$1/package.json"
  cat >"$1/vitest.config.js" <<'JS'
import mayfly from "mayfly-postgres/vitest";

export default { plugins: [mayfly()] };
JS
  cat >"$1/notes.test.js" <<JS
import pg from "pg";
import { expect, test } from "vitest";

test("query", async () => {
  const client = new pg.Client(process.env.DATABASE_URL);
  await client.connect();
  const { rows } = await client.query({ text: "$2", rowMode: "array" });
  await client.end();
  expect(rows).toEqual([["$3"]]);
});
JS
}
