"""What one of Pi's messages holds."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Raw, Struct

from backstory.agents.kit import calls, turns
from backstory.agents.kit.actions import did, is_own_tool
from backstory.agents.kit.events import Event, Failed, Injected, Said, Unknown
from backstory.agents.kit.jsonl import loose, text_of

_SKILL = re.compile(r'<skill name="([^"\n]+)" location="[^"\n]+">\n.*?\n</skill>\s*', re.DOTALL)
_FILE = re.compile(r'<file name="([^"\n]+)">(?:\n.*?\n|[^\n]*?)</file>(?:\n|\Z)', re.DOTALL)

# The calls of the latest reply that have no result yet, each with the provider's id.
Awaited = list[tuple[str, calls.Started]]


class Message(Struct, rename="camel", gc=False):
    role: str = ""
    content: Raw = Raw()  # for a tool's result, decoded only where something of it is kept
    timestamp: float | None = None
    tool_call_id: str = ""
    is_error: bool | None = None
    details: Raw = Raw()
    nested_calls: Raw = Raw()
    command: str = ""
    output: Raw = Raw()
    exit_code: int | None = None
    exclude_from_context: bool | None = None


def events(session: str, key: str, message: Message, awaited: Awaited, at: int | None) -> Iterator[Event]:
    if message.role == "toolResult":
        for place, (name, call) in enumerate(awaited):
            if name == message.tool_call_id:
                del awaited[place]
                yield from _result(session, call, message, at)
                break
    elif message.role in ("custom", "hookMessage"):
        yield Injected(session, text_of(loose(message.content)), at)
    elif message.role == "user":
        yield _prompt(session, key, text_of(loose(message.content)), at)
    elif message.role == "assistant":
        yield from _reply(session, key, loose(message.content), awaited, at)
    elif message.role == "bashExecution":
        yield turns.shell(session, key, message.command, at)
        yield (action := did(session, f"{key}/shell", "bash", message.command, at))
        # With `!!`, the user keeps the output from the model.
        output = "" if message.exclude_from_context else text_of(loose(message.output))
        yield from calls.ended(session, calls.started(action), output, at, failed=bool(message.exit_code))
    elif message.role != "system":
        yield Unknown(f"message/{message.role}")


def _prompt(session: str, key: str, text: str, at: int | None) -> Said:
    """The prompt as it was typed: Pi logs the whole text of a skill or an attached file in place of its name."""
    if skill := _SKILL.match(text):
        return Said(session, key, "user", f"/skill:{skill[1]} {text[skill.end() :]}", at)
    names, start = [], 0
    while file := _FILE.match(text, start):
        names.append(f"@{file[1]}")
        start = file.end()
    return Said(session, key, "user", " ".join([*names, text[start:]]), at)


def _reply(session: str, key: str, content: Any, awaited: Awaited, at: int | None) -> Iterator[Event]:
    if text := text_of(content):
        yield turns.reply(session, key, text, at)
    blocks = [each for each in content if each.get("type") == "toolCall"] if isinstance(content, list) else []
    awaited.clear()
    for block, name in zip(blocks, calls.distinct([str(each["id"]) for each in blocks]), strict=True):
        yield (action := did(session, f"{key}/{name}", str(block["name"]), block.get("arguments"), at))
        awaited.append((str(block["id"]), calls.started(action)))


def _result(session: str, call: calls.Started, message: Message, at: int | None) -> Iterator[Event]:
    if message.is_error or call.gist:
        output = text_of(loose(message.content))
        yield from calls.ended(session, call, output, at, failed=bool(message.is_error))
    elif is_own_tool(call.tool):
        yield Injected(session, text_of(loose(message.content)), at)
    elif call.tool in ("question", "questionnaire"):
        yield from turns.answered(session, call.key, _answers(loose(message.details) or {}), at)
    # A script's calls to other tools are listed with its result.
    for place, nested in enumerate((loose(message.nested_calls) or {}).get("calls", ())):
        key = f"{call.key}/nested/{place}"
        yield did(session, key, str(nested["name"]), nested.get("arguments"), at)
        if nested.get("status") == "error":
            yield Failed(session, key, text_of(nested.get("error")))


def _answers(details: dict[str, Any]) -> list[tuple[str, str]]:
    """The questions and answers that Pi's two example extensions record. Pi has no such tool of its own."""
    if "question" in details:
        return [(text_of(details["question"]), text_of(details.get("answer")))]
    given = {each.get("id"): text_of(each.get("label")) for each in details.get("answers") or ()}
    return [
        (text_of(each.get("prompt")), given.get(each.get("id"), ""))
        for each in details.get("questions") or ()
    ]
