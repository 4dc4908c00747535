"""Suggestions: what was noticed in the user's turns or proposed by an agent, and the verdicts on it.

What is noticed is not a record. Each device finds it in its own copy of the turns, under the same id, and
it goes when the turn does. Only proposals and verdicts travel.
"""

import json
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from backstory.model import NO_TRIGGERS, EntryKind, Scope, Triggers
from backstory.store import rows
from backstory.store.archive import steps
from backstory.store.archive.sessions import ATTENDED
from backstory.store.database import Store, Values
from backstory.store.families import FAMILY, decode_scope, root_of, scope_in
from backstory.store.memory import entries

# The user stated a "rule" or repeated a "correction"; an agent asked to "remember", "supersede" or "forget";
# or it was "learnt" by a model that read the history.
Reason = Literal["rule", "correction", "remember", "supersede", "forget", "learnt"]
Verdict = Literal["accepted", "rejected"]


class Head(NamedTuple):
    """A suggestion or an entry, as far as it takes to compare two."""

    id: str
    scope: Scope
    text: str
    at: int


class Suggestion(NamedTuple):
    id: str
    gist: str  # a hash that is the same for other wordings of the same thing
    scope: Scope
    reason: Reason
    kind: EntryKind
    text: str
    author: str
    at: int
    cues: tuple[str, ...] = ()
    entry: str | None = None  # the one to supersede or forget
    quotation: str | None = None
    turns: tuple[str, ...] = ()  # where it was said, oldest first; if learnt, the quoted one first
    status: Literal["waiting"] | Verdict = "waiting"
    triggers: Triggers = NO_TRIGGERS  # filled in by `memory.suggestions`, from their own records
    conflicts: tuple[Head, ...] = ()  # likewise: the waiting suggestions and the entries that go against it


class Prompt(NamedTuple):
    step: int
    id: str
    at: int
    text: str


class Unread(NamedTuple):
    session: int
    project: str | None
    clock: int
    turns: int


_PROJECT = root_of("g.project")
_VERDICT = f"""(SELECT min(verdict) FROM verdicts v WHERE v.gist = g.gist
    AND {root_of("v.project")} IS {_PROJECT} AND v.domain IS g.domain)"""
_ON_GIST = f"g.gist = ? AND {_PROJECT} IS ? AND g.domain IS ?"
_STANDS = f"{_ON_GIST} AND g.verdict != 'waiting'"
_SAME_TEXT = f"""SELECT 1 FROM entries e WHERE e.digest = g.digest AND e.text = g.text
    AND (e.project IS NULL OR {root_of("e.project")} = {_PROJECT})"""
# A request about an entry lapses once that entry is gone; a new one is needless once it is saved.
# After a verdict was taken back, what that left forgotten or superseded does not count.
_OPEN = f"""CASE coalesce({_VERDICT}, 'none')
    WHEN 'none' THEN iif(g.entry IS NULL, NOT EXISTS ({_SAME_TEXT} AND NOT {entries.TAKEN_BACK}),
        EXISTS (SELECT 1 FROM entries e WHERE e.id = g.entry AND e.active))
    WHEN 'waiting' THEN iif(g.entry IS NULL, NOT EXISTS ({_SAME_TEXT} AND e.active),
        EXISTS (SELECT 1 FROM entries e CROSS JOIN entries now USING (lineage) WHERE e.id = g.entry AND now.active))
    ELSE 0 END"""
_GROUPS = f"GROUP BY g.gist, {_PROJECT}, g.domain"
# One correction may be about the task at hand. The same one in two sessions is a habit.
_RIPE = f"(min(g.reason = 'correction') = 0 OR count(DISTINCT g.step / {steps.span(1)[0]}) > 1)"
_BEST = "max(g.weight) + 2 * min(count(*), 4) DESC, max(g.at) DESC, g.gist"


def _here(project: str | None) -> str:
    return f"(g.project IN {FAMILY} OR g.project IS NULL)" if project else ":project IS NULL"


def _waiting(project: str | None) -> str:
    return f"FROM suggestions g WHERE {_here(project)} {_GROUPS} HAVING {_RIPE} AND min({_OPEN})"


def waiting(store: Store, project: str | None, limit: int, offset: int = 0) -> list[Suggestion]:
    sql = f"SELECT g.id {_waiting(project)} ORDER BY {_BEST} LIMIT :limit OFFSET :offset"
    return _whole(store, sql, {"project": project, "limit": limit, "offset": offset})


def waiting_heads(store: Store, project: str | None) -> list[Head]:
    """One wording of each waiting suggestion, best first, with the time at which it was last said."""
    sql = (
        f"SELECT g.id, {scope_in('g')} AS scope, g.text, max(g.at) AS at {_waiting(project)} ORDER BY {_BEST}"
    )
    return store.select(Head, sql, {"project": project}, scope=decode_scope)


