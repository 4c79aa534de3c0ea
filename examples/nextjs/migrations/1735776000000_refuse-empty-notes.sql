-- Up Migration
ALTER TABLE notes ADD CONSTRAINT notes_body_present CHECK (body <> '');

-- Down Migration
ALTER TABLE notes DROP CONSTRAINT notes_body_present;
