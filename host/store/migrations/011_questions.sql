-- Everything that is put to a person and not yet dealt with.
CREATE TABLE questions (
    key    TEXT PRIMARY KEY,
    record BLOB NOT NULL
) WITHOUT ROWID;

INSERT INTO questions
SELECT 'session ' || id, json_object(
    'Key', 'session ' || id, 'Event', record ->> 'event', 'Sent', record ->> 'sent',
    'Answers', iif(record -> 'outcome' IS NULL, NULL, json_array(record -> 'outcome')),
    'Closed', iif(record -> 'outcome' IS NULL, '', 'answered'))
FROM (SELECT id, CAST(record AS TEXT) AS record FROM session_waits) WHERE record -> 'question' IS NOT NULL;

-- Where a message's handler had got to when the message began to wait for its run.
ALTER TABLE inbox ADD COLUMN later BLOB;

-- What was taken at the keyboard is kept like any session's messages, under the empty name.
INSERT INTO session_messages
SELECT event, '', chat, thread, json_object(
    'id', event, 'message_id', message_id, 'owner', json(iif(owner, 'true', 'false')), 'route', route,
    'Place', json_object('chat', chat, 'thread', thread), 'Messages', json(CAST(contents AS TEXT)),
    'At', strftime('%Y-%m-%dT%H:%M:%SZ', taken / 1000, 'unixepoch'), 'State', state)
FROM taken;

-- A crash just after a take-over left its messages open.
UPDATE inbox SET done = taken.taken, head = nullif(taken.event, inbox.id), route = taken.route
FROM taken CROSS JOIN json_each(CAST(taken.contents AS TEXT)) AS part
WHERE taken.state = 'open' AND inbox.id = part.value ->> 'id' AND inbox.done IS NULL;
DROP TABLE taken;

-- These named a Lua module and its function. They now name a project use.
UPDATE outbox SET body = CAST(replace(replace(replace(replace(CAST(body AS TEXT),
    '"act":"bind_here"', '"act":"bind"'), '"act":"start"', '"act":"build"'),
    '"act":"release"', '"act":"handoff"'), '"act":"offer"', '"act":"continue"') AS BLOB)
WHERE CAST(body AS TEXT) LIKE '%"action":"project_choice"%';
UPDATE kv SET value = CAST(json_remove(json_set(CAST(value AS TEXT), '$.act', CASE CAST(value AS TEXT) ->> 'act'
    WHEN 'bind_here' THEN 'bind' WHEN 'start' THEN 'build' WHEN 'release' THEN 'handoff' WHEN 'offer' THEN 'continue'
    ELSE CAST(value AS TEXT) ->> 'act' END), '$.module') AS BLOB)
WHERE space = 'script' AND key GLOB 'project_choice:*';
DELETE FROM kv WHERE space = 'script' AND (key GLOB 'lead:*:*:*' OR key GLOB 'build_request:*:*');
