-- Every row that other devices need has a globally unique id, the device that wrote it, and that
-- device's clock. `number` columns are local handles. Times are milliseconds since the epoch.

CREATE TABLE meta (
    key   TEXT PRIMARY KEY,
    value ANY NOT NULL
) STRICT, WITHOUT ROWID;

INSERT INTO meta VALUES
    ('device', 'dev_' || lower(hex(randomblob(6)))),
    ('clock', 0),
    ('prompt_key', randomblob(32));

-- == Records, entries, the archive and the ledger.

-- Records: everything written on purpose. Two stores merge by union, and state is derived from
-- the records of one target in (clock, device) order.
CREATE TABLE records (
    id     TEXT PRIMARY KEY,
    device TEXT NOT NULL,
    clock  INTEGER NOT NULL,
    at     INTEGER NOT NULL,
    kind   TEXT NOT NULL,
    target TEXT NOT NULL,
    body   TEXT NOT NULL
) STRICT;
CREATE INDEX records_by_target ON records (target, clock, device);
CREATE INDEX records_by_kind ON records (kind);

-- Derived from 'checkout' and 'merge' records. Merged projects share a root, which is their id from then on.
CREATE TABLE projects (
    id   TEXT PRIMARY KEY,
    root TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX projects_by_root ON projects (root);

CREATE TABLE checkouts (
    record      TEXT PRIMARY KEY,
    project     TEXT NOT NULL,
    device      TEXT NOT NULL,
    clock       INTEGER NOT NULL,
    path        TEXT NOT NULL,
    remote      TEXT,
    root_commit TEXT
) STRICT, WITHOUT ROWID;
CREATE INDEX checkouts_by_project ON checkouts (project);

-- Derived from 'entry', 'amend' and 'purge' records. An entry and its corrections share a lineage.
CREATE TABLE entries (
    number        INTEGER PRIMARY KEY,
    id            TEXT NOT NULL UNIQUE,
    device        TEXT NOT NULL,
    clock         INTEGER NOT NULL,
    at            INTEGER NOT NULL,
    lineage       TEXT NOT NULL,
    kind          TEXT NOT NULL,
    project       TEXT,
    domain        TEXT,
    pinned        INTEGER NOT NULL,
    forgotten     INTEGER NOT NULL,
    purged        INTEGER NOT NULL,
    supersedes    TEXT,
    superseded_by TEXT,
    imported_from TEXT,
    author        TEXT NOT NULL,
    digest        INTEGER NOT NULL,
    text          TEXT NOT NULL,
    cues          TEXT NOT NULL,
    sources       TEXT NOT NULL,
    active        INTEGER AS (NOT forgotten AND NOT purged AND superseded_by IS NULL) STORED,
    -- Its project, or '' when it can match a prompt in any project.
    place         TEXT AS (iif(kind = 'preference', '', coalesce(project, '')))
) STRICT;
CREATE INDEX entries_by_lineage ON entries (lineage);
CREATE INDEX entries_by_digest ON entries (digest);
CREATE INDEX entries_by_scope ON entries (project, domain, kind, pinned, at, imported_from) WHERE active;
CREATE INDEX entries_by_time ON entries (at, clock);
-- Narrow, so that telling which of many entries are in reach reads few pages.
CREATE INDEX entries_reach ON entries (number, place, imported_from);

-- The terms of active entries, by entries.number.
CREATE VIRTUAL TABLE entry_terms USING fts5 (
    first_line, body, cues, content = '', contentless_delete = 1, tokenize = 'ascii'
);

-- The archive. A session's own facts are replicated; opening and the columns after it are derived from its steps.
CREATE TABLE sessions (
    number      INTEGER PRIMARY KEY AUTOINCREMENT,
    id          TEXT NOT NULL,
    agent       TEXT NOT NULL,
    device      TEXT NOT NULL,
    clock       INTEGER NOT NULL,
    kind        TEXT NOT NULL DEFAULT 'unknown',
    project     TEXT,
    cwd         TEXT,
    branch      TEXT,
    title       TEXT,
    parent      TEXT,
    forked_from TEXT,
    started_at  INTEGER,
    opening     TEXT,
    turns       INTEGER NOT NULL DEFAULT 0,
    last_at     INTEGER,
    steps       INTEGER NOT NULL DEFAULT 0,
    chars       INTEGER NOT NULL DEFAULT 0,
    UNIQUE (id, agent)
) STRICT;
CREATE INDEX sessions_by_project ON sessions (project, last_at);
CREATE INDEX sessions_by_time ON sessions (last_at);
CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent IS NOT NULL;

-- Turns, actions and the arrival of recalls. The number holds session and position, so a session
-- lies in order in one range, and a full-text hit names its session without a look-up.
CREATE TABLE steps (
    number   INTEGER PRIMARY KEY,
    id       TEXT NOT NULL UNIQUE,
    clock    INTEGER NOT NULL,
    at       INTEGER NOT NULL,
    role     TEXT NOT NULL,
    rewound  INTEGER NOT NULL DEFAULT 0,
    tool     TEXT,
    paths    TEXT,
    failure  TEXT,
    text     TEXT NOT NULL,
    session  INTEGER AS (number >> 24),
    position INTEGER AS (number & 0xffffff)
) STRICT;

-- The words of titles and of the turns and actions that stand. search_index.py explains its row ids.
CREATE VIRTUAL TABLE step_words USING fts5 (
    text, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE VIRTUAL TABLE step_word_uses USING fts5vocab (step_words, instance);
CREATE VIRTUAL TABLE step_stems USING fts5vocab (step_words, row);

-- In how many of the user's own prompts each term occurs. The empty term counts all prompts.
CREATE TABLE prompt_terms (
    term    TEXT PRIMARY KEY,
    prompts INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The ledger. It holds no text.
CREATE TABLE recalls (
    number      INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    device      TEXT NOT NULL,
    clock       INTEGER NOT NULL,
    at          INTEGER NOT NULL,
    kind        TEXT NOT NULL,
    via         TEXT NOT NULL,
    agent       TEXT NOT NULL,
    session     TEXT,
    project     TEXT,
    tokens      INTEGER NOT NULL,
    budget      INTEGER NOT NULL,
    prompt_hash TEXT,
    quiet       TEXT,
    resets      INTEGER NOT NULL,
    inherits    TEXT NOT NULL
) STRICT;
CREATE INDEX recalls_by_session ON recalls (session, agent);
CREATE INDEX recalls_by_time ON recalls (at);
CREATE INDEX recalls_by_agent ON recalls (agent, at) WHERE quiet IS NULL;

CREATE TABLE recall_items (
    recall INTEGER NOT NULL,
    rank   INTEGER NOT NULL,
    item   TEXT NOT NULL,
    score  REAL,
    marks  TEXT NOT NULL DEFAULT '', -- short digests of the entry's own words on which the match rested
    PRIMARY KEY (recall, rank)
) STRICT, WITHOUT ROWID;
CREATE INDEX recall_items_by_item ON recall_items (item);

-- == Reading logs. This device's own, and never replicated.

-- Each log and memory file: how far it was read, and what was wrong with it.
CREATE TABLE sources (
    path        TEXT PRIMARY KEY,
    agent       TEXT NOT NULL,
    kind        TEXT NOT NULL,
    stamp       TEXT NOT NULL,
    bad_records INTEGER NOT NULL DEFAULT 0,
    failed      INTEGER NOT NULL DEFAULT 0,
    problem     TEXT,
    cursor      BLOB
) STRICT;
-- Every search asks both, and should not have to page through the cursors.
CREATE INDEX source_stamps ON sources (kind, path, stamp);
CREATE INDEX troubled_sources ON sources (path) WHERE problem IS NOT NULL;

-- The entry that each note of a memory file became.
CREATE TABLE imports (
    path  TEXT NOT NULL,
    key   TEXT NOT NULL,
    entry TEXT NOT NULL,
    PRIMARY KEY (path, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX imports_by_entry ON imports (entry);

-- Saves asking git again while a repository's stamp stays the same.
CREATE TABLE places (
    path    TEXT PRIMARY KEY,
    stamp   TEXT NOT NULL,
    project TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- == What matching a prompt needs. All of it is derived from records, and none is replicated.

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

-- == Suggestions and topics.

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

-- == Purging and the hub.

-- Derived from 'purge' records: all that must never be stored again.
CREATE TABLE purged (
    target TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

-- Steps that could not take the position that they were written at, because one session was continued on two devices.
CREATE TABLE displaced_steps (
    number   INTEGER PRIMARY KEY,
    id       TEXT NOT NULL,
    position INTEGER NOT NULL
) STRICT;

-- == From here on, all is this device's own and is never replicated.

-- One row while the device has joined a hub.
CREATE TABLE hub_link (
    one      INTEGER PRIMARY KEY CHECK (one = 1),
    queueing INTEGER NOT NULL, -- off within a transaction that takes in the hub's changes
    state    TEXT NOT NULL
) STRICT;

-- The records, sessions (as `agent/id`) and recalls that the hub does not have yet.
CREATE TABLE outbox (
    number INTEGER PRIMARY KEY,
    type   TEXT NOT NULL,
    id     TEXT NOT NULL UNIQUE,
    held   INTEGER NOT NULL DEFAULT 0, -- its project is kept off the hub
    edits  INTEGER NOT NULL DEFAULT 0, -- shows a change made while it was on its way
    since  INTEGER NOT NULL DEFAULT 0, -- a session's steps with this clock or a later one are waiting,
    done   INTEGER NOT NULL DEFAULT 0  -- except those up to this position
) STRICT;
CREATE INDEX outbox_ready ON outbox (type, number) WHERE NOT held;

-- Projects kept off the hub and, on a relay, the sessions that were found to be theirs.
CREATE TABLE kept_off (
    id TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

CREATE TRIGGER queue_record AFTER INSERT ON records WHEN (SELECT queueing FROM hub_link) BEGIN
    INSERT INTO outbox (type, id) VALUES ('record', new.id) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER queue_session AFTER INSERT ON sessions WHEN (SELECT queueing FROM hub_link) BEGIN
    INSERT INTO outbox (type, id) VALUES ('session', new.agent || '/' || new.id) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER queue_steps AFTER UPDATE OF clock ON sessions WHEN (SELECT queueing FROM hub_link) BEGIN
    INSERT INTO outbox (type, id, since) VALUES ('session', new.agent || '/' || new.id, min(old.clock + 1, new.clock))
    ON CONFLICT DO UPDATE SET edits = edits + 1, done = 0, held = 0;
END;

CREATE TRIGGER queue_recall AFTER INSERT ON recalls WHEN (SELECT queueing FROM hub_link) BEGIN
    INSERT INTO outbox (type, id) VALUES ('recall', new.id) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER queue_claim AFTER UPDATE OF clock ON recalls WHEN (SELECT queueing FROM hub_link) BEGIN
    INSERT INTO outbox (type, id) VALUES ('recall', new.id) ON CONFLICT DO UPDATE SET edits = edits + 1;
END;

-- What was passed over in each source because of an excluded directory: a session as `agent/id` or,
-- for the notes of a memory file, the directory again.
CREATE TABLE left_out (
    session   TEXT NOT NULL,
    path      TEXT NOT NULL,
    directory TEXT NOT NULL,
    PRIMARY KEY (session, path)
) STRICT, WITHOUT ROWID;

-- The checksum and length of each purged entry's text, so that no memory file brings it back.
CREATE TABLE purged_texts (
    digest INTEGER NOT NULL,
    chars  INTEGER NOT NULL,
    PRIMARY KEY (digest, chars)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER note_purged_text AFTER DELETE ON entries WHEN old.id IN (SELECT target FROM purged) BEGIN
    INSERT OR IGNORE INTO purged_texts VALUES (old.digest, length(old.text));
END;
