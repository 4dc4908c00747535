"""Backstory as the replay uses it, in this process. The replay's other files import nothing of Backstory's."""

import asyncio
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from backstory import settings as configuration
from backstory.app.background import worker_control
from backstory.app.connect import launcher
from backstory.app.hooks import answering
from backstory.app.hooks.preview import preview
from backstory.app.refresh import refresh
from backstory.app.tools import calling
from backstory.memory.entries import Draft, remember
from backstory.recall import ledger
from backstory.recall.ask import Ask, scope_of
from backstory.recall.earlier import evidence, moments, scoring
from backstory.recall.match.meaning import Meaning
from backstory.store.archive import sessions, steps
from backstory.store.database import open_store
from backstory.system.locks import holding
from backstory.text import tokens
from backstory.text.embedding import fetch
from benchmarks.history.labels import Note, Prompt
from benchmarks.history.scratch import Scratch
from benchmarks.history.timeline import PROMPT, Hook

count_tokens = tokens.count
EARLIER_WEIGHTS = scoring.WEIGHTS


class Output(NamedTuple):
    """What a hook printed, and what the ledger says of it."""

    printed: str
    scores: dict[str, float]  # by id
    quiet: str | None  # why nothing was handed over


class Quotable(NamedTuple):
    """A stored turn or action."""

    session_id: str
    texts: list[str]


def model_folder(given: str | None) -> str:
    """The folder of the embedding model, which is fetched into `.tools` unless one is given."""
    tools = Path(__file__).parents[2] / ".tools"
    return fetch(configuration.Settings(str(tools), model=given and os.path.abspath(given)))


@cache
def _meaning(model: str) -> Meaning | None:
    return Meaning.load(configuration.Settings("", model=model))


def earlier_weights(weights: dict[str, float]) -> AbstractContextManager[object]:
    """Scores earlier sessions with these weights meanwhile."""
    return patch.object(scoring, "weights", lambda: weights)


class Engine:
    """A new store in the scratch HOME, and the steps that the worker takes for a hook."""

    def __init__(self, scratch: Scratch, model: str | None) -> None:
        self.scratch = scratch
        self.env = {**os.environ, "CLAUDE_PROJECT_DIR": str(scratch.project)}
        self.env |= {"BACKSTORY_MODEL": model} if model else {"BACKSTORY_WORKER": "off"}
        self.settings = configuration.load(self.env)
        self.store = open_store(self.settings.home, durable=False)
        self.store.run("PRAGMA synchronous = OFF")  # the store is thrown away
        self.meaning = _meaning(model) if model else None
        self.keys: dict[str, str] = {}  # the labels' key for each entry's id

    def close(self) -> None:
        self.store.connection.close()

    def sync(self) -> None:
        refresh(self.store, self.env)

    def save(self, note: Note, sources: Sequence[Prompt]) -> None:
        """Saves an entry for the project, dated by its last source, and embeds it."""
        here = scope_of(self.store, None, str(self.scratch.project), record=True)
        turns = [turn for each in sources for turn in self._turns_of(each)]
        at = max((each.at for each in sources), default=None)
        cues = [self.scratch.moved(cue) for cue in note.cues]
        draft = Draft(self.scratch.moved(note.text), note.kind, here, cues, turns, at=at)
        self.keys[remember(self.store, draft, here, keep_similar=True).entry.id] = note.key
        while self.meaning and self.meaning.refresh(self.store):
            pass

    def parse(self, agent: str, payload: bytes) -> answering.HookCall | None:
        """The call that a payload makes, or None if Backstory never answers its event."""
        call = answering.parse(agent, payload, self.env)
        return call if call.can_receive else None

    def answer(self, call: answering.HookCall) -> Output:
        """Answers a call, and records the answer in the ledger."""
        answered = answering.answer(self.store, self.settings, call, self.env, self.meaning)
        ledger.record(self.store, answered.recalls)
        scores = {item.id: item.score for each in answered.recalls for item in each.items if item.score}
        return Output(answered.reply, scores, next((each.quiet for each in answered.recalls), None))

    def gates(self, prompt: Prompt) -> dict[str, str]:
        """For each entry that a prompt is compared with, by key: its score and the gate that stops it."""
        here = scope_of(self.store, None, str(self.scratch.project), record=False)
        text = self.scratch.moved(prompt.text)
        found = preview(self.store, self.settings, here, agent=prompt.agent, text=text, meaning=self.meaning)
        return {
            self.keys[each.entry.id]: f"score {each.score:.2f}, {each.stopped_by or 'passes on its own'}"
            for each in found.candidates
        }

    def earlier_evidence(self, hook: Hook) -> dict[str, dict[str, float]]:
        """The features of each earlier session by its id, if this is a hook at which they are scored."""
        cwd = str(self.scratch.project)
        here = scope_of(self.store, None, cwd, record=True)
        ask = Ask(self.store, self.settings, here, hook.prompt.agent, hook.prompt.session_id, cwd)
        moment = None
        if hook.event == PROMPT:
            moment = moments.at_prompt(ask, self.scratch.moved(hook.prompt.text))
        elif hook.is_tool_call:
            call = answering.parse(hook.prompt.agent, self.scratch.payload(hook), self.env).event.call
            moment = call and moments.at_call(ask, call)
        if not moment and hook.payload.get("source") != "startup":
            return {}
        return {each.head.id: each.features for each in evidence.gather(ask, here.project or "", moment)}

    def quotable(self, step_id: str) -> Quotable | None:
        """The one turn or action whose id begins like this."""
        found = steps.starting_with(self.store, step_id, 2)
        if len(found) != 1:
            return None
        step = found[0]
        return Quotable(
            sessions.numbered(self.store, step.session).id, [step.text, step.failure or "", *step.paths]
        )

    def search(self, queries: Sequence[str]) -> list[str]:
        """What the MCP search tool returns for each query in the project, with no other argument given."""
        from mcp import Client  # slow to import, and only the questions need it

        from backstory.mcp.server import build

        cwd = str(self.scratch.project)

        async def results() -> list[str]:
            async with Client(build(partial(calling.call, calling.this_device(self.env)))) as client:
                found = [await client.call_tool("search", {"query": each, "cwd": cwd}) for each in queries]
            if failed := [each for each in found if each.is_error]:
                raise RuntimeError(f"The search tool failed: {failed[0].content}")
            return [each.content[0].text for each in found]

        return asyncio.run(results())

    def install_launcher(self) -> Path:
        launcher.install(self.env)
        return Path(launcher.launcher(self.env).path)

    def is_worker_ready(self) -> bool:
        state = worker_control.state(self.settings.home)
        return bool(state and state.model and not state.busy)

    @contextmanager
    def without_background_sync(self) -> Iterator[None]:
        """Makes a sync that a hook starts give up, as it does when another is under way."""
        with holding(self.settings.home, "background", wait=0):
            yield

    def _turns_of(self, prompt: Prompt) -> list[str]:
        """The id of a prompt's turn, if the store has one."""
        session = sessions.get(self.store, prompt.agent, prompt.session_id)
        stored = steps.of_session(self.store, session.number) if session else []
        return [each.id for each in stored if each.role == "user" and abs(each.at - prompt.at) < 1000][:1]
