"""A store of invented history. Its sessions go through the real archive, and its recalls are really matched."""

import os
import random
import re
import tomllib
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from backstory import settings as configuration
from backstory.agents.kit import neutral
from backstory.agents.kit.dialect import HookEvent
from backstory.agents.kit.events import COMPACTED, Did, Event, Failed, Injected, Said, SessionInfo
from backstory.app.hooks import answering
from backstory.app.hooks.preview import load_meaning
from backstory.archive.ingest.batch import Batch
from backstory.archive.ingest.cleaning import step_id
from backstory.memory.entries import Draft, forget, remember
from backstory.memory.noticing import notice
from backstory.model import DAY, EVERYWHERE, USER, Env, Scope
from backstory.recall import brief, ledger, prompt
from backstory.recall.ask import Ask, Handover
from backstory.settings import Settings
from backstory.store import projects
from backstory.store.database import Store, open_store
from backstory.text import times
from backstory.text.embedding import model_folder

Table = Mapping[str, Any]

_MINUTE = 60_000
_NOTES_DAYS_AGO = 15  # that of the newest; the others are a day apart


def create(folder: str, real_env: Env) -> Env:
    """Builds the demo store in `folder`; returns an environment with that folder as the user's home.

    Only the embedding model is taken from `real_env`.
    """
    real = configuration.load(real_env)
    env = {
        "HOME": folder,
        "PATH": folder,
        "BACKSTORY_MODEL": model_folder(real) or "",
        "BACKSTORY_EMBEDDING": real.embedding,
    }
    with open(os.path.join(os.path.dirname(__file__), "history.toml"), "rb") as file:
        story = tomllib.load(file)
    settings = configuration.load(env)
    with open_store(settings.home, durable=False) as store:
        _Player(store, settings, story).play()
        notice(store)
    for agent in {session["agent"] for session in story["sessions"]}:
        call = answering.HookCall(agent, None, neutral.DIALECT, HookEvent("stop", "", None), is_foreign=False)
        answering.mark_seen(settings.home, call, env)
    return env


class _Player:
    """Plays the story in order, so that each recall sees only what was saved before it."""

    def __init__(self, store: Store, settings: Settings, story: Table) -> None:
        self._store, self._settings, self._story = store, settings, story
        self._meaning = load_meaning(settings)
        self._random = random.Random(1)
        self._batch = Batch(store)
        self._saved: dict[str, str] = {}
        self._at = 0

    def play(self) -> None:
        told = {step[1] for each in self._story["sessions"] for step in each["steps"] if step[0] == "save"}
        for number, name in enumerate(name for name in self._story["entries"] if name not in told):
            self._at = times.now() - (90 - 2 * number) * DAY
            self._save(name, USER, [])
        notes = [(project, text) for project, texts in self._story["notes"].items() for text in texts]
        for session in sorted(self._story["sessions"], key=lambda each: -each["days_ago"]):
            while notes and session["days_ago"] < _NOTES_DAYS_AGO:
                project, text = notes.pop(self._random.randrange(len(notes)))
                at = times.now() - (_NOTES_DAYS_AGO + len(notes)) * DAY
                remember(self._store, Draft(text, at=at), self._scope(project), keep_similar=True)
            self._at = times.now() - round(session["days_ago"] * DAY)
            endings = self._story["endings"]
            ending = [] if session.get("whole") else self._random.sample(endings, self._random.randint(1, 3))
            self._session(session, [*session["steps"], *(step for each in ending for step in each)], None)

    def _scope(self, project: str) -> Scope:
        return Scope(projects.of_directory(self._store, f"~/code/{project}").id)

    def _save(self, name: str, author: str, sources: Sequence[str]) -> None:
        entry = self._story["entries"][name]
        scope = self._scope(entry["project"]) if "project" in entry else Scope(domain=entry.get("domain"))
        old = self._saved.get(entry.get("supersedes"))
        draft = Draft(
            entry["text"], entry["kind"], scope, entry.get("cues", ()), sources, old, entry.get("pinned")
        )
        draft = draft._replace(author=author, at=self._at)
        self._saved[name] = remember(self._store, draft, EVERYWHERE, keep_similar=True).entry.id
        if entry.get("forgotten"):
            forget(self._store, self._saved[name])

    def _session(self, told: Table, steps: Sequence[Sequence[str]], parent: str | None) -> None:
        session, cwd = (
            str(uuid.UUID(int=self._random.getrandbits(128), version=4)),
            f"~/code/{told['project']}",
        )
        ask = Ask(self._store, self._settings, self._scope(told["project"]), told["agent"], session, cwd)
        info = SessionInfo(session, cwd, "subagent" if parent else "interactive", told["title"], parent)
        self._log(ask, info._replace(branch=told.get("branch", "main"), at=self._at))
        if not parent:
            self._hand_over(ask, brief.compose(ask))
        said = ""
        for number, (what, text, *rest) in enumerate(steps):
            key = f"{session}/{number}"
            self._at += self._random.randint(_MINUTE // 6, 2 * _MINUTE)
            if what == "user":
                said = step_id("trn", told["agent"], key)
                self._log(ask, Said(session, key, "user", text, self._at))
                if not parent:
                    self._recall(ask, text)
            elif what == "reply":
                reply = re.sub(r"\[(\w+)\]", lambda named: f"`{self._saved[named[1]]}`", text)
                self._log(ask, Said(session, key, "assistant", reply, self._at))
            elif what == "compacted":
                self._log(ask, Said(session, key, "marker", COMPACTED, self._at))
            elif what == "save":
                self._batch.commit()
                self._save(text, told["agent"], [said])
            elif what == "subagent":
                child = self._story["subagents"][text]
                self._session({**told, **child}, child["steps"], session)
            else:
                command, paths = ("", (text,)) if what in ("Read", "Edit") else (text, ())
                self._log(ask, Did(session, key, what, command, paths, self._at))
                self._log(ask, *(Failed(session, key, output) for output in rest))
        self._batch.commit()

    def _log(self, ask: Ask, *events: Event) -> None:
        for event in events:
            self._batch.add(str(ask.agent), event, self._at)

    def _recall(self, ask: Ask, text: str) -> None:
        while self._meaning and self._meaning.refresh(self._store):
            pass
        held = ledger.held(ledger.in_context(self._store, str(ask.agent), str(ask.session)))
        self._hand_over(ask, prompt.compose(ask._replace(held=held), text, self._meaning), text)

    def _hand_over(self, ask: Ask, handover: Handover, text: str = "") -> None:
        ledger.record(self._store, [ledger.draft(ask, handover, "hook", text)._replace(at=self._at)])
        self._log(ask, Injected(str(ask.session), handover.text, self._at))
