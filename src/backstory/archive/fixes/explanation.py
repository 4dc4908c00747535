"""Choosing the sentences in which an agent said why a command had failed."""

import re
from collections.abc import Sequence

from backstory.archive.fixes.commands import Command
from backstory.archive.fixes.errors import signature
from backstory.archive.recaps.quotation import Quotation
from backstory.model import Step

_READ_CHARS, _QUOTED_CHARS = 1500, 300
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_INTENTION = re.compile(r"I['’](?:m|ll) |Let me |Now ")
_CAUSE = re.compile(
    r"""(?ix) \b(?: because | cause[ds]? | due\ to | problem\ is | issue\ is | needs? | requires? | must | missing
      | lacks? | stale | outdated | instead
      | (?:is|are|was|were|does|do|did|has|have|ca)(?:n['’]t|\ ?not) | only )\b
      | 因为|原因|需要|缺少|没有"""
)


def explanation(
    error: str, cures: Sequence[Command], later: Sequence[Step], passed: Step
) -> Quotation | None:
    """From the replies up to the one right after the command passed, the part that says most of cause and cure."""
    said = signature(" ".join([error, *(" ".join(each.bare[:6]) for each in cures)]))
    subject = said.telling | said.names
    best, found = 0, None
    for place, step in enumerate(later):
        if place and later[place - 1].position > passed.position:
            break
        if step.role != "assistant" or step.form:
            continue
        sentences = list(filter(None, _SENTENCE_END.split(step.text[:_READ_CHARS])))
        for start, sentence in enumerate(sentences):
            own = signature(sentence)
            shared, has_cause = len(subject & (own.words | own.names)), bool(_CAUSE.search(sentence))
            # The first reply to a failure is about it, even in other words.
            is_first = place == 0 and start < 2 and not _INTENTION.match(sentence)
            score = min(shared, 3) + 2 * has_cause if shared or is_first else 0
            if score > max(best, 1):
                best, found = score, Quotation(step.id, _from(sentences[start:]), step.at)
    return found


def _from(sentences: Sequence[str]) -> str:
    """The first sentence, and the second if there is room."""
    both = " ".join(sentences[:2])
    return both if len(both) <= _QUOTED_CHARS else sentences[0]
