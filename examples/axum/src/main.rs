use std::{env, error::Error};

use axum::{Json, Router, extract::State, http::StatusCode, routing::get};
use serde_json::{Value, json};
use sqlx::{PgExecutor, PgPool};
use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    dotenvy::dotenv().ok();
    let pool = PgPool::connect(&env::var("DATABASE_URL")?).await?;
    let port: u16 = env::var("PORT").map_or(Ok(3000), |port| port.parse())?;

    let listener = TcpListener::bind(("127.0.0.1", port)).await?;
    println!("Listening on http://{}", listener.local_addr()?);
    let app = Router::new().route("/", get(index)).with_state(pool);
    Ok(axum::serve(listener, app).await?)
}

async fn index(State(pool): State<PgPool>) -> Result<Json<Value>, (StatusCode, String)> {
    overview(&pool).await.map(Json).map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))
}

async fn overview(db: impl PgExecutor<'_>) -> sqlx::Result<Value> {
    let (database, notes): (String, Vec<String>) =
        sqlx::query_as("SELECT current_database(), array(SELECT body FROM notes ORDER BY id)")
            .fetch_one(db)
            .await?;
    Ok(json!({ "database": database, "notes": notes }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn lists_the_newest_note_last() -> Result<(), Box<dyn Error>> {
        let pool = PgPool::connect(&dotenvy::var("DATABASE_URL")?).await?;
        // Never committed, so the test leaves no rows behind.
        let mut tx = pool.begin().await?;
        sqlx::query("INSERT INTO notes (body) VALUES ('first'), ('second')").execute(&mut *tx).await?;

        let overview = overview(&mut *tx).await?;

        let notes = overview["notes"].as_array().ok_or("no list of notes")?;
        assert!(notes.ends_with(&[json!("first"), json!("second")]));
        Ok(())
    }
}
