"""Replays the failed commands of real histories in order of time, and counts those that are handed a fix.

The store has the logs as they were at the last prompt. A handover is of use if following it would have got the
agent past the error. The rules were written on agentv, entire-cli and port-cli, and changed once after a look at
the other two.
"""

import argparse
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import time_machine

from backstory.app.hooks.answering import HookCall
from backstory.archive.ingest.failures import failure_line
from backstory.recall.action import fixes, sources
from benchmarks.history import payloads
from benchmarks.history.__main__ import DATA, chosen_folders
from benchmarks.history.engine import Engine, count_tokens
from benchmarks.history.labels import LOGGED_PROJECT, History
from benchmarks.history.replay import save_notes
from benchmarks.history.scratch import Scratch, scratch_home
from benchmarks.history.timeline import Hook, Line, timeline


class Answered(NamedTuple):
    hook: Hook
    error: str
    text: str
    seconds: float  # of CPU


def replay(history: History, *, with_entries: bool) -> Iterator[Answered]:
    """Each failure, as the hook answers it. The store lacks the turn under way, as it does in real use."""
    is_stale, lacks_notes = False, with_entries
    with (
        scratch_home() as scratch,
        time_machine.travel(timeline(history)[0].at / 1000, tick=False) as clock,
        closing(Engine(scratch, None)) as engine,
        patch.object(sources, "SOURCES", [each for each in sources.SOURCES if each.groups is fixes.groups]),
    ):
        for moment in timeline(history):
            if isinstance(moment, Line):
                scratch.add(moment)
                continue
            if not moment.is_tool_call:
                is_stale |= scratch.write_logs()
            is_compaction = moment.payload.get("source") == "compact"
            call = engine.parse(moment.prompt.agent, scratch.payload(moment)) if is_compaction else None
            if not (call := call or _failure(engine, scratch, moment)):
                continue
            clock.move_to(moment.at / 1000)
            if is_stale:
                engine.sync()
                is_stale = False
            if lacks_notes and moment.prompt.relevant is not None:
                save_notes(history, engine, moment.at)
                lacks_notes = False
            start = time.process_time()
            printed = engine.answer(call).printed
            if tool := call.event.call:
                text = json.loads(printed)["hookSpecificOutput"]["additionalContext"] if printed else ""
                text = text.replace(scratch.moved(LOGGED_PROJECT), LOGGED_PROJECT)
                yield Answered(moment, failure_line(tool.error), text, time.process_time() - start)


def _failure(engine: Engine, scratch: Scratch, hook: Hook) -> HookCall | None:
    """The call that a hook makes, if it is for a failed command."""
    if hook.event != "PostToolUseFailure" and not hook.payload.get(payloads.FAILED):
        return None
    call = engine.parse(hook.prompt.agent, scratch.payload(hook))
    if not (call and (tool := call.event.call) and tool.command):
        return None
    tool = tool._replace(
        failed=True, error=tool.error or scratch.moved(hook.payload.get("tool_response", ""))
    )
    return call._replace(event=call.event._replace(kind="tool_failed", call=tool))


def _show(history: History, each: Answered) -> None:
    """A handover beside the failure and the session's next calls, for someone to label."""
    hooks = [one for one in timeline(history) if isinstance(one, Hook) and one.log == each.hook.log]
    later = (one for one in hooks[hooks.index(each.hook) :] if one.event == "PreToolUse")
    print(f"\n{history.name} {each.hook.prompt.id}: {_subject(each.hook)!r}\n  failed: {each.error}")
    print(*each.text.splitlines()[1:-1], sep="\n")
    print(*(f"  next: {_subject(one)!r}" for one in islice(later, 4)), sep="\n")


def _subject(hook: Hook) -> str:
    given = hook.payload["tool_input"]
    return str(given.get("command") or f"{hook.payload['tool_name']} {given.get('file_path', '')}")[:200]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.history.fixes", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="HISTORY", help="by default all")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the histories")
    parser.add_argument("--entries", action="store_true", help="the later sessions also have the entries")
    parser.add_argument("--texts", action="store_true", help="print each handover, with what the agent did")
    given = parser.parse_args(arguments)
    if not (folders := chosen_folders(parser, given.data, given.names)):
        return
    for history in map(History, folders):
        answered = list(replay(history, with_entries=given.entries))
        spoken = [each for each in answered if each.text]
        for each in spoken if given.texts else ():
            _show(history, each)
        tokens = max((count_tokens(each.text) for each in spoken), default=0)
        ms = sorted(each.seconds * 1e3 for each in answered) or [0]
        print(
            f"{history.name}: {len(answered)} failed commands, {len(spoken)} handed something, at most {tokens} "
            f"tokens; CPU {ms[len(ms) // 2]:.1f} ms, p95 {ms[len(ms) * 19 // 20]:.1f} ms"
        )


if __name__ == "__main__":
    main()
