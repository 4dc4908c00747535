"""What Grok's folders say of a session, apart from its dialogue."""

import os
from contextlib import suppress
from urllib.parse import unquote

from msgspec import Struct

from backstory.agents.grok import SUMMARY
from backstory.agents.kit import whole
from backstory.agents.kit.events import SessionInfo, millis
from backstory.errors import InvalidInputError


class _Info(Struct):
    cwd: str | None = None


class _Summary(Struct):
    info: _Info | None = None
    created_at: str | float | None = None
    generated_title: str | None = None
    session_summary: str | None = None
    session_kind: str | None = None
    parent_session_id: str | None = None
    head_branch: str | None = None
    git_remotes: list[str] | None = None


def session_info(session_folder: str) -> SessionInfo:
    group, session = os.path.split(session_folder)
    try:
        summary = whole.load(os.path.join(session_folder, SUMMARY), _Summary)
    except (OSError, InvalidInputError):  # the log is read again when the summary changes
        summary = _Summary()
    subagent = (summary.session_kind or "").startswith("subagent")
    remotes = summary.git_remotes or []
    return SessionInfo(
        session,
        cwd=(summary.info.cwd if summary.info else None) or directory(group),
        kind="subagent" if subagent else "headless" if summary.session_kind == "headless" else None,
        title=summary.generated_title or summary.session_summary,
        parent=summary.parent_session_id if subagent else None,
        forked_from=None if subagent else summary.parent_session_id,
        branch=summary.head_branch,
        remote=remotes[0] if len(remotes) == 1 else None,  # of several, it does not say which is the origin
        at=millis(summary.created_at),
    )


def directory(group: str) -> str | None:
    """A group of sessions is named by its percent-encoded directory, unless that is too long."""
    with suppress(OSError), open(os.path.join(group, ".cwd"), "rb") as file:
        return file.read(1 << 16).decode("utf-8-sig", "replace").strip()
    name = os.path.basename(group)
    return unquote(name) if "%" in name else None