def with_ids(store: Store, ids: Sequence[str]) -> list[Suggestion]:
    return _whole(store, "SELECT value FROM json_each(?)", (json.dumps(ids),))


def count_waiting(store: Store, project: str | None) -> int:
    return int(store.value(f"SELECT count(*) FROM (SELECT 1 {_waiting(project)})", {"project": project}))


def count_waiting_among(store: Store, ids: Sequence[str]) -> int:
    """The number of waiting suggestions to which these proposals belong."""
    among = "g.id IN (SELECT value FROM json_each(?))"
    sql = f"SELECT count(*) FROM (SELECT 1 FROM suggestions g WHERE {among} AND {_OPEN} {_GROUPS})"
    return int(store.value(sql, (json.dumps(ids),)))


def rejected(store: Store, project: str, limit: int) -> list[Suggestion]:
    """The latest suggestions that the user rejected in a project."""
    sql = f"""SELECT g.id FROM suggestions g WHERE g.project IN {FAMILY} AND {_VERDICT} = 'rejected'
              {_GROUPS} ORDER BY max(g.at) DESC LIMIT :limit"""
    return _whole(store, sql, {"project": project, "limit": limit})


def starting_with(store: Store, prefix: str, limit: int) -> list[Suggestion]:
    sql = f"SELECT id FROM suggestions g WHERE id >= ?1 AND id < ?1 || '~' {_GROUPS} LIMIT ?2"
    return _whole(store, sql, (prefix, limit))


def with_gist(store: Store, gist: str, scope: Scope) -> Suggestion | None:
    sql = f"SELECT id FROM suggestions g WHERE gist = ? AND {_PROJECT} IS ? AND domain IS ? LIMIT 1"
    return next(iter(_whole(store, sql, (gist, *scope))), None)


def is_decided(store: Store, gist: str, scope: Scope) -> bool:
    return bool(store.value(f"SELECT 1 FROM verdicts g WHERE {_STANDS}", (gist, *scope)))


def is_reopened(store: Store, suggestion: Suggestion) -> bool:
    """Whether a verdict on it was ever taken back."""
    sql = f"SELECT 1 FROM verdicts g WHERE {_ON_GIST} AND verdict = 'waiting'"
    return bool(store.value(sql, (suggestion.gist, *suggestion.scope)))


def decided_as(store: Store, suggestion: Suggestion) -> list[str]:
    """The ids under which a verdict on it stands."""
    sql = f"SELECT DISTINCT target FROM verdicts g WHERE {_STANDS}"
    return store.column(sql, (suggestion.gist, *suggestion.scope))


def changed_by(store: Store, suggestion: Suggestion) -> str | None:
    """The entry that was saved or forgotten when it was last accepted, if the verdict names one."""
    sql = f"""SELECT body ->> 'entry' FROM verdicts g
              CROSS JOIN records r ON r.target = g.target AND +r.kind = 'suggestion'
              WHERE {_STANDS} AND body ->> 'verdict' = 'accepted' ORDER BY clock DESC LIMIT 1"""
    return next(iter(store.column(sql, (suggestion.gist, *suggestion.scope))), None)


def decided(store: Store, project: str | None, limit: int, offset: int = 0) -> list[Suggestion]:
    """The accepted and rejected suggestions, the latest verdict first."""
    sql = f"""SELECT g.id FROM verdicts d CROSS JOIN suggestions g ON g.gist = d.gist
              WHERE {_here(project)} AND d.verdict != 'waiting' AND {_VERDICT} != 'waiting' {_GROUPS}
              ORDER BY max((SELECT max(clock) FROM records WHERE target = d.target)) DESC LIMIT :limit OFFSET :offset"""
    return _whole(store, sql, {"project": project, "limit": limit, "offset": offset})


def noticed_in(store: Store, step: int) -> list[Suggestion]:
    return _whole(store, "SELECT id FROM suggestions WHERE step = ?", (step,))


