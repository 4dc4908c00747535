"""Quoting other sessions, only for a prompt that refers back to earlier work and names its subject."""

import re
import unicodedata
from collections.abc import Mapping
from itertools import takewhile
from typing import TYPE_CHECKING

from backstory.model import Item
from backstory.recall.ask import Ask
from backstory.recall.render import Line
from backstory.store.archive import moves, sessions, steps
from backstory.text import times
from backstory.text.clean import one_line
from backstory.text.terms import terms

if TYPE_CHECKING:
    from backstory.archive.search.finding import FoundTurn

MOST_TURNS = 3

_READ_CHARS = 600
_MOST_WORDS = 6
_MOST_REPLIES = 30
_LEAST_RARITY = 0.15
# The summed rarity from which words name a subject: one technical word, or two ordinary ones.
_SUBJECT = 0.5

# Compiling a pattern costs more than all else here, so plain text decides whether it is needed.
_HINTS = (" we ", " we'", "last ", "previous", "earlier", "yesterday", " ago", "other ", "remember", "prior ")
_TALKED = r"(?:discussed|talked|spoke|decided|agreed|settled\ on|figured\ out|went\ over|came\ up\ with|concluded)\b"
_THEN = r"""(?:yesterday | the\ other\ day | last\ (?:week|month|night)
    | \w+(?:\ few|\ couple(?:\ of)?)?\ (?:day|week|while)s?\ ago)"""
_ENGLISH = rf"""(?ix) \b(?:
      (?<!one\ )(?<!for\ the\ ) last\ time\b
          (?!\ (?:the|an?|each|every|its?|they|their|this|that|seen|zone|stamp|step|slot|point|period|window)\b)
    | (?:like|as|from|since)\ last\ time\b
    | we(?:'ve|\ have|\ had|'d)?\ (?:already\ |previously\ )?{_TALKED}(?!\ (?:above|just\ now))
    | (?:how|what|why|where|when)\ did\ we\b | did(?:n'?t|\ not)\ we\b | (?:did|have)\ we\ (?:ever|already)\b
    | (?:our|(?:in|from)\ (?:the|an?|that|my))\ (?:last|previous|earlier|prior|other)
          \ (?:session|conversation|chat|discussion)\b (?!\ (?:id|token|cookie|key|state|message|object|data)s?\b)
    | yesterday'?s\ (?:session|conversation|chat|discussion)
    | (?:do\ you\ remember|remember\ (?:when|how|what|why)\ (?:we|you|i))\b
    | {_THEN},?\ (?:we|you)\b | back\ when\ we\b
    | (?:we|you)\ (?:\w+ed|did|made|wrote|built|found|had|hit|said|told|ran|set|were)\b(?=[^.?!\n]{{0,60}}\b{_THEN})
)"""
_CHINESE = (
    r"(?<![马加晚线])上一?(?:次|回)(?!登录|更新|修改|访问|运行|执行|同步|保存|请求|心跳|提交)"
    r"|(?:之前|以前|昨天|前几天|上周)(?:我们|咱们|你)?(?:讨论|聊|说|提到?|决定|商量)[过的了]"
    r"|(?:我们|咱们)(?:之前|以前|昨天|前几天|上周)|(?:之前|昨天|前几天|上周)(?:我们|咱们)|还记得"
)
_GOES_ON_HINTS = ("continu", "resum", "carry on", "go on", "back to", "pick", " before", "继续", "接着")
_GOES_ON = r"""(?ix) (?:^|[.!?;,]\s|\b(?:please|let'?s|let\ us|can\ (?:you|we)|want\ to)\s)
      (?:continue|resume|carry\ on|go\ on\ with|(?:go|get|come)\ back\ to|pick\ up)\b
    | \bwe\ (?:\w+ed|did|began)\ (?:on\ )?(?:this|that|it)\ before\b | ^(?:请|我们)?(?:继续|接着)"""
# Words of recollection, which are not what is recollected.
_ASIDE = r"""(?ix) \b(?:remind|remember|recall|discuss|decide|decision|mention|suggest|agree|earlier|yesterday|previous
    |session|conversation|continue|finish|exactly|end|ended|pick|choose|chose|settle|solve|approach|happen)\w{0,3}\b
    |讨论|决定|解决|处理|继续|记得|时候|最后|问题|方案|提到|来着"""
_LATIN = "[A-Za-zÀ-ɏḀ-ỿ0-9_]"
_PIECE = rf"{_LATIN}+(?:[-./][A-Za-z0-9_]+)*|[^\s\x00-ɏḀ-ỿ]+"


def refers_back(prompt: str) -> bool:
    return _reference(prompt) is not None


def asks_to_go_on(ask: Ask, prompt: str) -> bool:
    """Whether a prompt opens a session by asking to go on, and names the subject.

    Later in a session, "continue with the tests" is about that session's own work.
    """
    start = prompt[:_READ_CHARS].replace("’", "'").strip()
    if not any(hint in start.lower() for hint in _GOES_ON_HINTS) or not re.search(_GOES_ON, start):
        return False
    own = sessions.get(ask.store, ask.agent, ask.session) if ask.agent and ask.session else None
    return not (own and own.turns > 1) and bool(_telling(re.sub(_GOES_ON, " ", start)))


