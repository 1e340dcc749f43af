-- The user on whose behalf an event that is no message happens. With 0 it has nobody's rights.
ALTER TABLE inbox ADD COLUMN sender INTEGER NOT NULL DEFAULT 0;
ALTER TABLE timers ADD COLUMN sender INTEGER NOT NULL DEFAULT 0;

-- A private chat has its user's id, and a timer's key begins with the event that set it.
UPDATE inbox SET sender = chat WHERE name NOT IN ('message', 'press') AND chat > 0;
UPDATE timers SET sender = coalesce(
    (SELECT coalesce(raw ->> '$.message.from.id', raw ->> '$.edited_message.from.id', raw ->> '$.callback_query.from.id')
     FROM (SELECT CAST(raw AS TEXT) AS raw FROM inbox WHERE id = CAST(timers.key AS INTEGER) AND name IN ('message', 'press'))),
    max(chat, 0));

-- The notes, directives and timers that a message led to. Running an edit of it takes them back.
CREATE TABLE made (
    event INTEGER NOT NULL, -- the inbox row
    kind  TEXT NOT NULL,
    key   TEXT NOT NULL,
    path  TEXT NOT NULL,
    PRIMARY KEY (event, kind, key, path)
) WITHOUT ROWID;
