-- The changes that this device could not take in from its hub, or could not send to it.
CREATE TABLE set_aside (
    id      TEXT NOT NULL UNIQUE,
    device  TEXT NOT NULL,
    reason  TEXT NOT NULL,
    queued  TEXT,          -- of one that was to be sent: its type in the outbox
    subject TEXT NOT NULL, -- the target whose purge erases it
    project TEXT,          -- a purge of this, or of `owner`, takes the subject along
    owner   TEXT,          -- an entry's lineage, or a sub-agent's parent
    fields  TEXT NOT NULL  -- of one from the hub: its text, so that redaction finds what the hub's log holds
) STRICT;
CREATE INDEX set_aside_by_subject ON set_aside (subject);

CREATE TRIGGER purge_set_aside AFTER INSERT ON purged BEGIN
    DELETE FROM set_aside WHERE id = new.target OR subject = new.target;
END;
