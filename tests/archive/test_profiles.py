"""Weighing a session's words."""

from hypothesis import given
from hypothesis import strategies as st

from backstory.archive.profiles import weighed

TERMS = ["the", "file", "test", "deploy", "webhook", "saggar", "kiln", "glaze", "4100", "hous", "water"]


@given(st.dictionaries(st.sampled_from(TERMS), st.integers(1, 9)), st.integers(1, 5))
def test_the_heaviest_few_are_the_first_of_all(counts, most):
    assert list(weighed(counts, most).items()) == list(weighed(counts, len(TERMS)).items())[:most]
