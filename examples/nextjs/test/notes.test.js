import assert from "node:assert/strict";
import { test } from "node:test";
import pg from "pg";
import { overview } from "../lib/notes.js";

// Never committed, so a test leaves no rows behind.
async function transaction(t) {
  const db = new pg.Client(process.env.DATABASE_URL);
  await db.connect();
  t.after(() => db.end());
  await db.query("BEGIN");
  return db;
}

test("lists the newest note last", async (t) => {
  const db = await transaction(t);
  await db.query("INSERT INTO notes (body) VALUES ('first'), ('second')");
  const { notes } = await overview(db);
  assert.deepEqual(notes.slice(-2), ["first", "second"]);
});

test("refuses an empty note", async (t) => {
  const db = await transaction(t);
  await assert.rejects(db.query("INSERT INTO notes (body) VALUES ('')"), /notes_body_present/);
});
