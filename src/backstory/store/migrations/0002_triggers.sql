-- The triggers of an entry's current version, as [commands, paths, hold]. Derived from 'trigger' records.
ALTER TABLE entries ADD COLUMN triggers TEXT;
CREATE INDEX entries_with_triggers ON entries (number) WHERE triggers IS NOT NULL;
