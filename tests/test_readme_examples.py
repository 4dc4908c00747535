"""The README's examples are real output, made from the demo's data by the hook command and the command line."""

import subprocess
import sys

from support.user import REPOSITORY

# Every Python that the test starts runs this first. It stops the clock, and makes new ids the same each time.
PINNED = """
import hashlib, itertools, os, time
from backstory.store import database

time.time_ns = lambda: 1_790_000_000 * 10**9
counts = {}

def new_id(prefix):
    seed = f"{os.environ['ID_SEED']} {prefix} {next(counts.setdefault(prefix, itertools.count()))}"
    return f"{prefix}_{hashlib.sha256(seed.encode()).hexdigest()[:12]}"

database.new_id = new_id
"""
CREATE = "import os; from backstory.app.demo.history import create; create(os.environ['HOME'], os.environ)"
QUESTION = "did we choose Redis or Postgres?"


def examples(user, scratch):
    (scratch / "sitecustomize.py").write_text(PINNED)
    user.env |= {"PYTHONPATH": str(scratch), "ID_SEED": "demo"}
    subprocess.run([sys.executable, "-c", CREATE], env=user.env, check=True)
    here = user.home / "code" / "notifier"
    failure = {
        "tool_name": "Bash",
        "tool_input": {"command": "pnpm test"},
        "error": "Error: template cache is out of date",
    }
    return {
        "brief": user.hook("SessionStart", here, source="startup", env={"ID_SEED": "brief"}),
        "fix": user.hook("PostToolUseFailure", here, env={"ID_SEED": "fix"}, **failure),
        "search": f'$ backstory search "{QUESTION}"\n'
        + user.run("search", QUESTION, cwd=here).stdout.strip(),
    }


def test_the_readme_shows_what_backstory_prints(user, tmp_path):
    made = examples(user, tmp_path)
    assert made["brief"].count("soft bounces") == 1
    assert "pnpm templates:build" in made["fix"]
    assert "one transaction" in made["search"]
    readme = (REPOSITORY / "README.md").read_text("utf-8")
    missing = [text for text in made.values() if f"\n{text}\n" not in readme]
    assert not missing, "README.md should hold:\n\n" + "\n\n".join(missing)
