import pg from "pg";

function connect() {
  const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
  // Without a listener, losing an idle connection would end the process.
  pool.on("error", (error) => console.error(error.message));
  return pool;
}

// Kept on globalThis so that hot reloads share one pool.
export const pool = (globalThis.shopPool ??= connect());
