"""Finding a quotation among the words that the user typed, as opposed to pasted, reported or asked about."""

import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

from backstory.text.invisible import visible
from backstory.text.phrasing import typed
from backstory.text.quoting.stance import CLAUSE_END, any_of

_SEARCHED_CHARS = 100_000
# A quotation has this share of the clauses that it touches or, of a run-on sentence, this many letters.
_OF_ITS_CLAUSES = 0.6
_LONG = 40

_BREAK = re.compile(
    f"{CLAUSE_END}|{any_of('and but so then because und aber et mais pero и но')}", re.IGNORECASE
)
_REPORTING = re.compile(
    r"(?<!\bi )(?<!\bwe )(?<!\bi have )(?<!\bi've )(?<!\bi already )(?<!\bi just )(?<!我)(?:"
    + any_of(
        r"""says said saying wrote tells told claims? suggests suggested recommends according_to sagt steht schreibt
        laut dit selon dice según diz secondo говорит пишет написано""",
        "写着|写道|说[:：，]|と書|と言",
    )
    + ")",
    re.IGNORECASE,
)
_OWN_LIST = re.compile(
    any_of(
        r"""rules? remember preferences? from_now_on going_forward things notes? please regeln règles reglas regras
        правила""",
        "规则|记住|以后|要求|ルール|규칙",
    ),
    re.IGNORECASE,
)
_OF_OTHERS = re.compile(
    any_of(r"this these their its his her from(?!_now) found output errors? readme page"), re.IGNORECASE
)
# Codex calls a skill with "$name", which is no shell's prompt.
_SKILL = re.compile(r"\A\$(?=[a-z][a-z:-]{2,60} \w)")
_QUESTION = re.compile(r"[?？؟吗]\W*$")
_REQUEST = re.compile(
    any_of(
        r"(?:can|could|would|will)_(?:you|we) please kannst_du könntest_du peux-tu puedes можешь", "请|帮我"
    ),
    re.IGNORECASE,
)


class Located(NamedTuple):
    clauses: str  # those that the quotation touches, whole
    sentences: list[str]  # likewise


class Missing(NamedTuple):
    reason: str


NOT_TYPED = Missing("the quotation is not, word for word, in what the user typed")


def letters(text: str) -> str:
    """Only the letters and digits, since an agent that quotes often changes case and punctuation."""
    folded = unicodedata.normalize("NFKC", visible(text)).casefold()
    return "".join(each for each in folded if unicodedata.category(each)[0] in "LNM")


def locate(quotation: str, turn: str) -> Located | Missing:
    """Where a turn has the quotation as the user's own clause, or else why it has not."""
    sentences, wanted = own_sentences(turn), letters(quotation)
    clauses = [(number, clause) for number, sentence in enumerate(sentences) for clause in _clauses(sentence)]
    bare = [letters(clause) for _, clause in clauses]
    if not wanted or (start := "".join(bare).rfind(wanted)) < 0:
        return NOT_TYPED
    touched, place = [], 0
    for (number, clause), own in zip(clauses, bare, strict=True):
        if own and place < start + len(wanted) and start < place + len(own):
            touched.append((number, clause))
        place += len(own)
    whole = "".join(clause for _, clause in touched)
    around = sentences[touched[0][0] : touched[-1][0] + 1]
    if len(wanted) < min(_LONG, _OF_ITS_CLAUSES * len(letters(whole))):
        return Missing("the quotation is a fragment; give the user's whole sentence")
    stated = [each for each in around if not _QUESTION.search(each) or _REQUEST.search(each)]
    if not stated:
        return Missing("the user was asking, not telling")
    return Located(whole, stated)


def own_sentences(turn: str) -> list[str]:
    """The sentences of a turn, less what the user pasted, quoted or reported."""
    text = _SKILL.sub("/", visible(turn[:_SEARCHED_CHARS]))
    prose = typed.before_documents(typed.without_pastes(text)).strip()
    if len(prose) > typed.MAX_TYPED_CHARS:  # mostly a paste, perhaps after a typed paragraph
        prose = prose.partition("\n\n")[0]
    if len(prose) > typed.MAX_TYPED_CHARS:
        return []
    for opening in re.finditer(r"(?m)^.*[:：][ \t]*$", prose):
        last = typed.split(opening[0])[-1]
        if not _OWN_LIST.search(last) or _OF_OTHERS.search(last) or _REPORTING.search(last):
            prose = prose[: opening.end()]
            break
    found = typed.split(re.sub(r"\A(/[\w:-]+) ", r"\1; ", prose))
    return [typed.without_quotations(each) for each in found if not _REPORTING.search(each)]


def _clauses(sentence: str) -> list[str]:
    cuts = [0, *(place for each in _BREAK.finditer(sentence) for place in each.span()), len(sentence)]
    return [f"{sentence} "[start : end + (end == len(sentence))] for start, end in pairwise(cuts)]
