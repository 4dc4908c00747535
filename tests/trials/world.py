"""Three devices and a hub that do random things, and a model of which words must be gone and which must stay.

Each text holds one word of its own. The devices read the same logs and notes, each as far as it happens to.
"""

import itertools
import re
import shutil
import string
from contextlib import suppress
from typing import NamedTuple

from support.hub import Replica, shared_state, turn_id

from backstory import agents
from backstory.agents.kit.layout import Source
from backstory.app import backup
from backstory.archive.ingest import batch
from backstory.archive.ingest.pending import Pending
from backstory.memory import entries as writing
from backstory.memory import imports
from backstory.settings import Settings
from backstory.store.archive.steps import NewStep, label_of
from backstory.store.database import open_store
from backstory.store.erasure import purges, redactions

WORD = re.compile(r"zq\d+x")
START = 1_700_000_000_000


class Log(NamedTuple):
    facts: dict
    steps: list
    repository: int
    copied_until: int = 0  # the time of a fork's first own turn


class LostError(Exception):
    pass


class World:
    def __init__(self, hub, tokens, random):
        self.hub, self.random = hub, random
        hub.replicas += [Replica(hub, name, tokens[name]) for name in "abc"]
        self.newcomer = lambda: hub.replicas.append(Replica(hub, "new", tokens["new"]))
        self.saved_hub, self.numbers = hub.backup(), itertools.count(1)
        self.logs, self.notes = {}, []
        self.first = {}  # the step or entry in which each word was first written
        self.holders = {}  # each word, and the steps, sessions and entries that ever held it
        self.erased = set()  # must be gone
        self.excused = set()  # may be gone

    def text(self, holder=None):
        """A new sentence, and its word."""
        words = [
            "".join(self.random.choices(string.ascii_lowercase[:20], k=size)) for size in (4, 7, 3, 6, 5)
        ]
        words.insert(self.random.randrange(6), word := f"zq{next(self.numbers)}x")
        self.holders[word] = set(filter(None, [holder]))
        return " ".join(words), word

    def step(self, session, text=None, at=None, role="user"):
        number = next(self.numbers)
        text = text or self.text()[0]
        step = NewStep(turn_id(str(number)), at or START + 1000 * number, role, None, None, text)
        (word,) = WORD.findall(text)
        self.first.setdefault(word, step.id)
        self.holders[word] |= {step.id, f"codex/{session}"}
        return step

    def pick(self, replica, sql):
        found = replica.store.column(f"{sql} ORDER BY 1")
        return self.random.choice(found) if found else None

    def project(self, replica, number):
        return replica.project(f"{replica.home.name}/clone{number}", f"example.com/repository{number}")

    def held(self, replica):
        """Each word that a device has, with the steps and entries that hold it."""
        found = {}
        for holder, text in replica.store.rows(
            "SELECT id, text FROM steps UNION ALL SELECT id, text FROM entries"
        ):
            for word in WORD.findall(text):
                found.setdefault(word, set()).add(holder)
        return found

    # Each of these is an action of one device.

    def save(self, replica):
        text, word = self.text()
        project = self.random.choice([None, 0, 1])
        entry = replica.remember(text, None if project is None else self.project(replica, project))
        self.first[word], self.holders[word] = entry, {entry}

    def correct(self, replica):
        if old := self.pick(replica, "SELECT id FROM entries WHERE superseded_by IS NULL"):
            text, word = self.text()
            self.first[word] = replica.remember(text, supersedes=old)
            self.holders[word] = {self.first[word]}

    def amend(self, replica):
        if entry := self.pick(replica, "SELECT id FROM entries WHERE superseded_by IS NULL"):
            self.random.choice([writing.forget, writing.restore])(replica.store, entry)
            writing.amend(replica.store, entry, pinned=self.random.random() < 0.5)

    def note(self, replica):
        """The device's memory file is brought up to date with the others', and may gain a note."""
        if not self.notes or self.random.random() < 0.5:
            self.notes.append(self.text()[0])
        path = self.hub.folder / f"agent-{replica.home.name}" / "GEMINI.md"
        path.parent.mkdir(exist_ok=True)
        path.write_text("## Gemini Added Memories\n" + "".join(f"- {each}\n" for each in self.notes))
        changed = [(agents.named("gemini"), Source(str(path), str(len(self.notes)), 1))]
        imports.follow(replica.store, Settings(str(replica.home)), changed, [])
        held = self.held(replica)
        for word in WORD.findall(" ".join(self.notes)):
            self.holders[word] |= held.get(word, set())

    def talk(self, replica):
        if not self.logs or self.random.random() < 0.3:
            self.logs[session := f"s{len(self.logs)}"] = Log({}, [], self.random.randrange(2))
        else:
            session = self.random.choice(list(self.logs))
        roles = ("user", "assistant", "action")[: self.random.randint(1, 3)]
        self.logs[session].steps.extend(self.step(session, role=role) for role in roles)
        self.read(replica, session)

    def fork(self, replica):
        """Its copies keep their times, and either their ids too or, if it names its origin, perhaps not."""
        if not self.logs:
            return
        origin, session = self.random.choice(list(self.logs)), f"s{len(self.logs)}"
        copied, facts = list(self.logs[origin].steps), {"forked_from": origin}
        if self.random.random() < 0.5:
            copied = [self.step(session, each.text, each.at, each.role) for each in copied]
        for word in WORD.findall(str(copied)):
            self.holders[word].add(f"codex/{session}")
        own = self.step(session)
        self.logs[session] = Log(facts, [*copied, own], self.logs[origin].repository, own.at)
        self.read(replica, session)

    def reread(self, replica):
        """A newer reader finds a turn that the last one missed, or takes a turn for a note."""
        if not self.logs:
            return
        steps = self.logs[session := self.random.choice(list(self.logs))].steps
        at, change = self.random.randrange(len(steps)), self.random.randrange(3)
        if change == 1:
            steps.insert(at, self.step(session, at=steps[at].at - next(self.numbers) % 900 - 1))
            if steps[at].at < self.logs[session].copied_until:  # so the origin's log has it too
                self.holders[WORD.search(steps[at].text)[0]].add(
                    f"codex/{self.logs[session].facts['forked_from']}"
                )
        elif change == 2:
            steps[at] = steps[at]._replace(role="marker", label=label_of("note"))
        self.read(replica, session)

    def reread_a_quotation(self, replica):
        """A device that has heard of an erasure finds a new turn which quotes the erased one."""
        erased = purges.targets(replica.store) | set(
            replica.store.column("SELECT target FROM records WHERE kind = 'redaction'")
        )
        held = self.held(replica)
        found = [
            (session, step)
            for session, log in self.logs.items()
            for step in log.steps
            for word in WORD.findall(step.text)
            if word in self.erased and self.first[word] == step.id and step.id in erased and word not in held
            if not log.facts and replica.store.value(_KNOWS, (step.id, f"codex/{session}"))
        ]
        if found:
            session, step = self.random.choice(found)
            quoting = step._replace(
                id=turn_id(str(next(self.numbers))), at=step.at + 1, text=f"So: {step.text}. Yes."
            )
            self.read(replica, session, [quoting])

    def read(self, replica, session, extra=()):
        log = self.logs[session]
        facts = log.facts | {"project": self.project(replica, log.repository)}
        steps = {step.id: step for step in [*log.steps, *extra]}
        batch.save(replica.store, [Pending("codex", session, START, facts, steps, rereading=True)])

    def purge(self, replica):
        tables = [
            "id FROM entries",
            "id FROM steps",
            "'codex/' || id FROM sessions",
            "project FROM checkouts",
        ]
        if target := self.pick(replica, f"SELECT {self.random.choices(tables, (4, 4, 2, 1))[0]}"):
            before = self.held(replica)
            purges.purge(replica.store, target)
            gone = purges.targets(replica.store)
            for word, holders in before.items():
                if word not in self.first and holders & gone:  # a note, whose listed copies are purged too
                    for copy in sorted(holders - gone):
                        purges.purge(replica.store, copy)
                    self.erased.add(word)
                elif self.first.get(word) in holders & gone:
                    self.erased.add(word)

    def redact(self, replica):
        if held := self.held(replica):
            pattern = re.compile(word := self.random.choice(sorted(held)))
            found = redactions.find(replica.store, lambda text: (m.span() for m in pattern.finditer(text)))
            redactions.redact(replica.store, list(found))
            self.excused.add(word)
            if word not in self.first or self.first[word] in held[word]:
                self.erased.add(word)

    def sync(self, replica):
        replica.sync()

    def lose_a_reply(self, replica):
        countdown = itertools.count(self.random.randrange(4), -1)

        def ask(request):
            reply = replica.ask(request)
            if not next(countdown):
                raise LostError
            return reply

        with suppress(LostError):
            replica.sync(ask)

    def back_up_or_restore(self, replica):
        folder = self.hub.folder / f"backup-{replica.home.name}"
        if not folder.exists():
            backup.take(str(replica.home), str(folder))
            return
        replica.store.connection.close()
        backup.restore(str(replica.home), str(folder))
        replica.store = open_store(str(replica.home), durable=False)
        shutil.rmtree(folder)
        self._excuse_lost()

    def back_up_or_restore_hub(self, replica):
        if self.random.random() < 0.5:
            self.saved_hub = self.hub.backup()
        else:
            self.hub.restore(self.saved_hub)
            self._excuse_lost()

    def _excuse_lost(self):
        """A restore loses what no other store has."""
        left = set(WORD.findall(self.hub.logged().decode())).union(*map(self.held, self.hub.replicas))
        self.excused |= self.holders.keys() - left

    def check(self):
        self.hub.settle()
        self.newcomer()
        self.hub.settle()
        first, *others = self.hub.replicas
        state = shared_state(first.store)
        for other in others:
            for name, rows in shared_state(other.store).items():
                assert rows == state[name], (
                    f"{other.home.name} has other {name}: {set(rows) ^ set(state[name])}"
                )
        purged = purges.targets(first.store)
        owed = {word for word, holders in self.holders.items() if not holders & purged}
        missing = owed - self.erased - self.excused - self.held(first).keys()
        assert not missing, f"lost: {missing}"
        self.hub.wipe()
        self.hub.close()
        for home in (self.hub.home, *(replica.home for replica in self.hub.replicas)):
            stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
            back = [word for word in self.erased if word.encode() in stored]
            assert not back, f"{home.name} holds what was erased: {back}"


# Whether a device has what recognises an erased step: its mark, or what a redaction left of it.
_KNOWS = "SELECT 1 FROM marks WHERE target = ?1 AND session = ?2 UNION SELECT 1 FROM steps WHERE id = ?1"

# How often each action is chosen.
ACTIONS = {
    World.save: 2, World.correct: 1, World.amend: 1, World.note: 3, World.talk: 5, World.fork: 2, World.reread: 2,
    World.reread_a_quotation: 2, World.purge: 3, World.redact: 2, World.sync: 8, World.lose_a_reply: 1,
    World.back_up_or_restore: 1.5, World.back_up_or_restore_hub: 1,
}  # fmt: skip
