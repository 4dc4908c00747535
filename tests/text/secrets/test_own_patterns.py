import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory.errors import InvalidInputError
from backstory.text.secrets import custom_patterns
from backstory.text.secrets.redact import redact


@pytest.fixture
def use(monkeypatch):
    def patterns(*given):
        monkeypatch.setattr(custom_patterns, "configured", lambda: custom_patterns.compiled(given))

    return patterns


@given(st.lists(st.sampled_from(["ACME-", "47", " ", "é", "发票", "x" * 4090, "1" * 9000]), max_size=20))
def test_matches_are_found_across_windows_and_wide_characters(use, pieces):
    use(r"ACME-\d+")
    text = "".join(pieces)
    assert custom_patterns.spans(text) == [match.span() for match in re.finditer(r"ACME-\d+", text)]


def test_a_group_named_secret_is_all_that_goes(use):
    use(r"(?i)patient (?P<secret>\d+)", "redact")
    assert redact("Patient 4711 called") == "Patient [redacted] called"


def test_a_pattern_that_would_backtrack_for_ever_ends(use):
    use("(a+)+b")
    assert redact("a" * 100_000) == "a" * 100_000


@pytest.mark.parametrize(
    ("patterns", "cause"),
    [
        (("(",), "is refused"),
        ((r"\d*",), "empty text"),
        (("a",) * 101, "at most 100"),
        (("a" * 1001,), "1,000"),
    ],
)
def test_a_bad_pattern_is_named(patterns, cause):
    with pytest.raises(InvalidInputError, match=cause):
        custom_patterns.compiled(patterns)
