-- Times are Unix milliseconds.

-- Everything that scripts must handle: raw updates, and events that the daemon posts.
CREATE TABLE inbox (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    key        TEXT UNIQUE,                -- makes a redelivery harmless
    seq        INTEGER NOT NULL,           -- place in line; a retry moves to the back
    name       TEXT NOT NULL,              -- "message", "press" or an event's name
    bot        INTEGER NOT NULL,
    chat       INTEGER NOT NULL,
    thread     INTEGER NOT NULL,
    message_id INTEGER NOT NULL,
    raw        BLOB NOT NULL,
    received   INTEGER NOT NULL,
    round      INTEGER NOT NULL DEFAULT 0, -- how often it was deliberately started again
    attempts   INTEGER NOT NULL DEFAULT 0, -- how often it was started again after a crash
    forced     TEXT NOT NULL DEFAULT '',   -- the route that a retry asked for
    head       INTEGER,                    -- the first message of its group
    route      TEXT NOT NULL DEFAULT '',
    why        TEXT NOT NULL DEFAULT '',
    error      TEXT NOT NULL DEFAULT '',
    done       INTEGER
);
CREATE INDEX inbox_open ON inbox (seq) WHERE done IS NULL;
CREATE INDEX inbox_message ON inbox (chat, message_id);
CREATE INDEX inbox_head ON inbox (head) WHERE head IS NOT NULL;

-- One row per call to Telegram. Ids grow with the clock, so an old button never names a new row.
CREATE TABLE outbox (
    id         INTEGER PRIMARY KEY,
    event      INTEGER NOT NULL,           -- the inbox row that caused it
    key        TEXT NOT NULL,              -- finds it again when that row is handled twice
    kind       TEXT NOT NULL,              -- text, file, edit, delete or react
    bot        INTEGER NOT NULL,
    chat       INTEGER NOT NULL,
    thread     INTEGER NOT NULL,
    handle     INTEGER NOT NULL,           -- the row that stands for the whole message
    body       BLOB NOT NULL,
    state      TEXT NOT NULL,              -- waiting, held, parked, sent or failed
    doubts     INTEGER NOT NULL DEFAULT 0, -- attempts that may have arrived
    pressed    INTEGER,                    -- the press that used up its buttons
    message_id INTEGER NOT NULL DEFAULT 0,
    error      TEXT NOT NULL DEFAULT '',
    created    INTEGER NOT NULL,
    finished   INTEGER
);
CREATE INDEX outbox_open ON outbox (id) WHERE finished IS NULL;
CREATE INDEX outbox_event ON outbox (event);
CREATE INDEX outbox_message ON outbox (chat, message_id) WHERE message_id > 0;
CREATE INDEX outbox_edits ON outbox (handle) WHERE kind = 'edit';

CREATE TABLE runs (
    id           INTEGER PRIMARY KEY,
    event        INTEGER NOT NULL,
    key          TEXT NOT NULL,
    route        TEXT NOT NULL,
    profile      TEXT NOT NULL,
    lane         TEXT NOT NULL,
    session      TEXT NOT NULL DEFAULT '',
    model        TEXT NOT NULL DEFAULT '',
    queued       INTEGER NOT NULL,
    started      INTEGER NOT NULL,
    finished     INTEGER,
    used_tool    INTEGER NOT NULL DEFAULT 0,
    code         TEXT NOT NULL DEFAULT '', -- empty for success
    result       BLOB,
    input        INTEGER NOT NULL DEFAULT 0, -- tokens and cost of this turn alone
    output       INTEGER NOT NULL DEFAULT 0,
    cache_read   INTEGER NOT NULL DEFAULT 0,
    cache_write  INTEGER NOT NULL DEFAULT 0,
    cost_usd     REAL NOT NULL DEFAULT 0
);
CREATE INDEX runs_event ON runs (event);
CREATE INDEX runs_open ON runs (id) WHERE finished IS NULL;

-- The latest senders who were turned away, without their words.
CREATE TABLE strangers (
    chat INTEGER NOT NULL,
    user INTEGER NOT NULL,
    name TEXT NOT NULL,
    seen INTEGER NOT NULL,
    PRIMARY KEY (chat, user)
) WITHOUT ROWID;

-- JSON values. Scripts see the space "script" only.
CREATE TABLE kv (
    space TEXT NOT NULL,
    key   TEXT NOT NULL,
    value BLOB NOT NULL,
    PRIMARY KEY (space, key)
) WITHOUT ROWID;
