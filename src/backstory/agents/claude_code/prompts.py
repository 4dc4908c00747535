"""Telling what the user typed from all else that Claude Code logs in the user's role."""

import re
from collections.abc import Iterator

from backstory.agents.claude_code.hooks import MACHINE_PREFIXES, NOTE_PREFIXES
from backstory.agents.claude_code.records import Record, Session, kind_of
from backstory.agents.kit import turns
from backstory.agents.kit.events import Said
from backstory.text import lazy

_WRAPPERS = lazy.pattern(
    r"<(system-reminder|system_instruction|ide_opened_file|ide_selection|ide_diagnostics)>.*?(?:</\1>|\Z)",
    re.DOTALL,
)
_COMMAND_PART = lazy.pattern(r"<command-(name|args)>(.*?)(?:</command-\1>|\Z)", re.DOTALL)
_OTHER_AGENTS = ("peer", "coordinator", "teammate")

_PLAN = "Implement the following plan:"
_AFTER_PLAN = "\n\nIf you need specific details from before exiting plan mode"
_PLAN_FEEDBACK = "\n\nUser feedback on this plan: "
_SUMMARY = "This session is being continued from a previous conversation"
_AROUND_SUMMARY = lazy.pattern(
    rf"\A{_SUMMARY}.*\s*(?:Summary:)?|\n(?:If you need specific details from before compaction"
    r"|(?:Please c|C)ontinue the conversation from where (?:it|we) left)(?s:.*)"
)


def unwrapped(text: str) -> str:
    """A text without the context that Claude Code or an editor put around it."""
    return (_WRAPPERS.sub("", text) if "<" in text else text).strip()


def is_from_an_editor(text: str) -> bool:
    """Whether a prompt came with the file that a person has open, or with their selection in it."""
    return any(found[1] in ("ide_opened_file", "ide_selection") for found in _WRAPPERS.finditer(text))


def of_record(record: Record, text: str, thread: Session, at: int | None) -> Iterator[Said]:
    """The turns in a record of the type `user`."""
    origin = kind_of(record.origin)
    if record.is_compact_summary or (text.startswith(_SUMMARY) and origin != "human"):
        yield thread.said(record.uuid, "assistant", _AROUND_SUMMARY.sub("", text), at, "summary")
    elif record.plan_content or (text.startswith(_PLAN) and _AFTER_PLAN in text):
        plan = record.plan_content or text.removeprefix(_PLAN).rpartition(_AFTER_PLAN)[0]
        yield thread.said(record.uuid, "assistant", plan, at, "plan")
        if feedback := text.rpartition(plan.strip())[2].partition(_PLAN_FEEDBACK)[2]:
            yield thread.said(f"{record.uuid}/feedback", "user", feedback, at)
    elif origin in _OTHER_AGENTS or not (record.is_meta or origin not in (None, "human")):
        by_program = origin in _OTHER_AGENTS or record.prompt_source == "system"
        if turn := of_text(record.uuid, text, thread, at, by_program=by_program):
            yield turn


def of_text(key: str, text: str, thread: Session, at: int | None, *, by_program: bool = False) -> Said | None:
    """The turn for a prompt, a command or a note; None for what is not worth keeping."""
    text = unwrapped(text)
    if text.startswith("<command-message>") and not by_program:  # a custom command, which is a prompt
        return thread.said(key, "user", " ".join(_command(text)), at)
    if text.startswith("<command-name>") and not by_program:
        words = _command(text)
        return thread.said(key, "user", " ".join(words), at, "command") if len(words) > 1 else None
    if text.startswith("<bash-input>"):
        return thread.noted(turns.shell(thread.session, key, _inside("bash-input", text), at))
    if text.startswith("<user-memory-input>"):
        return thread.said(key, "user", _inside("user-memory-input", text), at)
    if not text or text.startswith(MACHINE_PREFIXES):
        return None
    if by_program or text.startswith(NOTE_PREFIXES):
        return thread.said(key, "marker", text, at, "note")
    return thread.said(key, "user", text, at)


def _command(text: str) -> list[str]:
    """A command's name and, if it has any, its arguments."""
    return [part for _, value in _COMMAND_PART.findall(text) if (part := value.strip())]


def _inside(tag: str, text: str) -> str:
    return text.removeprefix(f"<{tag}>").partition(f"</{tag}>")[0]
