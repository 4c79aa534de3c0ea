import { sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { notes } from "./schema.js";

export function connect(url) {
  const db = drizzle(url);
  // Without a listener, losing an idle connection would end the process.
  db.$client.on("error", (error) => console.error(error.message));
  return db;
}

export async function overview(db) {
  const { rows } = await db.execute(sql`SELECT current_database() AS name`);
  const all = await db.select().from(notes).orderBy(notes.id);
  return { database: rows[0].name, notes: all.map((note) => note.body) };
}
