"""Cutting a session down for a digest: the user's own words, the gist of each reply, and failures with their causes."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from backstory.model import Step
from backstory.text.clean import one_line
from backstory.text.fence import neutralise
from backstory.text.phrasing import substance, typed
from backstory.text.secrets.redact import redact
from backstory.text.terms import typed_length

GAP = " … "

# Lengths are in characters. A session's replies share one allowance, within these bounds for each.
_FOR_REPLIES, _SHORTEST_REPLY, _LONGEST_REPLY = 8500, 240, 2200
_PROMPT, _PASTE, _QUESTION, _REMARK = 1400, 120, 240, 260
_WEIGHED = 6000  # of each end of a reply
_FAILURES = 2  # for each prompt
_CODE = re.compile(r"(?s)```.*?(?:```|\Z)|(?m:^ *\|[^\n]*)")
_PASTED = re.compile(r"(?s)\n\s*\n")
_EXPLAINS = re.compile(
    r"""(?ix)\b(?:because|caus(?:e|es|ed)|since|so\ that|instead|rather\ than|turns\ out|otherwise|due\ to|
    reason|problem|issue\ (?:is|was)|by\ design|intentional\w*|deliberate\w*|requires?|must|only|never|always|
    cannot|can't|doesn't|does\ not|isn't|defaults?|decided|convention|means|fix\ (?:is|was))\b
    |因为|原因|导致|必须|而不是"""
)
_FINDS = re.compile(
    r"(?i)\b(?:root cause|(?:issue|problem|bug|cause) (?:is|was)|turns out|that(?:'s| is) why|because)\b|原因|根因"
)
# A search that finds nothing fails, and teaches nothing.
_LOOKS = re.compile(r"(?:rg|grep|find|ls|cat|sed|nl|head|tail|pwd|which)\s")
# A hash, a link or a line number, or a report that something passed: all soon out of date.
_REPORTS = re.compile(r"(?i)\b[0-9a-f]{7,40}\b|https?://|\b(?:passe[sd]|passing|committed|pushed)\b|:\d+\b")


class Line(NamedTuple):
    turn: str | None  # the id that may be cited; an action has none
    text: str


class Exchange(NamedTuple):
    """One of the user's turns and what followed it."""

    lines: list[Line]
    last: Step  # the last turn that it covers


def exchanges(steps: Sequence[Step], prompts: int) -> Iterator[Exchange]:
    """The steps in short. `prompts` is the number of the user's turns in their whole session."""
    allowance = max(_SHORTEST_REPLY, min(_LONGEST_REPLY, _FOR_REPLIES // max(prompts, 1)))
    starts = sorted({0, len(steps), *(place for place, step in enumerate(steps) if step.role == "user")})
    failures: set[str] = set()
    for start, end in pairwise(starts):
        part = steps[start:end]
        remarks = list(_failures(part, failures)) or _finding(part)
        replies = list(_replies(part, allowance))
        lines = [
            *_prompt(part[0], allowance),
            *(each for each in remarks if not _is_among(each, replies)),
            *replies,
        ]
        if end < len(steps) and steps[end].form == "rejection" and part[-1].role == "action":
            tried = _safe(one_line(part[-1].text or " ".join(part[-1].paths), _PASTE))
            lines += [Line(None, f"  tried: {tried}")] if tried else []
        yield Exchange(lines, next((step for step in reversed(part) if step.role != "action"), part[-1]))


def _is_among(line: Line, others: Sequence[Line]) -> bool:
    return any(line.turn == each.turn for each in others)


def _line(step: Step, speaker: str, text: str) -> Iterator[Line]:
    if text := _safe(text):
        yield Line(step.id, f"{step.id} {speaker}: {text}")


def _safe(text: str) -> str:
    """One line, so that no text can pass for another turn. It is redacted again, by today's patterns."""
    return neutralise(" ".join(redact(text).split()))


def _prompt(step: Step, allowance: int) -> Iterator[Line]:
    if step.role != "user":
        return
    if step.form == "plan":
        yield from _line(step, "plan", gist(step.text, allowance))
    elif step.form == "shell":
        yield from _line(step, "user ran", one_line(step.text, _PASTE))
    elif step.form not in ("note", "summary", "recap"):
        speaker = {"rejection": "user, refusing", "answer": "user, answering"}.get(step.form or "", "user")
        yield from _line(step, speaker, _own_words(step.text))


def _own_words(prompt: str) -> str:
    """What was typed, with no more than the start of what was pasted."""
    text = _ends(prompt, _WEIGHED)
    prose = typed.without_pastes(text).strip()
    if len(text) <= _PASTE * 2:
        return text
    if not prose:
        return f"(pasted) {one_line(text, _PASTE)}"
    if substance.is_pasted(prose):  # the user's words, if any, come last
        return f"(pasted) {one_line(text, _PASTE)}{GAP}{prose.splitlines()[-1][-_PROMPT // 2 :]}"
    if len(prose) <= _PROMPT:
        return prose + (" (and a paste)" if len(prose) + _PASTE < len(text) else "")
    paragraphs = _PASTED.split(prose)
    last = paragraphs[-1] if len(paragraphs) > 1 and len(paragraphs[-1]) <= _PROMPT // 3 else ""
    return substance.cut(prose, _PROMPT - len(last)) + GAP + last


def _ends(text: str, chars: int) -> str:
    return text if len(text) <= 2 * chars else f"{text[:chars]}\n\n{text[-chars:]}"


def _failures(part: Sequence[Step], seen: set[str]) -> Iterator[Line]:
    """The new failures that the agent went on to explain, each with that remark."""
    failed, shown = None, 0
    for step, following in pairwise(part):
        if step.failure and step.failure not in seen and not step.paths and not _LOOKS.match(step.text):
            failed = step
        elif step.role == "assistant":
            is_remark = failed and following.role == "action" and shown < _FAILURES
            if failed and is_remark and (remark := gist(step.text, _REMARK)):
                seen.add(failed.failure or "")
                shown += 1
                command, error = one_line(failed.text, 60), one_line(failed.failure or "", _PASTE)
                yield Line(None, f"  failed: {_safe(command)} → {_safe(error)}")
                yield from _line(step, "agent", remark)
            failed = None


def _finding(part: Sequence[Step]) -> list[Line]:
    """The last remark between actions that names a cause, which the final reply often leaves out."""
    remarks = [step for step in part[:-1] if step.role == "assistant" and not step.form]
    found = [step for step in remarks if _FINDS.search(step.text[:_WEIGHED])][-1:]
    return [line for step in found for line in _line(step, "agent", gist(step.text, _REMARK))]


def _replies(part: Sequence[Step], allowance: int) -> Iterator[Line]:
    """The last plan, the last reply, and the question that the user's next turn answers."""
    said = [step for step in part if step.role == "assistant"]
    plans = [step for step in said if step.form == "plan"]
    prose = [step for step in said if not step.form]
    for step in plans[-1:]:
        yield from _line(step, "plan", gist(step.text, allowance))
    # A remark that an action follows is no reply, unless it is long enough to hold findings.
    followed = {step.id for step, following in pairwise(part) if following.role == "action"}
    for step in [each for each in prose if each.id not in followed or len(each.text) > 2 * _REMARK][-1:]:
        yield from _line(step, "agent", gist(step.text, allowance))
    if said and said[-1].form == "question":
        yield from _line(said[-1], "agent asks", one_line(said[-1].text, _QUESTION))


def gist(reply: str, chars: int) -> str:
    """The sentences of a reply that say most, in order: its explanations, its start, and a closing question."""
    found = substance.sentences(prose_of(_ends(reply, _WEIGHED)))
    worth = {place: _worth(sentence) for place, sentence in enumerate(found)}
    if found:
        worth[0] += 1
        worth[len(found) - 1] += 1.5 if substance.is_question(found[-1]) else 0
    kept, left = list[int](), chars
    # Sentences that weigh little still link the others, so they are taken where there is room.
    for place in sorted(worth, key=lambda place: -worth[place]):
        if worth[place] >= (0.6 if kept else 1.2) and typed_length(found[place]) <= (
            left if kept else chars * 2
        ):
            kept.append(place)
            left -= typed_length(found[place])
    text = ""
    for place in sorted(kept):
        runs_on = place - 1 in kept and text.endswith((".", "!", "?", "。"))
        text += (" " if runs_on else GAP if text else "") + found[place].lstrip("-* ")
    return text


def prose_of(reply: str) -> str:
    """A reply without code blocks, tables and Markdown's marks."""
    return substance.plain(_CODE.sub("\n", reply))


def _worth(sentence: str) -> float:
    if typed_length(sentence) < 30 or sentence.endswith((":", "：")):
        return -1
    reasons = min(len(_EXPLAINS.findall(sentence)), 2)
    return min(substance.weight(sentence), 3) / 2 + reasons - 1.5 * bool(_REPORTS.search(sentence))
