-- Agents and scripts that use notify, ask and listen. The key is the name in lower case.
CREATE TABLE sessions (
    key    TEXT PRIMARY KEY,
    record BLOB NOT NULL
) WITHOUT ROWID;

-- Each ask and listen that has not ended, with the answer that it has yet to read.
CREATE TABLE session_waits (
    id     TEXT PRIMARY KEY,
    record BLOB NOT NULL
);

-- Messages that no listen has printed yet. The id is the inbox's, so they keep the order in which they were sent.
CREATE TABLE session_messages (
    id      INTEGER NOT NULL,
    session TEXT NOT NULL,
    chat    INTEGER NOT NULL,
    thread  INTEGER NOT NULL,
    text    TEXT NOT NULL,
    PRIMARY KEY (id, session)
);
CREATE INDEX session_messages_queue ON session_messages (session, id);
