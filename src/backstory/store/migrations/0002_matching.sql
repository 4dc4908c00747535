-- What matching a prompt needs. All of it is derived from records, and none is replicated.

-- An entry's place is its project, or '' when it can match a prompt in any project.
ALTER TABLE entries ADD COLUMN place TEXT AS (iif(kind = 'preference', '', coalesce(project, '')));
-- Narrow, so that telling which of many entries are in reach reads few pages.
CREATE INDEX entries_reach ON entries (number, place, imported_from);

-- The terms of active entries in order, by entries.number: a line each for the first line, the body and every cue.
CREATE TABLE entry_words (
    number INTEGER PRIMARY KEY,
    place  TEXT NOT NULL,
    words  TEXT NOT NULL
) STRICT;

-- How many active entries of a place have each term. The empty term counts them all.
CREATE TABLE entry_vocabulary (
    term    TEXT NOT NULL,
    place   TEXT NOT NULL,
    entries INTEGER NOT NULL,
    PRIMARY KEY (term, place)
) STRICT, WITHOUT ROWID;

-- Every change to an entry gives its row a new revision, so a reader can follow them. The model is ''
-- while an active entry waits for its vectors, and NULL for an entry that is not active.
CREATE TABLE entry_vectors (
    revision INTEGER PRIMARY KEY AUTOINCREMENT,
    number   INTEGER NOT NULL UNIQUE,
    model    TEXT,
    vectors  BLOB
) STRICT;
CREATE INDEX entry_vectors_by_model ON entry_vectors (model);

-- Derived from 'feedback' records: the recalls in which an entry was marked as not relevant.
CREATE TABLE feedback (
    item    TEXT NOT NULL,
    recall  TEXT NOT NULL,
    project TEXT,
    marks   TEXT NOT NULL,
    PRIMARY KEY (item, recall)
) STRICT, WITHOUT ROWID;

-- Short digests of the entry's own words on which a match rested.
ALTER TABLE recall_items ADD COLUMN marks TEXT NOT NULL DEFAULT '';
