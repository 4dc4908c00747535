"""Freezes a store of today's format, which every later version must open whole.

Run it once for each released format: python scripts/freeze_store.py
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).parents[1] / "tests"


def freeze(scratch: Path, stores: Path) -> Path:
    from support import rich_store
    from support.user import User

    from backstory.store import database

    user = User(scratch / "home")
    rich_store.fill(user)
    with database.open_store(str(user.data)) as store:
        folder = stores / f"format-{database.version(store)}"
    if folder.exists():
        raise SystemExit(f"{folder} is frozen already.")
    user.run("backup", scratch / "backup")
    folder.mkdir(parents=True)
    shutil.copy(scratch / "backup" / "backstory.db", folder)
    expected = json.dumps(rich_store.answers(user), indent=1, ensure_ascii=False)
    (folder / "expected.json").write_text(expected + "\n", encoding="utf-8")
    return folder


if __name__ == "__main__":
    sys.path.insert(0, str(TESTS))
    with tempfile.TemporaryDirectory() as temporary:
        print(freeze(Path(temporary), TESTS / "stores"))
