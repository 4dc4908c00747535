"""A recap as JSON and as plain text. The JSON keys are public."""

from backstory.app.views.descriptions import Facts
from backstory.app.views.json_forms import Json
from backstory.archive.recaps.recap import CORRECTED, Quotation, Recap
from backstory.text.times import iso

_CHARS = 400


def as_json(recap: Recap) -> Json:
    return {
        "session": recap.session.id,
        "agent": recap.session.agent,
        "goal": _quotation(recap.goal),
        "began_with": _quotation(recap.began_with),
        "main_work": _quotation(recap.main_work),
        "ended_on": _quotation(recap.ended_on),
        "outcome": _quotation(recap.outcome),
        "since": _quotation(recap.since),
        "left": _quotation(recap.left),
        "decisions": list(map(_quotation, recap.decisions)),
        "failure": _quotation(recap.failure),
        "branch": recap.branch,
        "files": list(recap.files),
        "commits": list(recap.commits),
        "pull_requests": list(recap.pull_requests),
        "correction": recap.correction and {"text": recap.correction.text, "at": iso(recap.correction.at)},
    }


def _quotation(value: Quotation | None) -> Json | None:
    return value and {
        "turn": value.turn,
        "text": value.text,
        "at": iso(value.at),
        "about": value.about or None,
    }


def quotations(recap: Recap) -> dict[str, Quotation]:
    """The recap's quotations by the names under which they are shown, in the order of reading."""
    named = {
        "goal": recap.goal,
        "began with": recap.began_with,
        **{f"decision {number}": each for number, each in enumerate(recap.decisions, 1)},
        "main work": recap.main_work,
        "ended on": recap.ended_on,
        "outcome": recap.outcome,
        "then": recap.since,
        "failing": recap.failure,
        "left": recap.left,
    }
    if recap.ended_on and recap.outcome and recap.ended_on.at > recap.outcome.at:
        # The outcome must not read as the answer to a request that came after it.
        for name in ("ended on", "then", "failing", "left"):
            named[name] = named.pop(name)
    return {name: each for name, each in named.items() if each}


def work(recap: Recap) -> Facts:
    earlier = f"{len(recap.commits) - 5} earlier; " if len(recap.commits) > 5 else ""
    return {
        "files": ", ".join(recap.files),
        "commits": earlier + "; ".join(recap.commits[-5:]),
        "pull requests": " ".join(recap.pull_requests[-5:]),
    }


def facts(recap: Recap, chars: int = _CHARS) -> Facts:
    if recap.correction:
        return {f"recap, {CORRECTED}": recap.correction.text or "(it was wrong, and is left out)"}
    return {name: f"{each.line(chars)} ({each.turn})" for name, each in quotations(recap).items()} | work(
        recap
    )
