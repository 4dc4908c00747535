"""A session as a Markdown document."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from backstory.archive import labels
from backstory.model import Session
from backstory.store.archive import steps
from backstory.store.database import Store
from backstory.text import times

_PAGE = 500
_PARSED_CHARS = 50_000
_SPEAKERS = {"user": "User", "assistant": "Assistant", "marker": "Note"}
_HTML = ("html_block", "html_inline")
_PARSER = MarkdownIt("commonmark")


def document(store: Store, session: Session) -> Iterator[str]:
    """Its blocks, to be set apart by blank lines."""
    yield f"# {_literal(session.title or session.id)}"
    facts = {
        "Session": session.id,
        "Agent": session.agent,
        "Directory": session.cwd,
        "Branch": session.branch,
        "Time": f"{times.minute(session.started_at)} to {times.minute(session.last_at)}",
    }
    yield "\n".join(f"- {name}: {_literal(value)}" for name, value in facts.items() if value)
    offset = 0
    while page := steps.of_session(store, session.number, limit=_PAGE, offset=offset):
        offset += len(page)
        for turn in page:
            form = labels.of_form(turn.form)
            yield f"## {_SPEAKERS[turn.role]}{f' ({form})' if form else ''}, {times.minute(turn.at)} ({turn.id})"
            yield _contained(turn.text)


def _literal(text: str) -> str:
    return re.sub(r"[\\`*\[\]<&#]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))


def _contained(text: str) -> str:
    """Quoted, so that a turn's headings and open fences end with it; as code, if it could run or fetch anything."""
    quoted = "\n".join(f"> {line}".rstrip() for line in text.split("\n"))
    if not _is_active(quoted):
        return quoted
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"


def _is_active(text: str) -> bool:
    if "<" not in text and "![" not in text:
        return False
    # Parsing would miss an image whose address is defined in another turn.
    if len(text) > _PARSED_CHARS or "![" in text:
        return True
    return any(
        each.type in _HTML for token in _PARSER.parse(text) for each in (token, *(token.children or ()))
    )
