import json
import re
import subprocess
import sys

from support.user import REPOSITORY

_STEMS = """
import json, sys
if sys.argv[1] == "pure":
    sys.modules["Stemmer"] = None
from backstory.text.terms import terms
from backstory.text.writing import stemming
words = json.load(sys.stdin)
by_language = [stemming.in_language(word, each) for word in words[::5] for each in stemming.LATIN_LANGUAGES]
print(json.dumps(["snowballstemmer" in sys.modules, list(map(terms, words)), by_language]))
"""


def test_words_have_the_same_terms_with_the_stemmers_in_pure_python():
    data = sorted((REPOSITORY / "benchmarks" / "data").rglob("*.jsonl"))
    known = sorted({word for each in data for word in re.findall(r"[^\W\d_]{4,}", each.read_text("utf-8"))})
    words = json.dumps(known[:: len(known) // 2000])
    pure, usual = (
        json.loads(subprocess.check_output([sys.executable, "-c", _STEMS, kind], input=words, text=True))
        for kind in ("pure", "usual")
    )
    assert pure[0]
    assert pure[1:] == usual[1:]
