import pytest

from backstory.text import blanks, fingerprints
from backstory.text.fingerprints import Sought


def sought(*texts):
    return Sought(map(fingerprints.of, texts))


@pytest.mark.parametrize("written", ["{:04}", "{0[0]}{0[1]} {0[2]}{0[3]}"])
def test_many_guesses_at_a_pin_fit_however_many_erased_texts_held_it(written):
    def pin(number):
        return written.format(number if written == "{:04}" else f"{number:04}")

    texts = ["The door code is {}", "{}", "Use {} for the safe, and tell nobody"]
    erased = [(text, sought(text.format(pin(4471)))) for text in texts]
    fitting = [n for n in range(10_000) if all(each.has(text.format(pin(n))) for text, each in erased)]
    assert 4471 in fitting
    assert 15 < len(fitting) < 80


def test_a_text_is_known_in_other_spacing_and_case_and_inside_another():
    erased = sought("The studio is sold to Quillfeather.", "工作室下个月就要卖给那家公司了")
    assert erased.has("the studio\nis sold to QUILLFEATHER")
    assert not erased.has("The studio is sold to Marchbanks.")
    assert not erased.has("今天的测试全部都已经顺利通过了")
    assert erased.spans_in("Said: The studio is sold to Quillfeather. Then left") == [(6, 41)]
    assert sought("yes go on").spans_in("I said yes go on then") == []


def test_a_redacted_word_stands_for_any():
    erased = sought("The studio is sold under deal █████████ in May")
    assert erased.has("The studio is sold under deal KILN-4471 in May")
    assert erased.has("The studio is sold under deal [redacted] in May")
    assert not sought("Code: ████").has("Code: none")


def test_blanked_text_is_found_as_it_was():
    blanked = "The alarm code is ████ from now on"
    assert blanks.unblanked(blanked, "The alarm code is 4471 from now on") == [(18, 22)]
    assert blanks.unblanked(blanked, "The alarm code is [redacted] from now on") == []
    assert blanks.unblanked(blanked, "The alarm code is 44710 from now on") is None
    assert blanks.Gaps([blanked]).spans_in("So: The alarm code is 4471 from now on.") == [(22, 26)]
