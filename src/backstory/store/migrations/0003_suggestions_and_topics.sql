-- One row each time a thing was said or proposed; rows with one gist and scope are one suggestion.
-- A row with a `step` was noticed in that turn on this device, and lasts only as long as the turn's text.
-- The others are derived from 'suggestion' records.
CREATE TABLE suggestions (
    id        TEXT PRIMARY KEY,
    gist      TEXT NOT NULL,
    project   TEXT,
    domain    TEXT,
    reason    TEXT NOT NULL,
    weight    INTEGER NOT NULL,
    at        INTEGER NOT NULL,
    kind      TEXT NOT NULL,
    digest    INTEGER NOT NULL,
    text      TEXT NOT NULL,
    cues      TEXT NOT NULL,
    author    TEXT NOT NULL,
    entry     TEXT,
    step      INTEGER,
    quotation TEXT
) STRICT;
CREATE INDEX suggestions_by_project ON suggestions (project);
CREATE INDEX suggestions_by_gist ON suggestions (gist);
CREATE INDEX suggestions_by_step ON suggestions (step);

CREATE TRIGGER suggestions_follow_removal AFTER DELETE ON steps WHEN old.role = 'user' BEGIN
    DELETE FROM suggestions WHERE step = old.number;
END;

CREATE TRIGGER suggestions_follow_change AFTER UPDATE OF text, rewound ON steps
WHEN old.role = 'user' AND (new.text != old.text OR new.rewound != old.rewound) BEGIN
    DELETE FROM suggestions WHERE step = old.number;
    DELETE FROM noticed WHERE session = old.session;
END;

-- Derived from 'suggestion' records. A verdict holds for its gist, so also when the same is said again.
CREATE TABLE verdicts (
    gist    TEXT NOT NULL,
    target  TEXT NOT NULL,
    project TEXT,
    domain  TEXT,
    verdict TEXT NOT NULL,
    PRIMARY KEY (target, verdict)
) STRICT, WITHOUT ROWID;
CREATE INDEX verdicts_by_gist ON verdicts (gist);

-- How far each session's turns have been looked through for suggestions. This device's own.
CREATE TABLE noticed (
    session INTEGER PRIMARY KEY,
    clock   INTEGER NOT NULL,
    turns   INTEGER NOT NULL
) STRICT;

-- Derived from 'topic' records.
CREATE TABLE topics (
    id      TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    name    TEXT NOT NULL,
    spec    TEXT NOT NULL,
    review  INTEGER NOT NULL,
    closed  INTEGER NOT NULL,
    at      INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX topics_by_project ON topics (project);

-- Each binds a session, by its id, or a project's branch. The latest wins; one without a topic unbinds.
CREATE TABLE bindings (
    id      TEXT PRIMARY KEY,
    device  TEXT NOT NULL,
    clock   INTEGER NOT NULL,
    project TEXT NOT NULL,
    kind    TEXT NOT NULL,
    name    TEXT NOT NULL,
    topic   TEXT
) STRICT, WITHOUT ROWID;
CREATE INDEX bindings_by_name ON bindings (project, kind, name);
