"""Many processes on one store at once."""

import re
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from support.claude_log import ClaudeLog
from support.mcp_client import mcp_tools
from support.user import User
from trials.stores import contents, entry_ids, write_history

_ROUNDS = 3
_FIRST_RUNS = 20


def crowd(folder: Path, agents: int, counts: Counter[str]) -> None:
    user = User(folder / "home")
    user.env |= {"BACKSTORY_WORKER": "on", "HF_HUB_OFFLINE": "1"}
    user.remember("Never push to main", "--kind", "boundary", "--everywhere")
    shop, together = user.repository("shop"), threading.Barrier(agents, timeout=600)

    def work(number: int) -> tuple[bool, list[str]]:
        log, saved = ClaudeLog(user, f"s{number}", shop), []
        hook = partial(user.hook, cwd=shop, session=log.session)
        with mcp_tools(user, shop) as tools:
            together.wait()
            brief = hook("SessionStart", source="startup")
            for turn in range(_ROUNDS):
                hook("UserPromptSubmit", prompt=f"Step {turn} of task {number}")
                log.talk(f"Step {turn} of task {number}", "It is done.")
                reply = tools.call("remember", text=f"Task {number} needs step {turn}", force=True)
                saved += re.findall(r"ent_\w{12}", reply)[:1]
                hook("Stop")
                user.run("sync")
        return "Never push to main" in brief, saved

    try:
        with ThreadPoolExecutor(agents) as pool:
            briefed, saved = zip(*pool.map(work, range(agents)), strict=True)
    finally:
        user.settle()
        user.run("worker", "stop")
    acknowledged = {entry for each in saved for entry in each}
    assert len(acknowledged) == agents * _ROUNDS
    assert acknowledged <= entry_ids(user)
    found = contents(user)
    alone = User(user.home)
    alone.data = folder / "alone"
    alone.run("sync", env={"BACKSTORY_HOME": str(alone.data)})
    assert found == contents(alone), "the store differs from one that a single sync filled"
    logged = "".join(path.read_text() for path in user.data.glob("*.log"))
    counts.update({"agents": agents, "agents briefed": sum(briefed), "hooks": agents * (1 + 2 * _ROUNDS)})
    counts.update({"syncs": agents * _ROUNDS, "entries saved by MCP": len(acknowledged)})
    counts.update({"errors logged": len(errors := re.findall(r"Z error (.*)", logged))})
    counts.update(f"error: {each}" for each in errors)


def first_runs(folder: Path, rounds: int, counts: Counter[str]) -> None:
    for number in range(rounds):
        user = User(folder / f"home-{number}")
        write_history(user, 2)
        with ThreadPoolExecutor(_FIRST_RUNS) as pool:
            saved = set(pool.map(partial(_first_run, user), range(_FIRST_RUNS))) - {None}
        user.settle()
        assert len(saved) == _FIRST_RUNS // 2
        assert saved <= entry_ids(user)
        assert len(contents(user)[0]) == 3
        counts.update({"new homes": 1, "first runs": _FIRST_RUNS, "entries saved": len(saved)})


def _first_run(user: User, number: int) -> str | None:
    if number % 2:
        return user.remember(f"Note {number}", "--force")
    if number % 4:
        user.run("sync")
    else:
        user.hook("SessionStart", user.home, session=f"s{number}", source="startup")
    return None
