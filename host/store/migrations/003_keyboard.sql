-- Messages that `bridge poll` handed to someone at the keyboard, in place of their runs.
CREATE TABLE taken (
    event      INTEGER PRIMARY KEY,        -- the inbox row
    chat       INTEGER NOT NULL,
    thread     INTEGER NOT NULL,
    message_id INTEGER NOT NULL,
    owner      INTEGER NOT NULL,
    route      TEXT NOT NULL,
    contents   BLOB NOT NULL,              -- what was printed
    taken      INTEGER NOT NULL,
    state      TEXT NOT NULL               -- open, overdue (its sender was told) or answered
);
