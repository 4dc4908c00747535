-- Derived from 'purge' records: all that must never be stored again.
CREATE TABLE purged (
    target TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

-- Steps that could not take the position that they were written at, because one session was continued on two devices.
CREATE TABLE displaced_steps (
    number   INTEGER PRIMARY KEY,
    id       TEXT NOT NULL,
    position INTEGER NOT NULL
) STRICT;

-- The rest is this device's own and is never replicated.

-- One row while the device has joined a hub.
CREATE TABLE hub_link (
    one      INTEGER PRIMARY KEY CHECK (one = 1),
    queueing INTEGER NOT NULL, -- off within a transaction that takes in the hub's changes
    state    TEXT NOT NULL
) STRICT;

-- The records, sessions (as `agent/id`) and recalls that the hub does not have yet.
CREATE TABLE outbox (
    number INTEGER PRIMARY KEY,
    type   TEXT NOT NULL,
    id     TEXT NOT NULL UNIQUE,
    held   INTEGER NOT NULL DEFAULT 0, -- its project is kept off the hub
    edits  INTEGER NOT NULL DEFAULT 0, -- shows a change made while it was on its way
    since  INTEGER NOT NULL DEFAULT 0, -- a session's steps with this clock or a later one are waiting,
    done   INTEGER NOT NULL DEFAULT 0  -- except those up to this position
) STRICT;
CREATE INDEX outbox_ready ON outbox (type, number) WHERE NOT held;

-- Projects kept off the hub and, on a relay, the sessions that were found to be theirs.
CREATE TABLE kept_off (
    id TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

CREATE TRIGGER queue_record AFTER INSERT ON records WHEN (SELECT queueing FROM hub_link) BEGIN
    INSERT INTO outbox (type, id) VALUES ('record', new.id) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER queue_session AFTER INSERT ON sessions WHEN (SELECT queueing FROM hub_link) BEGIN
    INSERT INTO outbox (type, id) VALUES ('session', new.agent || '/' || new.id) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER queue_steps AFTER UPDATE OF clock ON sessions WHEN (SELECT queueing FROM hub_link) BEGIN
    INSERT INTO outbox (type, id, since) VALUES ('session', new.agent || '/' || new.id, min(old.clock + 1, new.clock))
    ON CONFLICT DO UPDATE SET edits = edits + 1, done = 0, held = 0;
END;

CREATE TRIGGER queue_recall AFTER INSERT ON recalls WHEN (SELECT queueing FROM hub_link) BEGIN
    INSERT INTO outbox (type, id) VALUES ('recall', new.id) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER queue_claim AFTER UPDATE OF clock ON recalls WHEN (SELECT queueing FROM hub_link) BEGIN
    INSERT INTO outbox (type, id) VALUES ('recall', new.id) ON CONFLICT DO UPDATE SET edits = edits + 1;
END;
