"""Each gate by itself, on given scores."""

import pytest

from backstory.memory.entries import Draft, remember
from backstory.model import Scope
from backstory.recall.match.gates import Scored, stops
from backstory.settings import DEPTHS, Settings

HERE = Scope("prj_here")
TEXTS = [
    "Use pnpm",
    "Deploy on Fridays",
    "Money is in cents",
    "Redis is a cache",
    "Tests need Docker",
    "Log JSON",
]


@pytest.fixture
def scored(store):
    texts = iter(TEXTS)

    def make(score, scope=HERE, text=None, shared=("word",)):
        entry = remember(store, Draft(text or next(texts)), Scope(), keep_similar=True).entry
        return Scored(entry._replace(scope=scope), score, dict.fromkeys(shared, 1))

    return make


def gates(*ranked, held=(), **settings):
    return stops(ranked, HERE, Settings("", **settings), [each.entry.id for each in held], {})


def test_the_floor_is_a_setting(scored):
    ranked = scored(0.6), scored(0.59)
    assert gates(*ranked) == [None, "below the floor"]
    assert gates(*ranked, prompt_min_score=0.5) == [None, None]
    assert gates(*ranked, prompt_min_score=0.7) == ["below the floor"] * 2


def test_no_score_passes_without_a_shared_word_or_sets_the_tail(scored):
    assert gates(scored(0.99, shared=()), scored(0.61)) == ["no shared word", None]


def test_the_tail_is_relative_to_the_best(scored):
    assert gates(scored(0.95), scored(0.81), scored(0.8)) == [None, None, "far behind the best"]


def test_another_project_needs_a_tenth_more(scored):
    ranked = scored(0.7, Scope("prj_other")), scored(0.69, Scope("prj_other"))
    assert gates(*ranked) == [None, "below the floor for another project"]
    assert gates(*ranked, prompt_foreign_boost=False) == [None, None]


def test_a_domain_and_everywhere_have_the_plain_floor(scored):
    assert gates(scored(0.6, Scope(domain="python")), scored(0.6, Scope())) == [None, None]


def test_asking_again_brings_neither_the_same_nor_the_tail(scored):
    best, tail = scored(0.95), scored(0.7)
    assert gates(best, tail, held=[best]) == ["already handed over", "far behind the best"]


def test_of_near_duplicates_one_is_handed_over(scored):
    one = scored(0.9, text="The staging database is reset every night")
    other = scored(0.9, text="The staging database gets reset every night")
    assert gates(one, other) == [None, f"nearly the same as {one.entry.id}"]
    assert gates(one, other, held=[other]) == [f"nearly the same as {other.entry.id}", "already handed over"]


def test_the_depth_bounds_the_number_and_held_ones_take_no_place(scored):
    ranked = [scored(0.9) for _ in TEXTS]
    assert gates(*ranked) == [None] * 3 + ["past the best 3"] * 3
    assert gates(*ranked, depth=DEPTHS["deep"]) == [None] * 5 + ["past the best 5"]
    assert gates(*ranked, held=ranked[:2]).count(None) == 3
