package main

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestNotesAreListed(t *testing.T) {
	db, err := open()
	if err != nil {
		t.Fatal(err)
	}
	answer := httptest.NewRecorder()
	notes(db)(answer, httptest.NewRequest(http.MethodGet, "/", nil))
	if answer.Code != http.StatusOK {
		t.Fatal(answer.Body)
	}
}
