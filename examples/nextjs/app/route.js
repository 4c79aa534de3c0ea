import { pool } from "../lib/db.js";
import { overview } from "../lib/notes.js";

export async function GET() {
  return Response.json(await overview(pool));
}
