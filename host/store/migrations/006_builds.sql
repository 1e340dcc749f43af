-- While a build is open, its process keeps the rest in the folder builds/ID.
CREATE TABLE builds (
    id       INTEGER PRIMARY KEY,
    key      TEXT NOT NULL UNIQUE, -- finds it again when its request is handled twice
    branch   TEXT NOT NULL,
    data     BLOB NOT NULL,
    finished INTEGER
);
CREATE INDEX builds_branch ON builds (branch);
CREATE INDEX builds_open ON builds (id) WHERE finished IS NULL;
