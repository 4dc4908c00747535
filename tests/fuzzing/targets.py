"""What the fuzzer runs. Refusing an input with a reason is right; any other exception is a fault."""

import io
import json
import pkgutil
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import apsw
from fuzzing import seeds

import backstory
from backstory import settings as configuration
from backstory.agents import AGENTS, named
from backstory.agents.kit.config import ConfigFile, Launcher, editing
from backstory.agents.kit.config.document import Document
from backstory.agents.kit.events import Checkpoint
from backstory.agents.kit.layout import source
from backstory.app import search
from backstory.app.hooks import answering
from backstory.app.hooks.preview import preview
from backstory.app.sync.reading import sync
from backstory.archive.ingest.batch import Batch
from backstory.archive.search.context import context
from backstory.archive.search.finding import SearchRequest
from backstory.errors import InvalidInputError
from backstory.memory import entry_lines, imports, transfer
from backstory.memory.entries import Draft, remember
from backstory.model import EVERYWHERE, Scope
from backstory.recall import ledger
from backstory.settings import Settings
from backstory.store.archive import sessions, sources
from backstory.store.database import open_store
from backstory.system.compression import ZstdError
from backstory.text.clean import printable
from backstory.text.phrasing.rules import statements


class Target(NamedTuple):
    seeds: "list[seeds.Seed]"
    run: Callable[[str, bytes], None]


