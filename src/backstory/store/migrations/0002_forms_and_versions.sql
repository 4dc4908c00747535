-- The version of each derived part. A part is redone by going through some tables in turn. Meanwhile `stage`
-- counts the tables that are done, `place` is the last key that is done, and `done` of `total` counts rows.
CREATE TABLE versions (
    name    TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    stage   INTEGER,
    place   ANY,
    done    INTEGER NOT NULL DEFAULT 0,
    total   INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

INSERT INTO versions (name, version) VALUES
    ('redaction', 1), ('records', 1), ('word index', 1), ('summaries', 1), ('prompt counts', 1), ('suggestions', 1);

-- The version of the reader that last read each log, and whether it is still on its way from the top.
ALTER TABLE sources ADD COLUMN reader INTEGER NOT NULL DEFAULT 1;
ALTER TABLE sources ADD COLUMN rereading INTEGER NOT NULL DEFAULT 0;
CREATE INDEX sources_by_reader ON sources (agent, reader) WHERE kind = 'log' AND stamp != '';

-- A step's label is an action's tool, or `form:` and a finer kind than its role. They share a column because
-- format 1 and protocol 1 keep it for every role, so a form survives older devices and hubs.
ALTER TABLE steps RENAME COLUMN tool TO label;
ALTER TABLE steps ADD COLUMN form TEXT AS (iif(label GLOB 'form:*', substr(label, 6), NULL));
ALTER TABLE steps ADD COLUMN tool TEXT AS (iif(role = 'action', coalesce(form, label), NULL));

-- What a later version put into a change, and this one does not understand: some fields or, with a `type`, all
-- of it. It is passed on with the change, and erased with the change or its subject.
CREATE TABLE unknown_parts (
    id      TEXT NOT NULL UNIQUE,
    device  TEXT NOT NULL,
    clock   INTEGER NOT NULL,
    type    TEXT,
    subject TEXT NOT NULL,
    fields  TEXT NOT NULL
) STRICT;
CREATE INDEX unknown_parts_by_subject ON unknown_parts (subject);
