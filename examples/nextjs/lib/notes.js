export async function overview(db) {
  const { rows } = await db.query(
    "SELECT current_database() AS database, array(SELECT body FROM notes ORDER BY id) AS notes",
  );
  return rows[0];
}
