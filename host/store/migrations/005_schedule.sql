-- Timers that have not fired yet.
CREATE TABLE timers (
    id      TEXT PRIMARY KEY,
    key     TEXT NOT NULL,    -- the same when the event that set it is handled twice
    handler TEXT NOT NULL,
    chat    INTEGER NOT NULL,
    thread  INTEGER NOT NULL,
    due     INTEGER NOT NULL,
    always  INTEGER NOT NULL, -- it fires during a pause too
    data    BLOB
);
CREATE INDEX timers_due ON timers (due);
CREATE INDEX timers_handler ON timers (handler, chat, due);
