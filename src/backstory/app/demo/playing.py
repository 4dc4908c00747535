"""Playing the demo's sessions: each step goes to the real archive, and each hook is really answered."""

import json
import random
import re
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from backstory import settings as configuration
from backstory.agents.kit import commits, neutral
from backstory.agents.kit.dialect import HookEvent
from backstory.agents.kit.events import COMPACTED, Did, Event, Failed, Injected, Said, SessionInfo
from backstory.agents.kit.tool_hooks import at_tool
from backstory.app.demo.checkout import Checkout
from backstory.app.hooks import answering
from backstory.app.hooks.preview import load_meaning
from backstory.app.tools import calling
from backstory.archive import profiles
from backstory.archive.ingest.batch import Batch
from backstory.archive.ingest.cleaning import step_id
from backstory.memory.entries import Draft, forget, remember
from backstory.model import DAY, EVERYWHERE, USER, Env, Scope, Triggers
from backstory.recall import ledger
from backstory.store import projects
from backstory.store.database import Store
from backstory.text import times

Table = Mapping[str, Any]

_MINUTE = 60_000
_BEGAN_DAYS_AGO = 90
_NOTES_DAYS_AGO = 15  # that of the newest; the others are a day apart


class Player:
    """Plays the story in order, so that each recall sees only what came before it."""

    def __init__(self, store: Store, env: Env, story: Table) -> None:
        self._store, self._env, self._story = store, env, story
        self._settings = configuration.load(env)
        self._meaning = load_meaning(self._settings)
        self._batch = Batch(store)
        self._now = times.now()
        self._at = self._now - _BEGAN_DAYS_AGO * DAY
        self._checkouts: dict[str, Checkout] = {}
        self.saved: dict[str, str] = {}  # entries' ids by their names in the story

    def play(self) -> None:
        told = {step[1] for each in self._story["sessions"] for step in each["steps"] if step[0] == "save"}
        for name in (name for name in self._story["entries"] if name not in told):
            self._at += DAY
            self._save(name, USER, [])
        notes = [(project, text) for project, texts in self._story["notes"].items() for text in texts]
        random.Random(1).shuffle(notes)
        for session in sorted(self._story["sessions"], key=lambda each: -each["days_ago"]):
            while notes and session["days_ago"] < _NOTES_DAYS_AGO:
                project, text = notes.pop()
                at = self._now - (_NOTES_DAYS_AGO + len(notes)) * DAY
                remember(self._store, Draft(text, at=at), self.scope(project), keep_similar=True)
            self._at = self._now - round(session["days_ago"] * DAY)
            checkout = self._checkout(session["project"])
            checkout.switch(session.get("branch", "main"))
            self._session(session, None)
            if checkout.has_changes:  # or the next session would seem to go on with them
                checkout.commit(session["title"], self._at)
            profiles.update(self._store)

    def scope(self, project: str) -> Scope:
        return Scope(projects.of_directory(self._store, self._checkout(project).path).id)

    def _checkout(self, project: str) -> Checkout:
        if project not in self._checkouts:
            self._checkouts[project] = Checkout(self._env["HOME"], project, self._now - _BEGAN_DAYS_AGO * DAY)
        return self._checkouts[project]

    def _save(self, name: str, author: str, sources: Sequence[str]) -> None:
        entry = self._story["entries"][name]
        scope = self.scope(entry["project"]) if "project" in entry else Scope(domain=entry.get("domain"))
        old = self.saved.get(entry.get("supersedes"))
        draft = Draft(
            entry["text"], entry["kind"], scope, entry.get("cues", ()), sources, old, entry.get("pinned")
        )
        commands, paths = (tuple(entry.get(field, ())) for field in ("on_command", "on_path"))
        draft = draft._replace(
            author=author, at=self._at, triggers=Triggers(commands, paths, "hold" in entry)
        )
        self.saved[name] = remember(self._store, draft, EVERYWHERE, keep_similar=True).entry.id
        if entry.get("forgotten"):
            forget(self._store, self.saved[name])

    def _session(self, told: Table, parent: str | None) -> None:
        chance, checkout = random.Random(told["title"]), self._checkout(told["project"])
        session = str(uuid.UUID(int=chance.getrandbits(128), version=4))
        event, said = HookEvent("start", session, checkout.path), ""
        # The log names a short folder in place of the temporary one. Its remote makes them one project.
        info = SessionInfo(session, f"/demo/{told['project']}", "interactive", told["title"], parent)
        info = info._replace(branch=told.get("branch", "main"), remote=checkout.remote, at=self._at)
        self._hook(told, event)
        self._log(told, info._replace(kind="subagent") if parent else info)
        for number, (what, text, *rest) in enumerate(told["steps"]):
            key = f"{session}/{number}"
            self._at += chance.randint(_MINUTE // 6, 2 * _MINUTE)
            if what == "user":
                said = step_id("trn", told["agent"], key)
                self._log(told, Said(session, key, "user", text, self._at))
                self._hook(told, event._replace(kind="prompt", prompt=text))
            elif what == "reply":
                reply = re.sub(r"\[(\w+)\]", lambda named: f"`{self.saved[named[1]]}`", text)
                self._log(told, Said(session, key, "assistant", reply, self._at))
                self._batch.commit()
            elif what == "compacted":
                self._log(told, Said(session, key, "marker", COMPACTED, self._at))
                self._hook(told, event._replace(start="compact"))
            elif what == "search":
                self._search(told, event, key, text)
            elif what == "save":
                self._save(text, told["agent"], [said])
            elif what == "subagent":
                self._session({**told, **self._story["subagents"][text], "unhooked": True}, session)
            else:
                self._act(told, event, key, what, text, *rest)
        self._batch.commit()

    def _act(self, told: Table, event: HookEvent, key: str, tool: str, text: str, more: str = "") -> None:
        """One tool call. `more` is a move's target, a pull request's number, or else the output of a failure."""
        checkout, output, failure = self._checkout(told["project"]), "", ""
        if tool == "commit":
            tool, text, output = "Bash", f'git commit -am "{text}"', checkout.commit(text, self._at)
        elif tool == "pull":
            tool, text, output = "Bash", f'gh pr create --title "{text}"', f"{checkout.remote}/pull/{more}"
        elif tool == "move":
            checkout.move(text, more)
            tool, text = "Bash", f"git mv {text} {more}"
        elif tool == "Edit":
            checkout.edit(text)
        else:
            failure = more
        command, paths = ("", (text,)) if tool in ("Read", "Edit") else (text, ())
        arguments = {"file_path": text} if paths else {"command" if tool == "Bash" else "pattern": text}
        self._log(told, Did(event.session, key, tool, command, paths, self._at))
        if refusal := self._hook(told, at_tool(event, "before_tool", tool, arguments, key=key)).get("refuse"):
            self._log(told, Failed(event.session, key, refusal))
        elif failure:
            self._log(told, Failed(event.session, key, failure))
            self._hook(told, at_tool(event, "tool_failed", tool, arguments, error=failure, key=key))
        self._log(told, *commits.made(event.session, key, command, output, self._at))

    def _search(self, told: Table, event: HookEvent, key: str, query: str) -> None:
        """The agent calls Backstory's own tool."""
        unfiltered = {"all_projects": False, "agent": "", "since": "", "until": "", "file": "", "offset": 0}
        arguments = {"query": query, "cwd": event.cwd, "rank": "relevance", "limit": 3} | unfiltered
        self._log(told, Did(event.session, key, "mcp__backstory__search", "", (), self._at))
        host, caller = calling.this_device(self._env), calling.Caller(told["agent"], event.session)
        self._log(told, Injected(event.session, calling.call(host, "search", arguments, caller), self._at))

    def _log(self, told: Table, *events: Event) -> None:
        for event in events:
            self._batch.add(told["agent"], event, self._at)

    def _hook(self, told: Table, event: HookEvent) -> Mapping[str, str]:
        """Answers a hook as of the story's time, and returns the reply."""
        if told.get("unhooked"):
            return {}
        while self._meaning and self._meaning.refresh(self._store):
            pass
        call = answering.HookCall(told["agent"], None, neutral.DIALECT, event, is_foreign=False)
        answer = answering.answer(self._store, self._settings, call, self._env, self._meaning)
        ledger.record(self._store, [each._replace(at=self._at) for each in answer.recalls])
        reply: dict[str, str] = json.loads(answer.reply or "{}")
        self._log(told, *(Injected(event.session, text, self._at) for text in reply.values()))
        return reply
