"""What a text is for and what it is against, told by its words of negation."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from backstory.text.subjects import subject_terms


def any_of(words: str, unspaced: str = "") -> str:
    """A pattern for any of the words, where _ is a space, or for `unspaced` anywhere within a word."""
    whole = "|".join(words.split()).replace("_", " ").replace("'", "['’]?")
    return rf"(?:(?<![\w-])(?:{whole})(?![\w-]){unspaced and '|'}{unspaced})"


CLAUSE_END = r"[,;:!?.]+(?=\s|$)|[，；：、。！？،؛؟।()（）—–\n]| - |(?<=[\u0e00-\u0e7f]) (?=[\u0e00-\u0e7f])"
_NOT = any_of(
    r"""never not no nor neither nothing cannot (?:do|does|did|ca|wo|should|must|is|are|would|need)n't
    nie niemals nicht kein\w* ne pas jamais aucune? nunca jamás não nem non mai niet nooit geen inte aldrig
    ikke aldri älä nigdy nikdy nu niciodată soha nem ніколи не ни нет никогда нельзя μην μη δεν
    ποτέ لا لن ليس אל לא אין
    هرگز نباید jangan tidak bukan không đừng""",
    "不要|不能|不许|不准|不得|不用|禁止|严禁|(?<![特区分类级识个性])别|勿|不(?![同过仅错然])|没有|无需|ห้าม|อย่า(?!ง)|ไม่",
)
# Each turns what follows around: "don't skip the tests" is for them.
_TURNING = any_of(
    r"""avoid\w* stop\w* skip\w* ignor\w+ disabl\w+ forget\w*
    bypass\w* omit\w* forbid\w* ban prohibit refrain hate dislike
    vermeide\w* évite\w* evit[ae]\w* избега\w+""",
    "避免|跳过|忘记|忘了|停止",
)
_WITHOUT = any_of("without ohne sans sin sem senza zonder bez без")
_INSTEAD = any_of(
    r"instead_of than over statt anstatt anstelle au_lieu plutôt_que en_(?:vez|lugar)_de em_vez_de invece_di вместо",
    "而不是|而非",
)
# Each makes what came before depend on what follows: "never push before the tests pass".
_PROVIDED = any_of("before unless until except bevor avant antes")
# These deny their whole clause, as languages do that put the negation last.
_DENIED = any_of(
    r"""forbidden banned prohibited disallowed deprecated verboten interdite?s? prohibid[oa]s? proibid[oa]s? запрещ\w+
    asla değil yasak \w{3,}m[ae]y[ıi]n(?:[ıi]z)? मत नहीं 안 못 마 마라 마세요""",
    "ない|ません|禁止(?![\u4e00-\u9fff])|だめ|ダメ|やめ|避け|[うくすつぬむるぐぶ]な$|지 ?마|지 ?말|않|금지",
)
_MARKER = re.compile(
    f"(?P<instead>{_INSTEAD})|(?P<no>{_NOT})|(?P<turn>{_TURNING})|(?P<without>{_WITHOUT})|(?P<provided>{_PROVIDED})"
    f"|(?P<anew>{any_of('but only because since so then aber sondern mais pero sino но')})"
)
_AUXILIARY = re.compile(r"\b(?:is|are|must|should|may|can|shall)\s*$")
_IS_DENIED = re.compile(_DENIED)
_LEFT_OPEN = re.compile(r"\b(?:never|ever|do not|don['’]?t|must not|niemals|jamais|nunca|никогда)\s*$")
_LISTED = re.compile(r"\s*(?:n?or .*|\S+(?: (?:n?or|and) .*)?)\s*")


class Stance(NamedTuple):
    """A text's terms by how it stands to them. A term may be in both, or in neither."""

    favoured: set[str]
    opposed: set[str]

    def conflicts(self, other: "Stance") -> set[str]:
        """The terms that one is only for and the other only against."""
        return (self._only(self.favoured) & other._only(other.opposed)) | (
            self._only(self.opposed) & other._only(other.favoured)
        )

    def agreements(self, other: "Stance") -> set[str]:
        return (self.favoured & other.favoured) | (self.opposed & other.opposed)

    def _only(self, side: set[str]) -> set[str]:
        return side - (self.favoured & self.opposed)


def stance(sentence: str) -> Stance:
    found, is_open, ended_against = Stance(set(), set()), False, False
    for clause in filter(str.strip, re.split(CLAUSE_END, sentence.lower())):
        # A negation reaches across an aside ("never, ever, push") and along a list ("not npm, yarn or bun").
        carried = is_open or (ended_against and clause.isascii() and bool(_LISTED.fullmatch(clause)))
        for words, against in [(clause, True)] if _IS_DENIED.search(clause) else _stretches(clause, carried):
            ended_against = bool(against and subject_terms(words))
            if against is not None:
                (found.opposed if against else found.favoured).update(subject_terms(words))
        is_open = is_open or bool(_LEFT_OPEN.search(clause) and not subject_terms(clause))
    return found


def has_negation(words: str) -> bool:
    return bool(re.search(_NOT, words.lower()))


def _stretches(clause: str, against: bool) -> Iterator[tuple[str, bool | None]]:
    """The words between the markers, and whether the clause is against them; None where that is unclear."""
    start = 0
    for marker in _MARKER.finditer(clause):
        words, kind, is_last = (
            clause[start : marker.start()],
            marker.lastgroup,
            not clause[marker.end() :].strip(),
        )
        if kind == "no" and (
            is_last or _AUXILIARY.search(words) or marker[0].startswith(("is", "are", "must", "should"))
        ):
            yield words, True  # "npm must not be used"
        elif (against and kind in ("without", "provided")) or (
            kind == "no" and marker[0] not in ("not", "never", "no")
        ):
            yield words, None
        else:
            yield words, against
        start = marker.end()
        against = not against if kind in ("turn", "without") else kind in ("no", "instead")
    yield clause[start:], against
