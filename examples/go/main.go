// Memo answers with the name of its database and the notes in it.
package main

import (
	"database/sql"
	"encoding/json"
	"log"
	"net/http"
	"os"

	"github.com/joho/godotenv"
	"github.com/lib/pq"
)

type page struct {
	Database string   `json:"database"`
	Notes    []string `json:"notes"`
}

func open() (*sql.DB, error) {
	if err := godotenv.Load(); err != nil {
		return nil, err
	}
	return sql.Open("postgres", os.Getenv("DB_SOURCE"))
}

func notes(db *sql.DB) http.HandlerFunc {
	return func(out http.ResponseWriter, _ *http.Request) {
		found := page{Notes: []string{}}
		row := db.QueryRow("SELECT current_database(), array(SELECT body FROM notes ORDER BY id)")
		if err := row.Scan(&found.Database, pq.Array(&found.Notes)); err != nil {
			http.Error(out, err.Error(), http.StatusInternalServerError)
		} else if err := json.NewEncoder(out).Encode(found); err != nil {
			log.Print(err)
		}
	}
}

func main() {
	db, err := open()
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(http.ListenAndServe(os.Getenv("HTTP_ADDRESS"), notes(db)))
}
