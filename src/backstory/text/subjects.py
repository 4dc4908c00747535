"""The terms that say what a sentence is about, as opposed to those that any sentence might have."""

import re
from collections.abc import Callable
from functools import cache

from backstory.text.terms import terms

_ENGLISH = """a about after again all already also always am an and any anything anymore are as at back be because
been before being both but by can could did didn do does doesn doing don done dont each else ever every for
from get go going got had has have he her here him his how if in instead into is isn it its just let like ll
make me more must my need never no not now of off ok okay on once one only or other our out over please pls
rather re really same she should so some something still stop stuff such sure than thanks that the their them
then there these they thing this those though to too up us use used ve very want was way we well were what
when where which while who why will with would yes yet you your"""
_CHINESE = (
    "我们|你们|这个|那个|这里|那里|这样|那样|这种|一下|一个|什么|怎么|为什么|不要|不能|不是|可以|应该|已经|还是|就是|"
    "使用|[的了吗呢吧啊呀我你他它请都也就还再又把被给和是在有这那别不用要]"
)


@cache
def _common() -> frozenset[str]:
    return frozenset(terms(_ENGLISH))


def is_subject(term: str) -> bool:
    """Whether a term is more than English grammar."""
    return term not in _common()


def subject_terms(text: str, split: Callable[[str], list[str]] = terms) -> list[str]:
    """In order, without repeats."""
    if not text.isascii():
        text = re.sub(_CHINESE, " ", text)
    return [term for term in dict.fromkeys(split(text)) if term not in _common() and len(term) > 1]
