"""How a checked entry stands to what is known: it is new, a repeat, or a later contradiction."""

from collections.abc import Sequence
from typing import NamedTuple

from backstory.errors import InvalidInputError
from backstory.memory import conflicts
from backstory.memory.learn.checks import Checked
from backstory.memory.learn.known import Known
from backstory.model import RULE_KINDS
from backstory.store.memory.suggestions import Suggestion
from backstory.text.likeness import likeness, say_the_same
from backstory.text.quoting.locating import letters
from backstory.text.subjects import subject_terms


class Relation(NamedTuple):
    repeats: Known | None = None
    replaces: Known | None = None


def relation(new: Checked, known: Sequence[Known]) -> Relation:
    """Raises InvalidInputError for what the user rejected, and for a contradiction that may not replace."""
    terms = frozenset(subject_terms(new.text))
    related = [each for each in known if each.terms & terms]
    standing = [each for each in related if each.status != "rejected"]
    alike = [
        each
        for each in related
        if likeness(each.terms, terms) >= conflicts.SAME_MATTER or _is_noticed(each, new)
    ]
    opposed = [each for each in standing if each.item.id == new.supersedes]
    opposed += [each for each in standing if each in alike and _contradicts(each, new)]
    old = next((each for each in opposed if not _is_noticed(each, new)), None)
    same = [each for each in alike if _is_same(each, new) and (each != old or each.item.text == new.text)]
    same += [each for each in standing if each.item.id == new.repeats and not _contradicts(each, new)]
    if any(each.status == "rejected" for each in same):
        raise InvalidInputError("the user has rejected or forgotten this")
    twin = min(same, key=lambda each: (each.status != "saved", _is_noticed(each, new)), default=None)
    # A sentence that was only noticed says nothing of what it contradicts.
    if twin and not _is_noticed(twin, new):
        return Relation(repeats=twin)
    if old and new.at <= old.at:
        raise InvalidInputError(f"{old.item.id} says otherwise, and is later")
    if old and old.item.kind in RULE_KINDS and not new.is_the_users:
        raise InvalidInputError(f"only the user's own words can replace {old.item.id}")
    return Relation(twin, old)


def _is_same(known: Known, new: Checked) -> bool:
    return _is_noticed(known, new) or (
        say_the_same(known.item.text, new.text) and not _contradicts(known, new)
    )


def _is_noticed(known: Known, new: Checked) -> bool:
    """Whether it is the quoted sentence itself, which was suggested without a model."""
    item = known.item
    return (
        isinstance(item, Suggestion)
        and item.reason in ("rule", "correction")
        and new.sources[0].id in item.turns
        and (letters(item.text) in letters(new.quotation) or letters(new.quotation) in letters(item.text))
    )


def _contradicts(known: Known, new: Checked) -> bool:
    return conflicts.take_sides(known.item.text, new.text) or conflicts.differ_in_number(
        known.item.text, new.text
    )
