"""Going through a history in time, and keeping what each hook replied.

It starts with an empty store and an empty repository. At each start, prompt and tool call it appends the log lines
that are due, checks out the logged branch, sets the clock, syncs, and calls what the worker calls. Tool payloads
are rebuilt from the logs, which keep only the two ends of long output. Sub-agents send no hooks. For entries, only
the later sessions send hooks, and they get no brief.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from typing import Literal, NamedTuple

import time_machine

from benchmarks.history import replies
from benchmarks.history.engine import Engine, Output
from benchmarks.history.labels import History
from benchmarks.history.replies import Reply
from benchmarks.history.scratch import scratch_home
from benchmarks.history.timeline import PROMPT, START, Hook, Line, timeline

Measure = Literal["earlier", "entries"]
# Sends a hook to a hook command, and returns what that printed.
Command = Callable[[Hook], str]


class Options(NamedTuple):
    model: str | None = None  # its folder; without it, prompts are matched on words alone
    sync_by_turn: bool = False  # no sync before a tool call, as in real use
    explain: bool = False  # also fill in `Reply.gates`
    # Called before each hook that Backstory answers, with the store, the branch and the clock as that hook finds them.
    observe: Callable[[Hook, Engine], None] | None = None
    answer: bool = True  # false where only `observe` is wanted
    # Opens a command that answers the hooks in place of this process.
    command: Callable[[Engine], AbstractContextManager[Command]] | None = None


def replay(history: History, measure: Measure, options: Options) -> list[Reply]:
    """The replies to all hooks that Backstory answers, in order, starting from an empty store."""
    made, is_stale, has_notes = [], False, measure == "earlier"
    with (
        scratch_home() as scratch,
        time_machine.travel(timeline(history)[0].at / 1000, tick=False) as clock,
        closing(Engine(scratch, options.model)) as engine,
        options.command(engine) if options.command else nullcontext() as command,
    ):
        for moment in timeline(history):
            if isinstance(moment, Line):
                scratch.add(moment)
                continue
            if measure == "entries" and (moment.prompt.relevant is None or moment.event == START):
                continue
            if not moment.is_tool_call:  # a payload is read with the help of its log's first line
                is_stale |= scratch.write_logs()
            if not (call := engine.parse(moment.prompt.agent, scratch.payload(moment))):
                continue
            is_stale |= scratch.write_logs()
            scratch.check_out(moment.branch)
            clock.move_to(moment.at / 1000)
            if is_stale and not (options.sync_by_turn and moment.is_tool_call):
                engine.sync()
                is_stale = False
            if not has_notes:
                save_notes(history, engine, moment.at)
                has_notes = True
            if options.observe:
                options.observe(moment, engine)
            if not options.answer:
                continue
            output = Output(command(moment), {}, None) if command else engine.answer(call)
            reply = replies.read(history, engine, moment, output)
            is_explained = options.explain and measure == "entries" and moment.event == PROMPT
            made.append(reply._replace(gates=engine.gates(moment.prompt)) if is_explained else reply)
    return made


def save_notes(history: History, engine: Engine, now: int) -> None:
    for note in history.notes.values():
        sources = [history.prompts[each] for each in note.sources]
        if any(each.at > now for each in sources):
            raise ValueError(
                f"The entry {note.key} of {history.name} comes from a prompt that is yet to be typed."
            )
        engine.save(note, sources)
