"""Has a model of your choice learn from a history's earlier sessions, and prints what it proposed, for a judge.

No label is shown or used, except that the later sessions are those whose prompts have labels.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.history import labels
from benchmarks.history.__main__ import DATA, chosen_folders
from benchmarks.history.scratch import Scratch
from benchmarks.history.timeline import Line

_JOURNAL = "reading.jsonl"


def prepare(history: Path, home: Path) -> None:
    """Make a HOME with the earlier sessions of a history."""
    prompts = [json.loads(line) for line in (history / "prompts.jsonl").read_bytes().splitlines()]
    later = {each["session"] for each in prompts if each.get("relevant") is not None}
    ends = {each["session"]: each["at"] for each in prompts if each["session"] not in later}
    home.mkdir(parents=True)
    scratch = Scratch(home)
    for log, data in labels.logs(history):
        if at := next((at for session, at in ends.items() if log.endswith(f"{session}.jsonl")), None):
            scratch.add(Line(at, log, data))
    scratch.write_logs()
    _backstory(home, "sync", "--json")
    _record(home, {"history": history.name, "sessions": len(ends)})
    print(f"{home} has the {len(ends)} earlier sessions of {history.name}.")


def next_digest(home: Path) -> None:
    """Print what `learn next` prints."""
    digest = _backstory(home, "learn", "next", "--json")
    if digest["digest"]:
        _record(home, {"digest": digest["digest"], "tokens": digest["tokens"]})
    print(f"{digest['text']}\n{digest['left']} sessions to go." if digest["digest"] else "All is read.")


def submit(home: Path) -> None:
    """Give the reply on stdin to `learn submit`. Refusals are not shown, since a headless model gets no second try."""
    reply = sys.stdin.read()
    counts = _backstory(home, "learn", "submit", "--json", stdin=reply)
    printed = [each for each in _journal(home) if "digest" in each][-1]
    _record(home, {"answers": printed, "reply": reply, "refusals": counts["refusals"]})
    print("Submitted.")


def report(home: Path) -> None:
    """Print the proposals with their quotations, the refusals, and the tokens sent for each session."""
    first, *journal = _journal(home)
    waiting = _backstory(home, "suggestions", "--limit", "1000", "--json")["suggestions"]
    proposals = [each for each in waiting if each["reason"] == "learnt"]
    for number, each in enumerate(proposals, 1):
        print(f"P{number} [{each['kind']}] {each['text']}")
        print(f'    "{each["quotation"]}" ({", ".join(each["turns"])})')
    replies = [each for each in journal if "answers" in each]
    refusals = [refusal for each in replies for refusal in each["refusals"]]
    for each in refusals:
        print(f"Refused: {each['text']}\n    {each['reason']}")
    sent = {each["answers"]["digest"]: each["answers"]["tokens"] for each in replies}
    left = _backstory(home, "learn", "next", "--json")["sessions"]
    print(
        f"{first['history']}: {first['sessions']} sessions{', not all read' if left else ''}; {len(sent)} digests, "
        f"{len(replies)} replies, {len(proposals)} proposals, {len(refusals)} refused; {sum(sent.values()):,} tokens, "
        f"{sum(sent.values()) // first['sessions']:,} a session."
    )


def _backstory(home: Path, *arguments: str, stdin: str = "") -> Any:
    done = subprocess.run(
        [sys.executable, "-m", "backstory", *arguments],
        cwd=home / "project",
        env={"HOME": str(home), "PATH": os.environ["PATH"], "BACKSTORY_WORKER": "off", "PYTHONUTF8": "1"},
        input=stdin.encode(),
        capture_output=True,
        check=False,
    )
    if done.returncode:
        sys.exit(done.stderr.decode())
    return json.loads(done.stdout)


def _record(home: Path, event: dict[str, Any]) -> None:
    with (home / _JOURNAL).open("a") as file:
        print(json.dumps(event), file=file)


def _journal(home: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (home / _JOURNAL).read_bytes().splitlines()]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.history.learning", description=__doc__)
    commands = parser.add_subparsers(dest="step", required=True)
    preparing = commands.add_parser("prepare", help=prepare.__doc__)
    preparing.add_argument("history")
    preparing.add_argument("home", type=Path, help="a folder that does not exist yet")
    preparing.add_argument("--data", type=Path, default=DATA, help="the folder of the histories")
    steps = {"next": next_digest, "submit": submit, "report": report}
    for name, step in steps.items():
        commands.add_parser(name, help=step.__doc__).add_argument("home", type=Path)
    given = parser.parse_args(arguments)
    home = given.home.resolve()
    if given.step in steps:
        if not (home / _JOURNAL).exists():
            parser.error(f"{home} was not made by `prepare`.")
        steps[given.step](home)
    elif folders := chosen_folders(parser, given.data, [given.history]):
        if home.exists():
            parser.error(f"{home} exists already.")
        prepare(folders[0], home)


if __name__ == "__main__":
    main()
