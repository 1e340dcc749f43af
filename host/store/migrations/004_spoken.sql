-- What was heard in a recording, so that a retry or a restart routes the very words that were shown.
CREATE TABLE spoken (
  file_id TEXT PRIMARY KEY,
  text    TEXT NOT NULL,
  heard   INTEGER NOT NULL
)
