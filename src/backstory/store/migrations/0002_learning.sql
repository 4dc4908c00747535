-- The turns that a suggestion cites, if it was derived from a 'proposal' record.
ALTER TABLE suggestions ADD COLUMN sources TEXT NOT NULL DEFAULT '[]';

-- Derived from 'digest' and 'withdrawal' records: the last turn of each session that a model has read.
CREATE TABLE learnt (
    digest    TEXT NOT NULL,
    turn      TEXT NOT NULL,
    session   TEXT NOT NULL, -- `agent/id`
    at        INTEGER NOT NULL,
    withdrawn INTEGER NOT NULL,
    PRIMARY KEY (digest, turn)
) STRICT, WITHOUT ROWID;
CREATE INDEX learnt_by_session ON learnt (session);

-- The digests that `learn next` printed, as JSON that holds ids and no text. This device's own.
CREATE TABLE printed_digests (
    number   INTEGER PRIMARY KEY,
    id       TEXT NOT NULL UNIQUE,
    contents TEXT NOT NULL
) STRICT;
