"""Replicas agree after any order of changes, exchanges, lost messages and restores, whatever their clocks say."""

import itertools
import re
import shutil
from contextlib import suppress

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support.hub import LocalHub, shared_state

from backstory.errors import InvalidInputError
from backstory.memory import entries as writing
from backstory.model import Item, Recall
from backstory.store import journal, recalls
from backstory.store.archive import sessions, step_writing, steps, summaries
from backstory.store.database import new_id
from backstory.store.erasure import purges, redactions
from backstory.store.records.topics import TopicChange
from backstory.store.sync import outbox
from backstory.text import times

DAY = 86_400_000
NOW = 1_780_000_000_000
folders = itertools.count()


class LostError(Exception):
    pass


class World:
    def __init__(self, folder):
        self.hub = LocalHub(folder)
        self.replicas = [self.hub.replica(name) for name in "abc"]
        self.replicas[0].sync()  # the others join late, with what they have by then
        self.saved = self.hub.backup()
        self.words = (f"word{number}x" for number in itertools.count())
        self.written = {}  # each word, and the entry or session that holds it
        self.erased = set()

    def pick(self, replica, sql, choice):
        found = replica.store.rows(f"{sql} ORDER BY clock, 1")
        return found[choice % len(found)] if found else None

    def project(self, replica, choice):
        return replica.project(
            f"{replica.home.name}/clone{choice % 2}", f"example.com/repository{choice % 2}"
        )

    def remember(self, replica, choice):
        word = next(self.words)
        self.written[word] = replica.remember(word, self.project(replica, choice) if choice % 3 else None)

    def correct(self, replica, choice):
        if entry := self.pick(replica, "SELECT id FROM entries WHERE superseded_by IS NULL", choice):
            word = next(self.words)
            self.written[word] = replica.remember(word, supersedes=entry[0])

    def amend(self, replica, choice):
        if entry := self.pick(
            replica, "SELECT id, forgotten FROM entries WHERE superseded_by IS NULL", choice
        ):
            (writing.restore if entry[1] else writing.forget)(replica.store, entry[0])
            writing.amend(replica.store, entry[0], pinned=bool(choice % 2), add_cues=[f"cue {choice}"])

    def topic(self, replica, choice):
        fields = {"name": f"name {choice}", "spec": "", "review": False, "closed": bool(choice % 2)}
        change = TopicChange(project=self.project(replica, choice % 2), **fields)
        journal.append(replica.store, f"top_{choice % 2}", change)

    def talk(self, replica, choice):
        """Any device may add to any session, as when logs are copied between machines."""
        session, turns = (
            f"s{choice % 3}",
            {word: word for word in itertools.islice(self.words, 1 + choice % 4)},
        )
        replica.say(session, turns, title=f"title {choice}", project=self.project(replica, choice % 3))
        self.written |= dict.fromkeys(turns, f"codex/{session}")

    def rewind(self, replica, choice):
        if session := self.pick(replica, "SELECT id, number FROM sessions", choice):
            with replica.store.writing():
                clock, standing = replica.store.tick(), steps.of_session(replica.store, session[1])
                sessions.save(replica.store, "codex", session[0], {}, clock)
                step_writing.restate(replica.store, session[1], [step.id for step in standing[:-1]], clock)
                summaries.summarise(replica.store, session[1])

    def recall(self, replica, choice):
        recall = Recall(
            new_id("rcl"), NOW, "search", "mcp", "codex", None, None, (Item("ent_0", choice / 10),)
        )
        recalls.add(replica.store, recall)
        if earlier := self.pick(
            replica, f"SELECT id FROM recalls WHERE device = '{replica.store.device}'", choice
        ):
            recalls.claim(replica.store, earlier, "codex", f"s{choice % 3}")

    def purge(self, replica, choice):
        kinds = ["id FROM entries", "id FROM steps", "'codex/' || id FROM sessions", "project FROM checkouts"]
        if target := self.pick(replica, f"SELECT {kinds[choice % 4]}", choice // 4):
            before = self.stored_words(replica)
            purges.purge(replica.store, target[0])
            self.erased |= before - self.stored_words(replica)

    def redact(self, replica, choice):
        if words := sorted(self.stored_words(replica)):
            pattern = re.compile(word := words[choice % len(words)])
            found = redactions.find(replica.store, lambda text: (m.span() for m in pattern.finditer(text)))
            redactions.redact(replica.store, list(found))
            self.erased.add(word)

    def stored_words(self, replica):
        return set(re.findall(r"word\d+x", str(shared_state(replica.store))))

    def sync(self, replica, choice):
        replica.sync()

    def lose_a_reply(self, replica, choice):
        countdown = itertools.count(choice % 4, -1)

        def ask(request):
            reply = replica.ask(request)
            if not next(countdown):
                raise LostError
            return reply

        with suppress(LostError):
            replica.sync(ask)

    def back_up_or_restore(self, replica, choice):
        if choice % 2:
            self.saved = self.hub.backup()
        else:
            self.hub.restore(self.saved)


NAMES = "remember correct amend topic talk talk rewind recall purge redact sync sync sync sync lose_a_reply"
operations = st.tuples(
    st.sampled_from([*NAMES.split(), "back_up_or_restore"]), st.integers(0, 2), st.integers(0, 23)
)


# Shrinking a failure takes minutes, so it is reported as found.
@settings(max_examples=40, phases=[Phase.generate])
@given(
    script=st.lists(operations, min_size=25, max_size=60),
    skews=st.tuples(*[st.sampled_from([0, 0, 1, -400 * DAY, 30 * DAY])] * 3),
    batch=st.sampled_from([2, 5, 1000]),
)
def test_replicas_converge(tmp_path, script, skews, batch):
    folder = tmp_path / f"world-{next(folders)}"
    world = World(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(outbox, "PARCEL_CHANGES", batch)
        patch.setattr("backstory.server.change_log.PAGE_CHANGES", batch)
        for name, who, choice in script:
            patch.setattr(times, "now", lambda who=who: NOW + skews[who])
            with suppress(InvalidInputError):
                getattr(world, name)(world.replicas[who], choice)
        world.hub.settle()
        world.replicas.append(world.hub.replica("new"))
        world.hub.settle()

    first, *others = (shared_state(replica.store) for replica in world.replicas)
    for other in others:
        assert other == first
    kept, purged = world.stored_words(world.replicas[0]), purges.targets(world.replicas[0].store)
    assert not kept & world.erased
    assert not [word for word in world.erased if word.encode() in world.hub.logged()]
    assert {word for word, holder in world.written.items() if holder not in purged} - world.erased <= kept
    world.hub.close()
    shutil.rmtree(folder)
