"""Generate a HOME of agents' logs with the shape of real use: python -m benchmarks.kit.corpus FOLDER MEGABYTES

The shape is that of 437 Claude Code and 94 Codex sessions of real work: sessions, prompts and lines have
their sizes, and dialogue, tool input and tool output their shares of the bytes. The words are made up.
"""

import argparse
import json
import math
import random
import shutil
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from benchmarks.kit.corpus_logs import ClaudeCode, Codex, Log
from benchmarks.kit.corpus_text import Writer, sample

PROJECTS = (
    "acme",
    "billing",
    "storefront",
    "ingest",
    "mobile",
    "infra",
    "docs",
    "analytics",
    "gateway",
    "tools",
)
LONG_SESSION_TURNS = 5000

_VERSION = 1
_MANIFEST = "corpus.json"
_LAST_DAY = 1_797_724_800  # 2026-12-20
_YEAR = 365 * 86_400
_CODEX_SHARE = 94 / 531
_LONG_SESSION_FROM_MEGABYTES = 2000


def generate(folder: Path, megabytes: int, *, seed: int = 1, one_log: bool = False) -> Path:
    """Returns `folder`, as a HOME whose projects are `code/NAME`. The same corpus is not written twice.

    From 2 GB on, one session has 5,000 turns. With `one_log`, a single session is the whole corpus.
    """
    folder = folder.resolve()
    recipe = {
        "version": _VERSION,
        "megabytes": megabytes,
        "seed": seed,
        "one_log": one_log,
        "home": str(folder),
    }
    if (folder / _MANIFEST).exists():
        if manifest(folder).get("recipe") == recipe:
            return folder
        shutil.rmtree(folder)
    elif folder.exists() and any(folder.iterdir()):
        raise SystemExit(f"{folder} is not empty, and holds no generated corpus.")
    for project in PROJECTS:
        (folder / "code" / project).mkdir(parents=True)
    (folder / _MANIFEST).write_text("{}")
    (folder / _MANIFEST).write_text(
        json.dumps({"recipe": recipe, **_write(folder, megabytes, seed, one_log)})
    )
    return folder


def manifest(folder: Path) -> dict:
    """How many bytes and sessions a corpus has, the shares of its bytes, and the id of its `long_session`."""
    return json.loads((folder / _MANIFEST).read_text())


def _write(folder: Path, megabytes: int, seed: int, one_log: bool) -> dict:
    rng = random.Random(seed)
    writer, target = Writer(rng), megabytes * 1_000_000
    shares: dict[type[Log], Counter[str]] = {ClaudeCode: Counter(), Codex: Counter()}
    written, sessions, long_session = 0, 0, None
    while written < target:
        long = not sessions and (one_log or megabytes >= _LONG_SESSION_FROM_MEGABYTES)
        kind = Codex if rng.random() < _CODEX_SHARE and not long else ClaudeCode
        project = rng.choices(PROJECTS, [1 / rank for rank in range(1, len(PROJECTS) + 1)])[0]
        started = _LAST_DAY - _YEAR * (1 - written / target)
        log = kind(rng, writer, str(folder / "code" / project), started, shares[kind])
        if long:
            turns = megabytes * 40 if one_log else LONG_SESSION_TURNS
            long_session, counts = log.id, (turns // 6, turns - turns // 6, turns * 2)
        else:
            counts = _counts(rng)
        size = _save(folder / log.path(), log.conversation(*counts), target if one_log else math.inf)
        shares[kind]["all"] += size
        written, sessions = written + size, sessions + 1
    by_agent = {
        kind.__name__: {name: n / each["all"] for name, n in each.items()} for kind, each in shares.items()
    }
    return {"bytes": written, "sessions": sessions, "long_session": long_session, "shares": by_agent}


def _counts(rng: random.Random) -> tuple[int, ...]:
    """Prompts, replies and tool calls. They grow together, so all three come from one draw."""
    draw = rng.getrandbits(32)
    return tuple(sample(random.Random(draw), *each) for each in ((4, 15, 36), (21, 84, 171), (51, 189, 355)))


def _save(path: Path, lines: Iterable[str], most: float) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    size = 0
    with path.open("wb") as file:
        for line in lines:
            if (size := size + file.write(line.encode())) >= most:
                break
    return size


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("megabytes", type=int)
    arguments = parser.parse_args()
    print(json.dumps(manifest(generate(arguments.folder, arguments.megabytes)), indent=2))
