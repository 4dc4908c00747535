-- A folder that has left a project names the one that it went to.
ALTER TABLE checkouts ADD COLUMN went_to TEXT;

-- `birth` tells a clone that was moved from a copy. The table gets row ids, so that an upgrade can page through it.
ALTER TABLE places RENAME TO old_places;
CREATE TABLE places (
    path    TEXT PRIMARY KEY,
    stamp   TEXT NOT NULL,
    project TEXT NOT NULL,
    birth   TEXT
) STRICT;
INSERT INTO places (path, stamp, project) SELECT path, stamp, project FROM old_places;
DROP TABLE old_places;

-- The place in which each entry was saved, so that it can follow that place out of a project. This device's own.
CREATE TABLE entry_places (
    entry TEXT PRIMARY KEY,
    path  TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- The part to which a session's next lines belong, if it has moved to another project and, on a relay, the
-- directory in which it began. This device's own.
CREATE TABLE session_moves (
    session TEXT PRIMARY KEY,
    origin  TEXT,
    part    TEXT
) STRICT, WITHOUT ROWID;

CREATE TRIGGER forget_purged_places AFTER INSERT ON purged BEGIN
    DELETE FROM entry_places WHERE entry = new.target;
    DELETE FROM session_moves WHERE session = new.target;
END;
