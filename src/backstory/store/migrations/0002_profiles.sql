-- Derived from a session's steps as they were at `clock`: its most telling words, files and references, as JSON.
-- Each new one has a new revision, so a reader can keep those that it has decoded.
CREATE TABLE profiles (
    revision INTEGER PRIMARY KEY AUTOINCREMENT,
    session  INTEGER NOT NULL UNIQUE,
    clock    INTEGER NOT NULL,
    body     TEXT NOT NULL
) STRICT;

-- A step is also removed when it is redacted or changed.
CREATE TRIGGER profiles_follow_removal AFTER DELETE ON steps BEGIN
    DELETE FROM profiles WHERE session = old.session;
END;

CREATE INDEX sessions_by_branch ON sessions (branch, last_at) WHERE branch IS NOT NULL;
