"""The tool calls of OpenCode and ZCode: their outcomes, and what the user said in reply to them."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Raw, Struct, field

from backstory.agents.kit import calls, turns
from backstory.agents.kit.actions import did, is_own_tool
from backstory.agents.kit.events import REFUSED, Event, Injected
from backstory.agents.kit.jsonl import loose, text_of
from backstory.agents.kit.thread import note_open

# 2.x can reach an MCP tool from a script.
_OWN_CALL = re.compile(r"""tools(?:\.backstory|\[["']backstory["']\])(?:\.|\[["'])(\w+)""")
_OPENED_ID = re.compile(r"""\b(?:id|session)["']?\s*:\s*["']([\w-]+)""")
_REJECTED = re.compile(
    r"(?:Error: )?(?:The user rejected permission to use this specific tool call with the following feedback: "
    r"|The user doesn't want to proceed with this tool use\.[^\n]* the user said:\n)(.*)",
    re.DOTALL,
)
# 2.x logs a refusal by a rule, or by `opencode run`, in the same form as the user's.
_REFUSED_BY_PROGRAM = ("Permission denied", "This non-interactive run ")
# ZCode tells of a command's failure or its move to the background only in the output.
_FAILED_COMMAND = re.compile(rb'"Exit code -?[1-9]')
_BACKGROUNDED = re.compile(rb'"Command .{0,120}background.{0,30}ID: ([\w-]+)')
_NOTIFIED = re.compile(
    r"<task-id>([\w-]+)</task-id>.{0,2000}?<status>(\w+)</status>\s*<summary>([^<]*)", re.DOTALL
)

# The commands in the background, by the agent's id for each.
Running = dict[str, calls.Started]


class Outcome(Struct, gc=False):
    """The metadata of a call, or of the message that reports a background command's end."""

    exit: Any = None
    status: Any = None
    shell: Any = field(default=None, name="shellID")
    answers: Any = None


class State(Struct, gc=False):
    status: str = ""
    input: Any = None
    output: Raw = Raw()  # half of a store, and decoded only where something of it is kept
    content: Raw = Raw()  # the same in 2.x
    error: Any = None
    metadata: Outcome | None = None


def events(
    session: str, key: str, tool: str, state: State, running: Running, at: int | None
) -> Iterator[Event]:
    tool, arguments = _unwrapped(tool, state.input)
    yield (action := did(session, key, tool, arguments, at))
    call, outcome = calls.started(action), state.metadata or Outcome()
    if tool == "ExitPlanMode" and isinstance(arguments, dict):
        yield turns.plan(session, key, text_of(arguments.get("plan")), at)
    if state.status == "error":
        error = text_of(state.error.get("message") if isinstance(state.error, dict) else state.error)
        reason = _reason(state.error, error)
        yield from calls.ended(session, call, REFUSED if reason else error, at, failed=True)
        if reason:
            yield turns.rejection(session, key, reason, at)
    elif outcome.exit or (tool == "Bash" and _FAILED_COMMAND.match(bytes(state.output))):
        yield from calls.ended(
            session, call, _output(state) or f"exit status {outcome.exit}", at, failed=True
        )
    elif outcome.status == "running" and outcome.shell:
        note_open(running, str(outcome.shell), call)
    elif tool == "Bash" and (task := _BACKGROUNDED.match(bytes(state.output))):
        note_open(running, task[1].decode(), call)
    elif call.gist:
        yield from calls.ended(session, call, _output(state), at, failed=False)
    elif tool in ("question", "AskUserQuestion") and state.status == "completed":
        yield from turns.answered(session, key, _answers(state, outcome), at)
    elif is_own_tool(tool):
        yield Injected(session, _output(state), at)


def background_end(
    session: str, text: str, outcome: Outcome | None, running: Running, at: int | None
) -> Iterator[Event]:
    """The outcomes of the background commands whose end one of the agent's own messages reports."""
    if outcome and (call := running.get(str(outcome.shell))):
        output = text.partition('">\n')[2].removesuffix("\n</shell>")
        yield from calls.ended(session, call, output, at, failed=bool(outcome.exit))
    for task, status, summary in _NOTIFIED.findall(text) if "<task-notification>" in text else ():
        if call := running.get(task):
            yield from calls.ended(session, call, summary, at, failed=status == "failed")


def _unwrapped(tool: str, arguments: Any) -> tuple[str, Any]:
    if isinstance(arguments, dict):
        if tool == "execute" and (call := _OWN_CALL.search(code := str(arguments.get("code")))):
            opened = _OPENED_ID.search(code)
            return f"backstory_{call[1]}", {"id": opened and opened[1]}
        return tool, arguments.get("patchText", arguments)
    return tool, arguments


def _reason(error: Any, message: str) -> str:
    """What the user typed on refusing a call; empty for any other error."""
    if found := _REJECTED.match(message):
        return found[1]
    is_refusal = isinstance(error, dict) and error.get("type") == "permission.rejected"
    return message if is_refusal and not message.startswith(_REFUSED_BY_PROGRAM) else ""


def _answers(state: State, outcome: Outcome) -> list[tuple[str, str]]:
    listed = state.input.get("questions") if isinstance(state.input, dict) else None
    questions = [text_of(each.get("question")) for each in listed or () if isinstance(each, dict)]
    if isinstance(outcome.answers, list):
        return [(asked, ", ".join(labels)) for asked, labels in zip(questions, outcome.answers, strict=False)]
    pairs = turns.quoted_answers(_output(state), set(map(len, questions)))
    return [(asked, "" if said == "Unanswered" else said) for asked, said in pairs]


def _output(state: State) -> str:
    return text_of(loose(state.output or state.content))