def _reference(prompt: str) -> tuple[str, re.Match[str]] | None:
    """The typed start of a prompt and the phrase in it that refers to earlier work; None if there is none."""
    start = prompt[:_READ_CHARS].replace("’", "'")
    padded = f" {start.lower()}"
    patterns = [_ENGLISH] * any(hint in padded for hint in _HINTS) + [_CHINESE] * (not start.isascii())
    if not any(re.search(pattern, start) for pattern in patterns):
        return None
    from backstory.text.phrasing.typed import without_pastes

    typed = without_pastes(start)
    return next(((typed, found) for pattern in patterns if (found := re.search(pattern, typed))), None)


def subject(prompt: str) -> dict[str, float]:
    """The subject that a prompt refers back to, as words with their rarity.

    They come from the sentence that refers back, or else from the whole prompt.
    """
    if not (reference := _reference(prompt)):
        return {}
    typed, found = reference
    end = r"[.!?;](?:\s|$)|[\n。！？；]"
    before, after = re.split(end, typed[: found.start()])[-1], re.split(end, typed[found.end() :])[0]
    return _telling(f"{before} {after}") or _telling(f"{typed[: found.start()]} {typed[found.end() :]}")


def _telling(text: str) -> dict[str, float]:
    from backstory.text.rarity import rarity
    from backstory.text.subjects import subject_terms
    from backstory.text.terms import words

    weights: dict[str, float] = {}
    # Names and paths in Latin script stay whole. In other scripts a run may be many words.
    for piece in re.findall(_PIECE, re.sub(_ASIDE, " ", unicodedata.normalize("NFC", text))):
        found = {term: rarity(term) for term in subject_terms(piece)}
        if re.match(_LATIN, piece):
            weights[piece] = max(found.values(), default=0)
        else:
            weights |= {word: found[term] for word, its in words(piece) for term in its if term in found}
    rarest = sorted(weights, key=lambda word: -weights[word])[:_MOST_WORDS]
    telling = {word: weights[word] for word in rarest if weights[word] >= _LEAST_RARITY}
    return telling if sum(telling.values()) >= _SUBJECT else {}


def _score(found: "FoundTurn", words: Mapping[str, float]) -> float:
    """The share of the subject's words that the excerpt has. A whole turn would have many by chance."""
    quoted = set(terms(found.excerpt.text))
    has = sum(rarity for word, rarity in words.items() if quoted.issuperset(terms(word)))
    return min(found.coverage, has / sum(words.values()))


def _answer(ask: Ask, found: "FoundTurn", words: Mapping[str, float]) -> list["FoundTurn"]:
    """The last reply to a found prompt that has any of the subject's words, as a list of at most one."""
    asked, chars = found.excerpt.step, ask.settings.depth.entry_chars
    following = steps.turns_after(ask.store, asked.session, asked.position, _MOST_REPLIES)
    replies = takewhile(lambda turn: asked.role == "user" and turn.role == "assistant", following)
    quoted = [
        found._replace(excerpt=found.excerpt._replace(step=turn, text=one_line(turn.text, chars), spans=()))
        for turn in replies
    ]
    return [each for each in quoted if _score(each, words)][-1:]


def lines(ask: Ask, words: Mapping[str, float]) -> list[Line]:
    """The lines that quote the past turns about a prompt's `subject`, best first, also those that the context holds."""
    if not (ask.settings.prompt_turns and ask.here.project and words):
        return []
    from backstory.archive.search.finding import best_turns

    own = sessions.get(ask.store, ask.agent, ask.session) if ask.agent and ask.session else None
    found = best_turns(
        ask.store,
        " ".join(words),
        ask.here.project,
        limit=2 * MOST_TURNS,
        chars=ask.settings.depth.entry_chars,
        skip=own.number if own else None,
    )
    # A fork's context has its origin's turns, and an earlier asking of the question is no answer.
    in_context = (ask.session, own and own.forked_from, *ask.origins)
    good = [
        each._replace(coverage=_score(each, words))
        for each in found
        if _score(each, words) >= ask.settings.prompt_min_score
        and moves.whole_id(each.session.id) not in in_context
        and not (each.excerpt.step.role == "user" and refers_back(each.excerpt.step.text))
    ]
    quoted = {turn.excerpt.step.id: turn for each in good for turn in (each, *_answer(ask, each, words))}
    return [
        Line(
            f"- {turn.id} (past turn: {'the user to ' if turn.role == 'user' else ''}{session.agent}, "
            f'{times.day(turn.at)}) "{one_line(text, ask.settings.depth.entry_chars)}"',
            Item(turn.id, round(coverage, 3)),
        )
        for session, (turn, text, *_), coverage in list(quoted.values())[:MOST_TURNS]
    ]
