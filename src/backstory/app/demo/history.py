"""The demo's store: invented sessions, and then what a user would have learnt, decided and corrected."""

import json
import os
import tomllib

from backstory import settings as configuration
from backstory.agents.kit import neutral
from backstory.agents.kit.dialect import HookEvent
from backstory.app.demo.playing import Player, Table
from backstory.app.hooks import answering
from backstory.archive import correcting
from backstory.memory import feedback, suggestions
from backstory.memory.learn import digest as digesting
from backstory.memory.learn import proposals
from backstory.memory.noticing import notice
from backstory.model import Env
from backstory.settings import Settings
from backstory.store import recalls
from backstory.store.archive import sessions
from backstory.store.database import Store, open_store
from backstory.store.memory import learning
from backstory.text.embedding import model_folder

_DIGEST_TOKENS = 20_000  # enough for all of a project
_ALL = 1000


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
        player = Player(store, env, story)
        player.play()
        notice(store)
        for run in story["runs"]:
            _learn(store, settings, player, run)
        _review(store, player, story)
    for agent in {session["agent"] for session in story["sessions"]}:
        call = answering.HookCall(agent, None, neutral.DIALECT, HookEvent("stop", "", None), is_foreign=False)
        answering.mark_seen(settings.home, call, env)
    return env


def _learn(store: Store, settings: Settings, player: Player, run: Table) -> None:
    """Submits the story's entries as a model's reply to a project's digest, so that they pass the real checks."""
    wanted = learning.Wanted(player.scope(run["project"]).project)
    digest = next(digesting.digests(store, settings, wanted, _DIGEST_TOKENS)).contents
    turns = learning.turns(store, digest.turns).values()
    reply = [
        each
        | {"sources": [turn.id for turn in turns if each["quotation"] in turn.text]}
        | {"supersedes": player.saved.get(each.get("supersedes"))}
        for each in run["entries"]
    ]
    made = proposals.Run("a scripted model", accepts=run.get("accept", False))
    proposals.take(store, made, digest, json.dumps({"entries": reply}))


def _review(store: Store, player: Player, story: Table) -> None:
    verdicts = story["review"]
    for each in suggestions.waiting(store, None, limit=_ALL):
        if each.text == verdicts["accepted"]:
            suggestions.accept(store, each.id)
        elif each.text == verdicts["rejected"]:
            suggestions.reject(store, each.id)
    for recall in recalls.listed(store, None, quiet_too=False, limit=_ALL):
        for item in recall.items:
            if recall.kind == "prompt" and item.id == player.saved[verdicts["not_relevant"]]:
                feedback.mark(store, recall.id, item.id)
    corrected = {each["title"]: each["corrected"] for each in story["sessions"] if "corrected" in each}
    for session in sessions.listed(store, None, limit=_ALL):
        if session.title in corrected:
            correcting.mark(store, session, text=corrected[session.title])
