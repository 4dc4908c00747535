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
    active        INTEGER AS (NOT forgotten AND NOT purged AND superseded_by IS NULL) STORED
) STRICT;
CREATE INDEX entries_by_lineage ON entries (lineage);
CREATE INDEX entries_by_digest ON entries (digest);
CREATE INDEX entries_by_scope ON entries (project, domain, kind, pinned, at, imported_from) WHERE active;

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

CREATE TABLE recall_items (
    recall INTEGER NOT NULL,
    rank   INTEGER NOT NULL,
    item   TEXT NOT NULL,
    score  REAL,
    PRIMARY KEY (recall, rank)
) STRICT, WITHOUT ROWID;
CREATE INDEX recall_items_by_item ON recall_items (item);

-- The rest is this device's own and is never replicated.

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