def _whole(store: Store, members: str, values: Values) -> list[Suggestion]:
    """The suggestions to which these rows belong, each in its strongest and then earliest wording."""
    columns = rows.columns(
        Suggestion,
        "g",
        scope=scope_in("g"),
        turns="iif(g.step IS NULL, g.sources, (SELECT json_group_array(id) FROM steps WHERE number = g.step))",
        triggers="NULL",
        conflicts="NULL",
        status=f"coalesce({_VERDICT}, 'waiting')",
    )
    sql = f"""SELECT {columns} FROM suggestions m JOIN suggestions g ON g.gist = m.gist
              WHERE m.id = ? AND {_PROJECT} IS {root_of("m.project")} AND g.domain IS m.domain
              ORDER BY g.weight DESC, g.at, g.id"""
    found = []
    for member in store.column(members, values):
        wordings = store.select(
            Suggestion,
            sql,
            (member,),
            scope=decode_scope,
            triggers=lambda _: NO_TRIGGERS,
            conflicts=lambda _: (),
        )
        if not wordings:  # it was erased meanwhile
            continue
        said = sorted(wordings, key=lambda each: each.at)
        quoted = wordings[0].turns[:1] if wordings[0].reason == "learnt" else ()
        turns = dict.fromkeys([*quoted, *(turn for each in said for turn in each.turns)])
        found.append(wordings[0]._replace(at=said[-1].at, turns=tuple(turns)))
    return found


def is_purged(store: Store, target: str) -> bool:
    return bool(store.value("SELECT 1 FROM records WHERE target = ? AND +kind = 'purge'", (target,)))


def insert(store: Store, values: dict[str, Any]) -> None:
    derived = {
        "digest": entries.digest(values["text"]),
        "cues": json.dumps(values["cues"], ensure_ascii=False),
        "sources": json.dumps(values.get("sources", [])),
    }
    store.run(
        """INSERT OR REPLACE INTO suggestions VALUES (:id, :gist, :project, :domain, :reason, :weight, :at, :kind,
               :digest, :text, :cues, :author, :entry, :step, :quotation, :sources)""",
        {"step": None, "quotation": None} | values | derived,
    )


def unread(store: Store, latest: int = -1) -> list[Unread]:
    """The attended sessions that changed since they were last looked through, among all or so many of the `latest`."""
    among = f"(SELECT * FROM sessions ORDER BY last_at DESC LIMIT {latest:d})" if latest >= 0 else "sessions"
    sql = f"""SELECT s.number AS session, {root_of("s.project")} AS project, s.clock, s.turns
              FROM {among} s LEFT JOIN noticed n ON n.session = s.number
              WHERE {ATTENDED} AND (s.clock IS NOT n.clock OR s.turns IS NOT n.turns)"""
    return store.select(Unread, sql)


def new_prompts(store: Store, session: Unread, most_chars: int) -> list[Prompt]:
    # Turns that came without moving the session's clock, as from another device, may have any clock.
    since = store.value(
        "SELECT clock FROM noticed WHERE session = ? AND clock < ?", (session.session, session.clock)
    )
    sql = """SELECT number AS step, id, at, text FROM steps WHERE number BETWEEN ? AND ?
             AND clock >= ? AND role = 'user' AND NOT rewound AND length(text) <= ?"""
    return store.select(Prompt, sql, (*steps.span(session.session), since or 0, most_chars))


def note(store: Store, read: Sequence[Unread], found: Iterable[tuple[Prompt, Suggestion, int]]) -> None:
    """Stores what was noticed in these sessions: each suggestion with its prompt and its weight."""
    with store.writing():
        for prompt, suggestion, weight in found:
            # The turn may have been purged or redacted since it was read.
            sql = "SELECT 1 FROM steps WHERE number = ? AND text = ? AND NOT rewound"
            if store.value(sql, (prompt.step, prompt.text)) and not is_purged(store, suggestion.id):
                place = {"step": prompt.step, "weight": weight, **suggestion.scope._asdict()}
                insert(store, suggestion._asdict() | place)
        store.run_many(
            "INSERT OR REPLACE INTO noticed VALUES (?, ?, ?)",
            [(each.session, each.clock, each.turns) for each in read],
        )


def recent_prompts(store: Store, project: str | None, since: int, limit: int) -> list[Prompt]:
    """The user's latest turns in attended sessions of one project, or of all."""
    first, last = steps.span(1)
    sql = f"""SELECT t.number AS step, t.id, t.at, t.text FROM sessions s
              JOIN steps t ON t.number BETWEEN s.number * {first} AND s.number * {first} + {last - first}
              WHERE {f"s.project IN {FAMILY}" if project else ":project IS NULL"} AND s.last_at >= :since
                AND {ATTENDED} AND t.role = 'user' AND NOT t.rewound AND t.at >= :since
              ORDER BY t.at DESC, t.number DESC LIMIT :limit"""
    return store.select(Prompt, sql, {"project": project, "since": since, "limit": limit})


def forget_noticed(store: Store, session: int) -> None:
    """Has a session's turns looked through again."""
    store.run("DELETE FROM suggestions WHERE step BETWEEN ? AND ?", steps.span(session))
    store.run("DELETE FROM noticed WHERE session = ?", (session,))
