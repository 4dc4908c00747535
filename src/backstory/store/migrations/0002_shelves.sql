-- The section of a brief that an entry can be in, with its scope, and how early it comes there. With these, a brief
-- reads only the entries that it shows.
ALTER TABLE entries ADD COLUMN shelf TEXT AS (CASE
    WHEN project IS NULL AND domain IS NULL THEN 'standing '
    WHEN pinned OR kind = 'preference' OR kind = 'boundary' THEN 'standing ' || coalesce(project, '@' || domain)
    WHEN kind = 'decision' OR kind = 'fact' OR kind = 'lesson' THEN 'latest ' || coalesce(project, '@' || domain)
    ELSE ''
END);
ALTER TABLE entries ADD COLUMN precedence INTEGER AS (iif(
    shelf >= 'standing ', 8 * pinned + 4 * (author = 'user') + 2 * (kind = 'boundary') + (imported_from IS NULL), 0
));
CREATE INDEX entries_by_shelf ON entries (shelf, precedence, at, clock, imported_from) WHERE active;

-- How many active entries a shelf has from each agent's memory files, and with '' from none.
CREATE TABLE shelves (
    shelf         TEXT NOT NULL,
    imported_from TEXT NOT NULL,
    entries       INTEGER NOT NULL,
    PRIMARY KEY (shelf, imported_from)
) STRICT, WITHOUT ROWID;
INSERT INTO shelves SELECT shelf, coalesce(imported_from, ''), count(*) FROM entries WHERE active GROUP BY 1, 2;

CREATE TRIGGER shelves_follow_addition AFTER INSERT ON entries WHEN new.active BEGIN
    INSERT INTO shelves VALUES (new.shelf, coalesce(new.imported_from, ''), 1)
    ON CONFLICT DO UPDATE SET entries = entries + 1;
END;

CREATE TRIGGER shelves_follow_change AFTER UPDATE ON entries
WHEN (old.active, old.shelf, old.imported_from) IS NOT (new.active, new.shelf, new.imported_from) BEGIN
    INSERT INTO shelves SELECT new.shelf, coalesce(new.imported_from, ''), 1 WHERE new.active
    ON CONFLICT DO UPDATE SET entries = entries + 1;
    UPDATE shelves SET entries = entries - 1
    WHERE old.active AND shelf = old.shelf AND imported_from = coalesce(old.imported_from, '');
    DELETE FROM shelves WHERE shelf = old.shelf AND NOT entries;
END;

CREATE TRIGGER shelves_follow_removal AFTER DELETE ON entries WHEN old.active BEGIN
    UPDATE shelves SET entries = entries - 1 WHERE shelf = old.shelf AND imported_from = coalesce(old.imported_from, '');
    DELETE FROM shelves WHERE shelf = old.shelf AND NOT entries;
END;
