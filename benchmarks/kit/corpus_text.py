"""Made-up text with the statistics of real sessions: a few very common words, and a long tail of rare ones."""

import json
import math
import random
from itertools import accumulate

# Commonest first.
_WORDS = """the to a and is in of I it that for this with now let me on not be we test file are from so but you
an as at will if by all run check code fix add can has use no change error new then when have update one
only should which function first was into read build need out also each what see before after make work same
call return type config case set name line value data user path request server branch commit state issue list
time still does because fail pass look how two both remove missing default instead find create write existing
method import module version result handle message field start service client response query log check table
session api schema route handler event model cache key job queue token database index migration worker retry
timeout deploy lock thread parse render component package script docker auth header payload connection memory
transaction column endpoint fixture mock lint format merge rebase release dependency permission validation
invalidation serializer webhook scheduler pagination rollback latency throttle password secret race flaky leak
encoding timezone overflow regression benchmark profile deadlock idempotent backoff sharding checksum""".split()  # noqa: SIM905
_SYLLABLES = [a + b + c for a in "bcdfghklmnprstvw" for b in "aeiou" for c in ("", "", "n", "r", "l", "t")]
_CHINESE = (
    "上次我们讨论过这个问题",
    "数据库迁移失败了",
    "请修复死锁",
    "把缓存清掉再试一次",
    "这个测试不稳定",
)
_VOCABULARY = 60_000
_TOPIC_WORDS = 40
_BULK_LINES = 60_000
_Z90, _Z99 = 1.2816, 2.3263


def sample(rng: random.Random, p50: float, p90: float, p99: float) -> int:
    """A whole number from a long-tailed distribution with these percentiles."""
    z = min(rng.gauss(0, 1), 3.2)
    if z <= _Z90:
        return max(1, round(p50 * math.exp(z * math.log(p90 / p50) / _Z90)))
    return round(p90 * math.exp((z - _Z90) * math.log(p99 / p90) / (_Z99 - _Z90)))


class Writer:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self.words = list(dict.fromkeys(_WORDS))
        self._nouns = self.words[70:]
        self.words += [self._rare_word() for _ in range(_VOCABULARY)]
        self._weights = list(accumulate(1 / (rank + 2.7) ** 1.12 for rank in range(len(self.words))))
        self._topic = self.words[:1]
        self._files = ["README.md"]
        lines = [self._code_line() for _ in range(_BULK_LINES)]
        self._bulk = "".join(json.dumps(line + "\n")[1:-1] for line in lines)

    def _rare_word(self) -> str:
        rng = self._rng
        first, second = rng.sample(self._nouns, 2)
        made_up = "".join(rng.choices(_SYLLABLES, k=rng.randint(2, 3)))
        spellings = (made_up, f"`{first}_{second}`", first + second.title(), f"#{rng.randint(1, 9999)}", "—")
        return rng.choices(spellings, (80, 9, 7, 3, 1))[0]

    def _code_line(self) -> str:
        a, b, c, d = (
            word.strip("`#") for word in self._rng.choices(self.words, cum_weights=self._weights, k=4)
        )
        shapes = (
            f"    {a} = {b}.{c}({d})",
            f'        raise Error("{a} {b} {c}: {d}")',
            f"# {a} {b} {c} and {d}",
        )
        return self._rng.choice(shapes)

    def change_topic(self) -> None:
        """A session keeps coming back to a few words and files."""
        rng = self._rng
        self._topic = [*rng.sample(self._nouns, 6), *rng.sample(self.words[200:5000], _TOPIC_WORDS)]
        self._files = [
            f"src/{rng.choice(self._nouns[-60:])}/{rng.choice(self._nouns)}.{rng.choice(('py', 'ts', 'go'))}"
            for _ in range(12)
        ]

    def prose(self, chars: int) -> str:
        rng, count = self._rng, max(1, chars // 6)
        words = rng.choices(self.words, cum_weights=self._weights, k=count)
        for index in range(rng.randrange(8), count, 8):
            words[index] = rng.choice(self._topic)
        for index in range(13, count, 14):
            words[index] += rng.choice((".", ".", ",", ":", ".\n\n-"))
        if rng.random() < 0.02:
            words.append(rng.choice(_CHINESE))
        return " ".join(words)

    def path(self) -> str:
        return self._rng.choice(self._files)

    def command(self) -> str:
        rng, word = self._rng, self._rng.choice(self._topic).strip("`#")
        shapes = (
            f"pytest {self.path()} -k {word} -x -q 2>&1 | tail -{rng.randint(5, 80)}",
            f'grep -rn "{word}" src --include="*.py" | head -{rng.randint(5, 80)}',
            f"sed -n '{rng.randint(1, 200)},{rng.randint(201, 600)}p' {self.path()}",
            f'git add {self.path()} && git commit -m "{self.prose(sample(rng, 80, 400, 900))}"',
            f"git show {rng.getrandbits(160):040x} --stat",
            f"python - <<'EOF'\n{json.loads(self.bulk(sample(rng, 200, 800, 2000)))}\nEOF",
        )
        return rng.choice(shapes)

    def bulk(self, size: int) -> str:
        """Code or tool output of about this many bytes, as a JSON string."""
        size = min(size, len(self._bulk) // 2)
        start = self._bulk.index(" ", self._rng.randrange(len(self._bulk) - size - 200))
        return f'"{self._bulk[start : self._bulk.index(" ", start + size)]}"'
