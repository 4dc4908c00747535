"""The JSON form of each value. These keys are public."""

from typing import TYPE_CHECKING, Any

from backstory.model import Entry, Session, Step
from backstory.text.times import iso

if TYPE_CHECKING:
    from backstory.recall.account import Account
    from backstory.recall.ask import Handover

Json = dict[str, Any]


def entry(value: Entry) -> Json:
    return {
        "id": value.id,
        "kind": value.kind,
        "text": value.text,
        "scope": value.scope.kind,
        "project": value.scope.project,
        "domain": value.scope.domain,
        "cues": list(value.cues),
        "sources": list(value.sources),
        "pinned": value.pinned,
        **value.triggers._asdict(),
        "stale": [each._asdict() for each in value.gone],
        "status": value.status,
        "supersedes": value.supersedes,
        "superseded_by": value.superseded_by,
        "author": value.author,
        "imported_from": value.imported_from,
        "created_at": iso(value.at),
        "device": value.device,
    }


def session(value: Session) -> Json:
    return {
        "id": value.id,
        "agent": value.agent,
        "kind": value.kind,
        "title": value.title,
        "cwd": value.cwd,
        "project": value.project,
        "branch": value.branch,
        "parent": value.parent,
        "forked_from": value.forked_from,
        "started_at": iso(value.started_at),
        "last_at": iso(value.last_at),
        "total_turns": value.turns,
        "device": value.device,
    }


def step(value: Step) -> Json:
    common = {"id": value.id, "role": value.role, "form": value.form, "text": value.text, "at": iso(value.at)}
    if value.role != "action":
        return common
    failed = value.failure is not None
    return common | {
        "tool": value.tool,
        "paths": list(value.paths),
        "failed": failed,
        "failure": value.failure,
    }


def recall(account: "Account") -> Json:
    value = account.recall
    return {
        "id": value.id,
        "at": iso(value.at),
        "kind": value.kind,
        "via": value.via,
        "agent": value.agent,
        "session": value.session,
        "project": value.project,
        "device": value.device,
        "tokens": value.tokens,
        "budget": value.budget,
        "quiet": value.quiet,
        "tool": value.tool,
        "action": value.action,
        "prompt": account.prompt.text if account.prompt else None,
        "items": [
            {
                "id": each.item.id,
                "score": each.item.score,
                "used": each.used,
                "why": each.why,
                "status": each.status,
                "text": each.text,
            }
            for each in account.items
        ],
    }


def handover(value: "Handover", *, explain: bool) -> Json:
    candidates = [
        {
            "id": each.entry.id,
            "score": round(each.score, 3),
            "words": list(each.words),
            "stopped_by": each.stopped_by,
        }
        for each in value.candidates
    ]
    earlier = [
        {
            "id": each.session.id,
            "score": round(each.score, 3),
            "reasons": list(each.reasons),
            "words": each.words[:12],
            "stopped_by": each.stopped_by,
        }
        for each in value.earlier
    ]
    return {
        "items": [{"id": item.id, "score": item.score} for item in value.items],
        "text": value.text,
        "tokens": value.tokens,
        "budget": value.budget,
        "quiet": value.quiet,
        **({"candidates": candidates, "earlier": earlier} if explain else {}),
        "more": False,
    }
