"""Codex's dialogue, and the user's words outside it: shell commands, goals and answers."""

import re
from collections.abc import Iterator
from typing import Literal

from backstory.agents.codex import imports
from backstory.agents.codex.hooks import MACHINE_PREFIXES, NOTE_PREFIXES, typed_words
from backstory.agents.codex.records import Payload, State
from backstory.agents.kit import turns
from backstory.agents.kit.events import COMPACTED, Disowned, Event, Imported, SessionInfo
from backstory.agents.kit.jsonl import loose, text_of
from backstory.agents.kit.thread import HUMAN_PAUSE
from backstory.text import lazy

_PLAN = lazy.pattern(
    r"A previous agent produced the plan below.*?\n\s*\n|PLEASE IMPLEMENT THIS PLAN:", re.DOTALL
)
_REPLIES = lazy.pattern(r"<(send_user_message_question_reply)>\s*(\[.*\])\s*</\1>", re.DOTALL)
_SHELL = lazy.pattern(r"<user_shell_command>\s*<command>(.*?)</command>", re.DOTALL)
_BEFORE_SUMMARY = lazy.pattern(r"\AAnother language model started to solve this problem.*")


def _next_key(state: State) -> str:
    # Older logs give a message no id. Its place in its task survives their migration to the new format.
    # Stored turns are named by this count, so what else is read from a log must not be counted.
    state.spoken += 1
    return f"{state.session}/{state.task}/{state.spoken}"


def reply(state: State, text: str, at: int | None, form: Literal["plan"] | None = None) -> Iterator[Event]:
    key = _next_key(state)
    if state.task.startswith(imports.TASK):
        yield from _imported(state, key, "assistant", text, at)
    else:
        state.replied_at = at or 0
        yield state.said(key, "assistant", text, at, form)


def _imported(
    state: State, key: str, role: Literal["user", "assistant"], text: str, at: int | None
) -> Iterator[Event]:
    """A turn that was copied from Claude Code. It counts only where Claude Code's own log is lost."""
    if state.origin and state.origin.is_lost and text != imports.END:
        yield state.said(key, role, text, at)
    else:
        yield Disowned(state.session, key)
    if state.origin:
        yield Imported(state.session, key, state.origin.session, state.origin.log)


def prompt(state: State, text: str, at: int | None) -> Iterator[Event]:
    key, text = _next_key(state), text.strip()
    state.prompts = [*state.prompts[-1000:], key]  # as far back as a rollback is followed
    if state.guardian:
        yield Disowned(state.session, key)
    elif state.task.startswith(imports.TASK):
        yield from _imported(state, key, "user", text, at)
    elif text.startswith(MACHINE_PREFIXES):
        return
    elif text.startswith(NOTE_PREFIXES):
        yield state.said(key, "marker", text, at, "note")
    elif lead := _PLAN.match(text := typed_words(text)):
        yield state.said(key, "assistant", text[lead.end() :], at, "plan")
    elif pairs := _replies(text):
        for turn in state.asked(key, pairs, at):
            # The message's own key names the first answer.
            yield state.said(key, "user", turn.text, at, "answer") if turn.key == f"{key}/answer/0" else turn
    else:
        yield state.said(key, "user", text, at)
        if state.hosted and 0 < state.replied_at <= (at or 0) - HUMAN_PAUSE:
            state.hosted = False
            yield SessionInfo(state.session, kind="interactive")


def _replies(text: str) -> list[tuple[str, str]]:
    """The questions and answers in a message that replies to questions which did not stop the turn."""
    try:
        replies = loose(match[2]) if (match := _REPLIES.fullmatch(text)) else []
        return [(text_of(each.get("question")), text_of(each.get("answer"))) for each in replies]
    except (ValueError, AttributeError):
        return []


def compacted(state: State, summary: str, at: int | None) -> Iterator[Event]:
    key = _next_key(state)
    yield state.said(key, "marker", COMPACTED, at)
    # A summary of imported turns would bring back a session that was purged.
    if not state.imported and (summary := _BEFORE_SUMMARY.sub("", summary).strip()):
        yield state.said(f"{key}/summary", "assistant", summary, at, "summary")


def shell(state: State, command: str, at: int | None) -> Event:
    state.shells += 1
    return state.noted(
        turns.shell(state.session, f"{state.session}/{state.task}/shell/{state.shells}", command, at)
    )


def shell_message(state: State, text: str, at: int | None) -> Iterator[Event]:
    """The message that tells the model of the user's command. Older logs have no other record of it."""
    if match := _SHELL.match(text):
        if not state.shell_ended:
            yield shell(state, match[1].strip(), at)
        state.shell_ended = False


def goal(state: State, event: Payload, at: int | None) -> Iterator[Event]:
    """The objective of `/goal`, which is logged again whenever its status changes."""
    fields = loose(event.goal) or {}
    objective = text_of(fields.get("objective"))
    key = f"{state.session}/goal/{fields.get('createdAt')}/{len(objective)}"
    # A goal that is first seen within a turn was set by the model.
    if objective and key != state.goal and not (event.goal_turn or event.turn_id):
        yield state.said(key, "user", f"/goal {objective}", at, "command")
    state.goal = key
