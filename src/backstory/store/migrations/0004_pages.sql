-- What keeps the UI's pages quick, however long the history.

CREATE INDEX IF NOT EXISTS sessions_by_time ON sessions (last_at);
CREATE INDEX IF NOT EXISTS sessions_by_parent ON sessions (parent) WHERE parent IS NOT NULL;
CREATE INDEX IF NOT EXISTS entries_by_time ON entries (at, clock);
CREATE INDEX IF NOT EXISTS recalls_by_agent ON recalls (agent, at) WHERE quiet IS NULL;
