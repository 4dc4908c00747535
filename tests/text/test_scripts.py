"""Finding the runs of each script in a text."""

from hypothesis import given
from hypothesis import strategies as st

from backstory.text.writing import scripts


@given(st.text("ab1  \n.—é\u0301яم\u200c死のก"))
def test_no_run_beyond_ascii_is_missed_or_cut(text):
    def beyond_ascii(found):
        return [run for run in found if not text[run[0] : run[1]].isascii()]

    assert beyond_ascii(scripts.runs_beyond_ascii(text)) == beyond_ascii(scripts.runs(text))
