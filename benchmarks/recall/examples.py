"""Gathering the labelled evidence that the score is fitted to: from the model-written sets and from real histories."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from backstory.memory.entries import Draft, remember
from backstory.model import EVERYWHERE, Scope
from backstory.recall.action import deeds, features, named, subjects
from backstory.recall.ask import Ask, scope_of
from backstory.recall.match import calibration, scoring
from backstory.recall.match.meaning import Meaning
from backstory.settings import Settings
from backstory.text.embedding import Embedder
from backstory.text.phrasing.slight import slightness
from benchmarks.history.engine import Engine
from benchmarks.history.labels import History
from benchmarks.history.replay import Options, replay
from benchmarks.history.timeline import PROMPT, Hook
from benchmarks.recall import data
from benchmarks.recall.data import Prompt, World

STORES = {"plain": data.plain, "tiny": data.tiny, "crowded": data.crowded}
REAL = "real"


class Example(NamedTuple):
    """A prompt's candidates in one store."""

    prompt: Prompt  # a real one has its history as its project, and its session as its group
    store: str  # one of STORES, or REAL
    cues: bool
    basis: str
    keys: list[str]
    features: list[dict[str, float]]


class CallExample(NamedTuple):
    """An entry that bears on a tool call."""

    history: str | None  # None if it is model-written
    handover: tuple[str, str]  # the session and the entry's key: it is handed over at most once
    features: dict[str, float]
    is_welcome: bool


def worlds(model: Embedder, *, dev: bool) -> Iterator[tuple[World, str, bool]]:
    """Every store of recall-dev or of recall-train, with its kind, with its entries' cues and without."""
    for name, stores in STORES.items():
        for notes, prompts in stores():
            for cues in (True, False) if prompts and prompts[0].is_dev == dev else ():
                with data.world(notes, prompts, model, cues=cues) as world:
                    yield world, name, cues


def written(model: Embedder) -> list[Example]:
    """The examples of recall-train. No fit sees recall-dev."""
    return [example for each in worlds(model, dev=False) for example in _of_world(*each)]


def written_calls() -> list[CallExample]:
    found = []
    with data.world([], [], None, cues=False) as world:
        for line in map(
            json.loads, (data.DATA / "recall-calls/entries.jsonl").read_text("utf-8").splitlines()
        ):
            draft = Draft(line["text"], line["kind"], EVERYWHERE)
            entry = remember(world.store, draft, Scope(), keep_similar=True).entry
            for call in line["wanted_at"] + line["unwanted_at"]:
                done = deeds.of_commands([call.get("command", "")])
                about = features.subjects(done, [call["path"]] if "path" in call else [])
                found += [
                    CallExample(None, (str(call), entry.id), each.features, call in line["wanted_at"])
                    for each in features.bearings(entry, about)
                ]
    return found


def real(history: History, model: Embedder) -> tuple[list[Example], list[CallExample]]:
    """The examples of a history's later sessions, as the replay's hooks meet them, and again without cues."""
    prompts = {
        each.id: Prompt(each.id, history.name, each.text, each.session, each.relevant, each.acceptable, False)
        for each in sorted(history.later_prompts, key=lambda each: each.at)
    }
    welcome = {(each.group, key) for each in prompts.values() for key in (*each.relevant, *each.acceptable)}
    meaning, found, calls = Meaning(model), [], {}

    def observe(hook: Hook, engine: Engine) -> None:
        cwd = str(engine.scratch.project)
        here = scope_of(engine.store, None, cwd, record=True)
        event = engine.parse(hook.prompt.agent, engine.scratch.payload(hook)).event
        if hook.event == PROMPT and not event.machine_made:
            use(meaning, engine)
            prompt = prompts[hook.prompt.id]._replace(text=event.prompt)
            world = World(engine.store, meaning, engine.keys, {history.name: here}, [prompt])
            found.extend(_of_world(world, REAL, cues=True))
        elif hook.event == "PreToolUse" and event.call:
            ask = Ask(engine.store, engine.settings, here, cwd=cwd)
            for entry, its in named.evidence(ask, subjects.of_call(event.call, cwd)):
                handover = hook.prompt.session, engine.keys[entry.id]
                for each in its:
                    example = CallExample(history.name, handover, each.features, handover in welcome)
                    calls[handover, str(each.features)] = example

    replay(history, "entries", Options(sync_by_turn=True, observe=observe, answer=False))
    notes = [data.Note(each.key, history.name, each.kind, each.text) for each in history.notes.values()]
    with data.world(notes, list(prompts.values()), model, cues=False) as world:
        found += _of_world(world, REAL, cues=False)
    return found, list(calls.values())


def use(meaning: Meaning, engine: Engine) -> None:
    """Has a replay match with this model, and embeds its entries."""
    engine.meaning = meaning
    while meaning.refresh(engine.store):
        pass


def _of_world(world: World, name: str, cues: bool) -> Iterator[Example]:
    keys = {number: world.keys[id_] for number, id_ in world.store.rows("SELECT number, id FROM entries")}
    for prompt in world.prompts:
        for basis, meaning in [("meaning", world.meaning), ("words", None)]:
            here = world.scopes[prompt.project]
            _, found = scoring.evidence(world.store, prompt.text, here, None, Settings(""), meaning)
            found = [
                each
                for each in found
                if (each.shared or scoring.may_lack_words(each.features))
                and calibration.basis(each.features) == basis
                and (not slightness(prompt.text) or scoring.suits_a_slight_prompt(each))
            ]
            its = [keys[each.number] for each in found]
            yield Example(prompt, name, cues, basis, its, [each.features for each in found])
