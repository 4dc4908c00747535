"""Whether the user's words support a text, or take it back. Words are compared, not understood."""

import re

from backstory.text.invisible import visible
from backstory.text.phrasing import typed
from backstory.text.quoting.glossary import glossed, is_chinese
from backstory.text.quoting.locating import Located
from backstory.text.quoting.stance import CLAUSE_END, Stance, any_of, has_negation, stance
from backstory.text.subjects import subject_terms

_OTHER_MATTER = "the quotation is about something else, or in another language"
_OPPOSITE = "the user's sentence seems to say the opposite"
_MORE = "the entry says more than the user did; keep it close to their words"
# The least share of the quotation's terms that the entry has, and of the entry's that the user's sentences have.
_OF_QUOTATION = 1 / 3
_OF_ENTRY = 1 / 4


def _pattern(words: str, unspaced: str = "") -> re.Pattern[str]:
    return re.compile(any_of(words, unspaced), re.IGNORECASE)


_PASSING = _pattern(
    r"""for_now right_now this_time this_once just_once today tonight for_the_moment diesmal heute cette_fois
    aujourd'hui esta_vez hoy сегодня""",
    "暂时|这次|今天|今回|이번",
)
_LOCAL = _pattern(
    r"""here (?:this|our)_(?:repo|repository|project|codebase)
    hier diesem_\w+ ici ce_(?:projet|dépôt) aquí este_\w+ здесь""",
    "这个项目|本项目|这个仓库|このプロジェクト",
)
_CONDITION = re.compile(
    any_of("if unless only_(?:when|after) wenn falls si если", "如果|除非") + r"[^,;.，。]*", re.IGNORECASE
)
_WITHDRAWING = _pattern(
    r"""drop forget remove delete scrap discard retire obsolete outdated wrong vergiss lösche oublie supprime
    olvida
    borra забудь удали""",
    "忘掉|删掉|删除|取消|作废|忘れて",
)
_LAPSED = _pattern(r"no_longer any_?more nicht_mehr больше_не", "不再")
_A_RULE = _pattern(
    r"rules? entry memory note preference boundary forget ent\w[0-9a-f]+ regel règle regla правило",
    "规则|记忆|ルール",
)
_JOINING = re.compile(f"{CLAUSE_END}|{any_of('and but also plus then und et')}", re.IGNORECASE)
_ORDERING = re.compile(
    any_of(
        r"always never must may without freely? immer nie toujours jamais siempre nunca всегда никогда",
        "总是|永远|必须",
    )
    + r"|^\s*"
    + any_of(
        "skip ignore disable bypass force push delete drop run send upload deploy merge approve don't do_not"
    ),
    re.IGNORECASE,
)


def unsupported(said: Located, text: str, *, everywhere: bool = False, besides: str = "") -> str | None:
    """Why the user's words do not support the text of an entry, or None if they do.

    `besides` is what the user typed in the entry's other sources. It may fill the entry out, but not with orders.
    """
    context = " ".join(said.sentences)
    if _PASSING.search(context) and not _PASSING.search(text):
        return "the user said that for the moment only"
    if everywhere and _LOCAL.search(context):
        return "the user said that of this project, not of all"
    said, text = _in_one_language(said, text)
    quoted, known, written = _terms(said.clauses), _terms(" ".join(said.sentences)), _terms(text)
    shared = quoted & written
    if not shared or (len(shared) < 3 and len(shared) < _OF_QUOTATION * len(quoted)):
        return _OTHER_MATTER
    theirs, ours = _stance(said.sentences), _stance(typed.split(text))
    if theirs.conflicts(ours) or not (theirs.agreements(ours) or (theirs.opposed and ours.opposed)):
        return _OPPOSITE
    if any(
        _terms(each[0]) and not _terms(each[0]) & written
        for each in _CONDITION.finditer(" ".join(said.sentences))
    ):
        return "the entry leaves out the user's condition"
    if len((known | _terms(besides)) & written) < _OF_ENTRY * len(written) or _adds_an_order(text, known):
        return _MORE
    # One word in common says little when each has others of its own.
    return _OTHER_MATTER if len(shared) == 1 and quoted - written and len(written - known) > 1 else None


def mentions(said: Located, text: str) -> bool:
    """Whether the user's sentences are about the same thing as the text."""
    said, text = _in_one_language(said, text)
    return bool(_terms(" ".join(said.sentences)) & _terms(text))


def withdraws(said: Located, text: str, name: str) -> bool:
    """Whether the user takes back the entry that has this text and id, by saying so or by saying the opposite."""
    context = " ".join(said.sentences)
    if _PASSING.search(context) or not (name[:8] in context or mentions(said, text)):
        return False
    if (verb := _WITHDRAWING.search(context)) and _A_RULE.search(context):
        return not has_negation(re.split(CLAUSE_END, context[: verb.start()])[-1])  # "don't drop that rule"
    if _LAPSED.search(context) and _A_RULE.search(context):
        return True
    said, text = _in_one_language(said, text)
    theirs, ours = _stance(said.sentences), _stance(typed.split(text))
    return len(theirs.conflicts(ours)) > max(len(theirs.agreements(ours)), (len(_terms(text)) - 1) // 2)


def _in_one_language(said: Located, text: str) -> tuple[Located, str]:
    text = visible(text)
    if is_chinese(said.clauses) == is_chinese(text):
        return said, text
    return Located(glossed(said.clauses), [glossed(each) for each in said.sentences]), glossed(text)


def _terms(text: str) -> set[str]:
    return set(subject_terms(text))


def _stance(sentences: list[str]) -> Stance:
    whole = Stance(set(), set())
    for each in map(stance, sentences):
        whole.favoured.update(each.favoured)
        whole.opposed.update(each.opposed)
    return whole


def _adds_an_order(text: str, known: set[str]) -> bool:
    """Whether a clause of the text is an order or a permission, mostly about things that the user did not name."""
    orders = (_terms(clause) for clause in _JOINING.split(text) if _ORDERING.search(clause))
    return any(
        len(each - known) > max(1, 2 * len(each & known)) or (each and not each & known) for each in orders
    )
