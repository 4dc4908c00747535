"""Sessions that moved to another project. What followed a move is a part: a session of its own, in that project.

A part's id is a digest of its folder, a tilde, and the id of the session that it is a part of.
"""

from zlib import crc32

from backstory.store.database import Store


def part_id(session: str, folder: str) -> str:
    return f"{crc32(f'{session}/{folder}'.encode()):08x}~{session[:191]}"


def whole_id(session: str) -> str:
    """The id by which its agent knows a session or a part of it."""
    return session[9:] if session[8:9] == "~" else session


def parts(store: Store, name: str) -> list[str]:
    """The parts of the session named `agent/id`, named in the same way."""
    agent, _, session = name.partition("/")
    sql = "SELECT agent || '/' || id FROM sessions WHERE agent = ? AND substr(id, 9) = '~' || ?"
    return store.column(sql, (agent, session)) if session else []


def with_parts(store: Store, session: str, agent: str | None = None) -> list[int]:
    """The numbers of a session and of its parts, given the id of any of them."""
    sql = """SELECT number FROM sessions WHERE id = ?1 AND agent = coalesce(?2, agent) UNION ALL
             SELECT number FROM sessions INDEXED BY parts_by_whole
             WHERE substr(id, 10) = ?1 AND substr(id, 9, 1) = '~' AND agent = coalesce(?2, agent)"""
    return store.column(sql, (whole_id(session), agent))


def current_parts(store: Store) -> dict[str, str]:
    """The part that each session's next lines belong to, for those that are away from where they began."""
    return dict(store.rows("SELECT session, part FROM session_moves WHERE part IS NOT NULL"))


def origin(store: Store, name: str) -> str | None:
    """The directory in which a session began, where only `note_origin` knows it."""
    return next(iter(store.column("SELECT origin FROM session_moves WHERE session = ?", (name,))), None)


def note_origin(store: Store, name: str, directory: str) -> None:
    store.run("INSERT OR IGNORE INTO session_moves (session, origin) VALUES (?, ?)", (name, directory))


def note_part(store: Store, name: str, part: str | None) -> None:
    sql = "INSERT INTO session_moves (session, part) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET part = ?2"
    store.run(sql, (name, part))
