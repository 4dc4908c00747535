"""What one of Gemini's messages holds. All generations of its logs share this shape."""

import re
from collections.abc import Iterator

from msgspec import Raw, Struct

from backstory.agents.gemini import tools
from backstory.agents.gemini.hooks import is_machine_made, typed_words
from backstory.agents.kit import calls, turns
from backstory.agents.kit.actions import did
from backstory.agents.kit.events import Disowned, Event, Injected, Said, Unknown, millis

_NOTICES = ("info", "warning", "error")
_SHELL = re.compile(
    r"I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced the following result:\n```\n(.*)",
    re.DOTALL,
)
_SHELL_FAILED = ("Command exited with code", "Command terminated by signal")
_ESCAPED = re.compile(r"\\([\\`])")
_HINT = re.compile(r"User steering update:\n<user_input>\n(.*?)\n</user_input>", re.DOTALL)
# Gemini writes these in the model's name, to keep the turns alternating.
_FILLERS = ("[The previous response was interrupted before it completed.]",)


class Part(Struct, rename="camel", gc=False):
    text: str = ""
    thought: bool | str | None = None
    function_response: Raw = Raw()


Content = str | Part | list[str | Part] | None


class Message(Struct, rename="camel", gc=False):
    id: str = ""
    type: str = ""
    timestamp: str | int | None = None
    content: Content = None
    display_content: Content = None
    tool_calls: list[tools.Call] | None = None


def text_of(content: Content) -> str:
    """The text of a message's parts, without the model's thoughts."""
    parts = content if isinstance(content, list) else [content or ""]
    return "".join([each if isinstance(each, str) else "" if each.thought else each.text for each in parts])


def events(session: str, message: Message) -> Iterator[Event]:
    at, text = millis(message.timestamp), text_of(message.content)
    if message.type == "user":
        yield from _user(session, message, text, at)
        if "<hook_context>" in text:
            yield Injected(session, text[text.index("<hook_context>") :], at)
    elif message.type == "gemini":
        if text in _FILLERS:
            yield Disowned(session, message.id)
        elif text:
            yield turns.reply(session, message.id, text, at)
        made = message.tool_calls or []
        names = calls.distinct([call.id or str(place) for place, call in enumerate(made)])
        for name, call in zip(names, made, strict=True):
            yield from tools.events(session, f"{message.id}/{name}", call, at)
    elif message.type not in _NOTICES:
        yield Unknown(message.type)


def _user(session: str, message: Message, text: str, at: int | None) -> Iterator[Event]:
    key, shown = message.id, text_of(message.display_content)
    if hint := _HINT.match(text):
        yield Said(session, key, "user", hint[1], at)
    elif ran := _SHELL.match(text):
        command, output = (_ESCAPED.sub(r"\1", each) for each in (ran[1], ran[2].removesuffix("\n```")))
        yield turns.shell(session, key, command, at)
        yield (action := did(session, f"{key}/shell", "run_shell_command", command, at))
        yield from calls.ended(
            session, calls.started(action), output, at, failed=output.startswith(_SHELL_FAILED)
        )
    elif _is_geminis_own(message, text, shown):
        if text or shown:
            yield Disowned(session, key)
    elif typed := typed_words(shown or text):
        yield Said(session, key, "user", typed, at)


def _is_geminis_own(message: Message, text: str, shown: str) -> bool:
    """Whether a user message is a tool's response, or a prompt with which Gemini drives itself on.

    Such a prompt can carry the user's last one as its `displayContent`.
    """
    parts = message.content if isinstance(message.content, list) else [message.content]
    if any(isinstance(part, Part) and part.function_response for part in parts):
        return not shown
    return is_machine_made(text) or (text == "Please continue." and shown not in ("", text))
