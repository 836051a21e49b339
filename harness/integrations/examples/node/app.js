// An application with one URL and a pool, made when it is imported.
const { Pool } = require("pg");

const pool = new Pool({ connectionString: process.env.DATABASE_URL, allowExitOnIdle: true });

async function addNote(body) {
  const { rows } = await pool.query("INSERT INTO notes (body) VALUES ($1) RETURNING id", [body]);
  return rows[0].id;
}

module.exports = { addNote, pool };
