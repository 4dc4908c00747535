"""The tables of the hub's database."""

import os

from backstory.store.rows import Row

FORMAT = 1

# In the order in which a copy reads them, each with the column that pages it.
TABLES = {
    "hub_changes": "seq",
    "hub_marks": "seq",
    "hub_tokens": "name",
    "hub_devices": "id",
    "hub_state": "id",
}
SCHEMA = """
CREATE TABLE hub_state (
    id TEXT PRIMARY KEY, format BIGINT NOT NULL, secret TEXT NOT NULL,
    head BIGINT NOT NULL, clock BIGINT NOT NULL, erased BIGINT NOT NULL, wiped BIGINT NOT NULL);
CREATE TABLE hub_changes (
    seq BIGINT PRIMARY KEY, id TEXT NOT NULL UNIQUE, subject TEXT NOT NULL, device TEXT NOT NULL,
    clock BIGINT NOT NULL, erases BIGINT NOT NULL, body BYTEA NOT NULL);
CREATE INDEX hub_changes_by_subject ON hub_changes (subject);
CREATE INDEX hub_erasures ON hub_changes (seq) WHERE erases = 1;
CREATE TABLE hub_marks (seq BIGINT PRIMARY KEY, mark TEXT NOT NULL);
CREATE TABLE hub_tokens (
    name TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, read_only BIGINT NOT NULL, device TEXT,
    made_at BIGINT NOT NULL, seen_at BIGINT, revoked_at BIGINT);
CREATE TABLE hub_devices (id TEXT PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE hub_sign_ins (digest TEXT PRIMARY KEY, kind TEXT NOT NULL, expires_at BIGINT NOT NULL)
"""


def first_state() -> Row:
    """The one row of `hub_state` in a new hub, with a fresh id and secret."""
    return os.urandom(6).hex(), FORMAT, os.urandom(32).hex(), 0, 0, 0, 0