class _Trials:
    def __init__(self, home: Path) -> None:
        seeds.furnish(home)
        self.home, self.env = home, {"HOME": str(home), "PATH": str(home)}
        self.store = open_store(str(home / ".backstory"), durable=False)
        self.settings = Settings(self.store.home)
        self.files = {
            f"{agent.name} {Path(file.path).name}": file
            for agent in AGENTS
            for file in agent.part("wiring").WIRING.files(self.env, Launcher("/a b/backstory"))
            if isinstance(file, ConfigFile)
        }

    def fill(self) -> None:
        sync(self.store, self.env)
        remember(
            self.store, Draft("We deploy the export on Tuesdays", cues=["when do we deploy"]), EVERYWHERE
        )

    @contextmanager
    def _undone(self) -> Iterator[None]:
        self.store.run("BEGIN")
        try:
            yield
        finally:
            self.store.run("ROLLBACK")

    def logs(self, sample: str, data: bytes) -> None:
        agent, name = sample.split(" ", 1)
        (self.home / name).write_bytes(data)
        self._read(agent, self.home / name)

    def databases(self, sample: str, data: bytes) -> None:
        name, table, rowid = sample.split()
        path = self.home / name
        shutil.copy(path, kept := self.home / "kept.db")
        try:
            with suppress(ValueError, TypeError, AttributeError, OverflowError, RecursionError, apsw.Error):
                cells = json.loads(data)
                assignments = ", ".join(f'"{column}" = ?' for column in cells if column.isidentifier())
                with closing(apsw.Connection(str(path))) as db:
                    db.pragma("synchronous", 0)
                    db.execute(f'UPDATE "{table}" SET {assignments} WHERE rowid = {rowid}', [*cells.values()])
            self._read(seeds.DATABASES[name], path)
        finally:
            kept.replace(path)

    def _read(self, agent: str, path: Path) -> None:
        """Not through `sync`, which would report any exception as a file that cannot be read."""
        batch, cursor = Batch(self.store), None
        with suppress(InvalidInputError, ZstdError):
            for _ in range(2):  # the second time from the cursor
                for event in named(agent).read_log(str(path), cursor):
                    cursor = event.cursor if isinstance(event, Checkpoint) else cursor
                    batch.add(agent, event, 1)
        with self._undone():
            batch.commit()

    def memory(self, sample: str, data: bytes) -> None:
        agent, path = named(seeds.MEMORY_FILES[sample]), self.home / sample
        path.write_bytes(data)
        with suppress(InvalidInputError), self._undone():
            agent.read_memory(str(path), [])
            imports.follow(self.store, self.settings, [(agent, source(str(path)))], [])
            assert not sources.troubled(self.store), "a file that was read could not be stored"

    def hooks(self, agent: str, data: bytes) -> None:
        try:
            call = answering.parse(agent, data, self.env)
        except InvalidInputError:
            return
        with self._undone():
            answer = answering.silence(call, self.env)
            if call.can_receive:
                answer = answering.answer(self.store, self.settings, call, self.env)
            ledger.record(self.store, answer.recalls)
        assert not answer.reply or isinstance(json.loads(answer.reply), dict)

    def queries(self, _: str, data: bytes) -> None:
        text = data.decode("utf-8", "surrogateescape")  # as from a command line
        session = sessions.numbered(self.store, 1)
        with suppress(InvalidInputError):
            search.search(self.store, None, SearchRequest(text, limit=2))
            context(self.store, session, text)
        handed = preview(self.store, self.settings, Scope(session.project), text=text).text
        assert handed == printable(handed)
        assert handed.count("</backstory>") == bool(handed)
        statements(printable(text))

    def imports(self, _: str, data: bytes) -> None:
        """What goes in comes out, and goes in again unchanged."""
        self.store.run("PRAGMA temp_store = MEMORY")  # as an import would, which it cannot in a transaction
        with self._undone():
            try:
                self._import(data)
            except InvalidInputError:
                return
            exported = list(transfer.export(self.store, None))
            try:
                assert not self._import("\n".join(exported).encode()).new
            except InvalidInputError as error:
                raise AssertionError("an export was refused") from error
            assert list(transfer.export(self.store, None)) == exported

    def _import(self, data: bytes) -> transfer.Imported:
        file = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", errors="surrogateescape")
        return transfer.import_lines(self.store, list(entry_lines.read(file, None, set())))

    def editing(self, sample: str, data: bytes) -> None:
        """A file that could be connected has the edits, and can be disconnected."""
        file, text = self.files[sample], data.decode("utf-8", "replace")
        try:
            document = Document(text, file.format)
            for edit in file.edits:
                editing.make(document, edit)
        except InvalidInputError:
            return
        document = Document(document.text.encode().decode(), file.format)
        assert all(editing.is_made(document.data, edit) for edit in file.edits)
        for edit in reversed(file.edits):
            editing.undo(document, edit, Document(text, file.format).data)

    def config(self, _: str, data: bytes) -> None:
        Path(configuration.config_path(self.store.home)).write_bytes(data)
        with suppress(InvalidInputError):
            assert 0 < configuration.load(self.env).deadline <= configuration.LAST_DEADLINE


def prepared(name: str, home: Path) -> Target:
    trials = _Trials(home)
    if name in ("hooks", "queries"):
        trials.fill()
    configurations = [
        (sample, text.encode())
        for sample, file in trials.files.items()
        for text in seeds.CONFIGURATIONS[file.format]
    ]
    samples, run = {
        "logs": (seeds.logs(home), trials.logs),
        "databases": (seeds.rows(home), trials.databases),
        "memory": (seeds.MEMORY, trials.memory),
        "hooks": (seeds.payloads(), trials.hooks),
        "queries": (seeds.QUERIES, trials.queries),
        "imports": (seeds.IMPORTS, trials.imports),
        "editing": (configurations, trials.editing),
        "settings": (seeds.SETTINGS, trials.config),
    }[name]
    return Target(list(samples), run)


def import_everything() -> None:
    """Much is imported only when it is needed, and would then escape the fuzzer's instruments."""
    for package in ("agents", "archive", "memory", "recall", "text"):
        folder = str(Path(backstory.__file__).with_name(package))
        for module in pkgutil.walk_packages([folder], f"backstory.{package}."):
            if not module.name.endswith((".meaning", ".embedding")):
                import_module(module.name)
