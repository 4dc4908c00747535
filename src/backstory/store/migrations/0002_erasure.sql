-- What recognises purged text when it comes again under another id. text/fingerprints.py says how little that is.
CREATE TABLE marks (
    session   TEXT NOT NULL,    -- `agent/id` of the session that held the text, or '' for an entry
    target    TEXT NOT NULL,    -- of the purge
    at        INTEGER NOT NULL, -- the step's time, or 0 for a title or an entry
    digest    INTEGER NOT NULL,
    words     INTEGER NOT NULL,
    holes     TEXT NOT NULL,
    purged_at INTEGER NOT NULL, -- 0 if this device made the mark itself, and so does not know what was spared
    PRIMARY KEY (session, target, at, digest)
) STRICT, WITHOUT ROWID;
CREATE INDEX marks_by_time ON marks (at);

-- The sessions that a marked one was forked from. They keep their own turns when a fork's copies are purged.
CREATE TABLE marked_origins (
    origin  TEXT NOT NULL,
    session TEXT NOT NULL,
    PRIMARY KEY (origin, session)
) STRICT, WITHOUT ROWID;
CREATE INDEX recalls_with_prompt ON recalls (session, agent) WHERE prompt_hash IS NOT NULL;
CREATE INDEX sessions_by_origin ON sessions (forked_from) WHERE forked_from IS NOT NULL;

-- Derived from 'purge' records: entries and steps that fit a mark, but were there at the purge and stayed.
CREATE TABLE spared (
    id TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

-- The sessions and entries that are yet to be looked through for copies of erased text.
-- '' stands for all entries, and '/' for all forks whose origin is not stored.
CREATE TABLE unchecked (
    name TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

-- The steps that went with a purged session, until a purge record names them. Another device may have them in a fork.
CREATE TABLE unnamed_steps (
    session TEXT NOT NULL,
    step    TEXT NOT NULL,
    PRIMARY KEY (session, step)
) STRICT, WITHOUT ROWID;

-- The purges and redactions that this device made while it could not write to its hub. They are never sent.
CREATE TABLE unsent_erasures (
    record TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

CREATE TRIGGER withhold_erasure AFTER INSERT ON records
WHEN new.kind IN ('purge', 'redaction') AND (SELECT queueing AND state ->> 'read_only' FROM hub_link) BEGIN
    INSERT OR IGNORE INTO unsent_erasures VALUES (new.id);
END;

INSERT INTO unsent_erasures SELECT id FROM outbox JOIN records USING (id)
WHERE kind IN ('purge', 'redaction') AND (SELECT state ->> 'read_only' FROM hub_link);

-- Format 1 kept whole checksums of erased texts, against which a short secret could be guessed.
DROP TRIGGER note_purged_text;
UPDATE OR REPLACE purged_texts SET digest = digest & 255;
DELETE FROM imports WHERE key GLOB '*/[0-9]*/[0-9]*' AND entry NOT IN (SELECT id FROM entries);
UPDATE OR REPLACE imports SET key = rtrim(rtrim(rtrim(key, '0123456789'), '/'), '0123456789') || entry
WHERE key GLOB '*/[0-9]*/[0-9]*';
REPLACE INTO meta SELECT 'traces', id FROM records WHERE kind IN ('purge', 'redaction') LIMIT 1;
