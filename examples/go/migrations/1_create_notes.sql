-- +migrate Up
CREATE TABLE notes (
    id serial PRIMARY KEY,
    body text NOT NULL
);
