import assert from "node:assert/strict";
import { test } from "node:test";
import { eq } from "drizzle-orm";
import { connect, overview } from "../src/index.js";
import { notes } from "../src/schema.js";

test("lists the newest note last", async (t) => {
  const db = connect(process.env.DATABASE_URL);
  t.after(() => db.$client.end());

  await db.transaction(async (tx) => {
    const [note] = await tx.insert(notes).values({ body: "Buy milk" }).returning();
    assert.equal((await overview(tx)).notes.at(-1), "Buy milk");
    await tx.delete(notes).where(eq(notes.id, note.id));
  });
});
