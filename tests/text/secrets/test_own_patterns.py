import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backstory.errors import InvalidInputError
from backstory.text.secrets import custom_patterns
from backstory.text.secrets.redact import redact


@pytest.fixture
def use(monkeypatch):
    def patterns(*given):
        monkeypatch.setattr(custom_patterns, "configured", lambda: custom_patterns.compiled(given))

    return patterns


@given(
    st.lists(st.sampled_from(["ACME-", "47", " ", "é", "发票", "\ud800", "x" * 900, "1" * 900]), max_size=20)
)
def test_matches_are_found_in_long_texts_with_wide_characters(use, pieces):
    use(r"ACME-\d+")
    text = "".join(pieces)
    assert custom_patterns.spans(text) == [match.span() for match in re.finditer(r"ACME-\d+", text)]


def _joined(parts):
    repeats = st.sampled_from(["*", "+", "?", "{2}", "{1,3}", "{2,}", "*?", "+?", "??", "{1,3}?"])
    # A repeated part takes a character, since engines differ in how they leave a loop that takes none.
    repeated = st.builds("(?:{}[ab]){}".format, parts, repeats)
    return st.builds("{}{}".format, parts, parts) | st.builds("(?:{}|{})".format, parts, parts) | repeated


PATTERNS = st.recursive(st.sampled_from(["a", "b", "", ".", "[^a]", r"\w", r"\b", "^", "(?m:$)"]), _joined)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(PATTERNS, PATTERNS, st.text("aab \né", min_size=3, max_size=14))
def test_matches_are_those_of_a_backtracking_engine(use, before, secret, text):
    use(pattern := f"{before}(?P<secret>{secret}.)")
    assert custom_patterns.spans(text) == [
        each.span("secret") for each in re.finditer(pattern, text, re.ASCII)
    ]


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        (r"\bk-\d+", "密钥k-1٢", ["k-1"]),
        (r"(?i)пароль", "ПАРОЛЬ", ["ПАРОЛЬ"]),
        (r"a(?i)b|c", "Ab aB C", ["aB", "C"]),
        (r"(?i:a(?-i)b)c", "AbC ABc Abc", ["Abc"]),
        (r"\p{Greek}+\p{^L}\pN", "abγδ-7", ["γδ-7"]),
        (r"[[:upper:]][[:^alpha:]]", "É1 A1", ["A1"]),
        (r"[]a&&[\d-]+", "x]a&[1-x", ["]a&[1-"]),
        (r"[^\W\d]\s\S", "a\vb 1 c d", ["b 1", "c d"]),
        (r"\Qa.*\E\x{e9}\x41\101\t", "a.*éAA\t", ["a.*éAA\t"]),
        (r"(?U)<.+>", "<a><b>", ["<a>", "<b>"]),
        (r"(?s)a.b$", "a\nb a\nb", ["a\nb"]),
        (r"a$|b\z", "a\n", []),
        (r"{a{,2}", "{a{,2}", ["{a{,2}"]),
        (r"(?<secret>a)?b", "b ab", ["a"]),
    ],
)
def test_the_syntax_is_that_of_re2(use, pattern, text, found):
    use(pattern)
    assert [text[start:end] for start, end in custom_patterns.spans(text)] == found


def test_a_group_named_secret_is_all_that_goes(use):
    use(r"(?i)patient (?P<secret>\d+)", "redact")
    assert redact("Patient 4711 called") == "Patient [redacted] called"


def test_a_pattern_that_would_backtrack_for_ever_ends(use):
    use("(a+)+b")
    assert redact("a" * 100_000) == "a" * 100_000
    assert redact("a" * 20_000 + " ab") == "a" * 20_000 + " [redacted]"


@pytest.mark.parametrize(
    ("patterns", "cause"),
    [
        (("(",), "is refused"),
        (("(?=a)b",), r"begins with \(\?=a"),
        ((r"(a)\1",), "unknown escape"),
        ((r"\p{Klingon}",), "property not found"),
        (("(a{900}){20}",), "10,000 steps"),
        ((r"\d*",), "empty text"),
        (("a",) * 101, "at most 100"),
        (("a" * 1001,), "1,000"),
    ],
)
def test_a_bad_pattern_is_named(patterns, cause):
    with pytest.raises(InvalidInputError, match=cause):
        custom_patterns.compiled(patterns)
