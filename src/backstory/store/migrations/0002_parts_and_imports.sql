-- The parts of sessions that moved, by the id of the whole. archive/moves.py explains their ids.
CREATE INDEX parts_by_whole ON sessions (substr(id, 10)) WHERE substr(id, 9, 1) = '~';

-- Stored turns that an agent copied from another agent's session, `agent/id`. A purge of that takes them along.
CREATE TABLE imported_turns (
    step   TEXT PRIMARY KEY,
    origin TEXT NOT NULL
) STRICT, WITHOUT ROWID;
