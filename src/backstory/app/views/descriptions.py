"""Values as plain text, for people and for agents alike."""

from backstory.archive import labels
from backstory.memory import stale
from backstory.model import Entry, Scope, Session, Step
from backstory.recall.account import Account, Handed
from backstory.store import projects
from backstory.store.database import Store
from backstory.text import times

Facts = dict[str, object]


def scope(store: Store, value: Scope) -> str:
    if value.project:
        return f"project {projects.get(store, value.project).name}"
    return f"domain {value.domain}" if value.domain else "everywhere"


def entry(store: Store, value: Entry, cwd: str | None = None) -> Facts:
    return {
        "entry": value.id,
        "kind": value.kind + (", pinned" if value.pinned else ""),
        "status": f"superseded by {value.superseded_by}" if value.status == "superseded" else value.status,
        "stale": "; ".join(map(str, stale.marked(store, [value], cwd, stale.AT_LEISURE)[0].gone)),
        "holds in": scope(store, value.scope),
        "saved": f"{times.minute(value.at)} by {value.author}"
        + (" (memory file)" if value.imported_from else ""),
        "supersedes": value.supersedes,
        "cues": "; ".join(value.cues),
        "on command": "; ".join(value.triggers.on_command),
        "on path": "; ".join(value.triggers.on_path),
        "hold": "the first such call of a session is refused" if value.triggers.hold else None,
        "sources": ", ".join(value.sources),
    }


def session(store: Store, value: Session) -> Facts:
    return {
        "session": value.id,
        "title": value.title,
        "agent": f"{value.agent} ({value.kind})",
        "project": value.project and projects.get(store, value.project).name,
        "directory": value.cwd,
        "branch": value.branch,
        "time": f"{times.minute(value.started_at)} to {times.minute(value.last_at)}",
        "turns": value.turns,
        "sub-agent of": value.parent,
        "fork of": value.forked_from,
    }


def turn_heading(value: Step) -> str:
    role = labels.of_step(value.role, value.form, value.tool)
    return f"{role} {times.minute(value.at)} {value.id}" + (" (rewound)" if value.rewound else "")


def recall(store: Store, account: Account) -> Facts:
    value = account.recall
    return {
        "recall": value.id,
        "kind": f"{value.kind}, by {value.via}",
        "time": times.minute(value.at),
        "agent": value.agent,
        "session": value.session or "not known yet",
        "project": value.project and projects.get(store, value.project).name,
        "device": value.device,
        "tokens": f"{value.tokens} of {value.budget}" if value.budget else value.tokens or None,
        "quiet": value.quiet,
        "tool call": " ".join(filter(None, (value.tool, value.action))),
        "prompt": account.prompt.text if account.prompt else value.prompt_hash and "not archived yet",
    }


def handed(value: Handed) -> list[str]:
    """The id, score, use and text of an item that a recall handed over."""
    score = "-" if value.item.score is None else f"{value.item.score:.2f}"
    text = value.text if value.status == "active" else f"({value.status}) {value.text}".strip()
    return [value.item.id, score, "used" if value.used else "not cited", text]
