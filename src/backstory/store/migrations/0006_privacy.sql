-- These are this device's own and are never replicated.

-- What was passed over in each source because of an excluded directory: a session as `agent/id` or,
-- for the notes of a memory file, the directory again.
CREATE TABLE left_out (
    session   TEXT NOT NULL,
    path      TEXT NOT NULL,
    directory TEXT NOT NULL,
    PRIMARY KEY (session, path)
) STRICT, WITHOUT ROWID;

-- The checksum and length of each purged entry's text, so that no memory file brings it back.
CREATE TABLE purged_texts (
    digest INTEGER NOT NULL,
    chars  INTEGER NOT NULL,
    PRIMARY KEY (digest, chars)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER note_purged_text AFTER DELETE ON entries WHEN old.id IN (SELECT target FROM purged) BEGIN
    INSERT OR IGNORE INTO purged_texts VALUES (old.digest, length(old.text));
END;
