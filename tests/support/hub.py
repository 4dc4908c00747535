"""Hubs and devices for tests: as real processes over loopback, and in one process for speed."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx2
import msgspec
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from backstory.archive.ingest import batch
from backstory.archive.ingest.cleaning import step_id
from backstory.archive.ingest.pending import Pending
from backstory.memory import entries as writing
from backstory.model import EVERYWHERE, Scope
from backstory.replication import exchange, protocol
from backstory.server import change_log, service, tokens
from backstory.server.index import Index
from backstory.server.log_database import opening
from backstory.store import projects
from backstory.store.archive import sessions, steps
from backstory.store.archive.steps import NewStep
from backstory.store.database import open_store
from backstory.store.erasure import own_backups
from support.mcp_client import Tools
from support.user import PROGRAM, User, wait_until


class HubProcess:
    """`backstory hub serve`, run by a user of its own."""

    def __init__(self, home, database=None, arguments=(), program=PROGRAM):
        self.user = User(home, program)
        if database:
            self.user.env["BACKSTORY_DATABASE_URL"] = database
        self._arguments = arguments
        self._errors = Path(home).with_name(f"{Path(home).name}.stderr")
        self.process = self.url = None

    def start(self):
        """On the same port as before, if it ran before."""
        port = self.url.rpartition(":")[2] if self.url else "0"
        with self._errors.open("a") as errors:
            self.process = subprocess.Popen(
                [self.user.program, "hub", "serve", "--port", port, *map(str, self._arguments)],
                env=self.user.env,
                cwd=self.user.home,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        with self.process.stdout as output:
            self.url = output.readline().strip()
        assert self.url, self._errors.read_text()
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        assert "Traceback" not in self._errors.read_text(), self._errors.read_text()

    def database(self):
        return opening.open_database(str(self.user.data), self.user.env.get("BACKSTORY_DATABASE_URL"))

    def token(self, name, read_only=False):
        database = self.database()
        try:
            return tokens.issue(database, name, read_only=read_only)
        finally:
            database.close()

    def device(self, home, *arguments, read_only=False, url=None, program=PROGRAM):
        """A new user who has joined, under the name of their home folder."""
        user = User(home, program)
        user.token = self.token(user.home.name, read_only)
        user.run("hub", "join", url or self.url, *arguments, stdin=user.token + "\n")
        return user

    def post(self, path, token, **options):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        headers |= options.pop("headers", {})
        return httpx2.post(self.url + path, headers=headers, trust_env=False, timeout=60, **options)

    def send(self, route, token, message):
        return self.post(f"{protocol.PREFIX}/{route}", token, content=protocol.encode(message))

    @contextmanager
    def tools(self, token, query=""):
        """The official MCP client, over streamable HTTP."""
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60)
        connection = Client(streamable_http_client(f"{self.url}/mcp{query}", http_client=http))
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(http),
            portal.wrap_async_context_manager(connection) as connected,
        ):
            yield Tools(portal, connected)

    def wait_until_free_of(self, word):
        """A hub process that did not get the purge itself carries it out moments later."""

        def is_free():
            try:
                return word.encode() not in self.user.stored_bytes()
            except FileNotFoundError:
                return False

        wait_until(is_free)


def write_log(user, cwd, session, turns, start=0):
    """Appends turns to a Claude Code log, the user's and the agent's in turn."""
    path = user.home / ".claude" / "projects" / "project" / f"{session}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        for number, text in enumerate(turns, start):
            role = ("user", "assistant")[number % 2]
            message = {"role": role, "content": text if role == "user" else [{"type": "text", "text": text}]}
            line = {
                "type": role,
                "uuid": f"{session}-{number}",
                "parentUuid": f"{session}-{number - 1}" if number else None,
                "sessionId": session,
                "cwd": str(cwd),
                "entrypoint": "cli",
                "timestamp": f"2026-03-01T10:{number // 60 % 60:02}:{number % 60:02}.000Z",
                "message": message,
            }
            file.write(json.dumps(line, separators=(",", ":")) + "\n")
    return path


def shared_state(store):
    """All that replicas must agree on."""
    return {
        "records": store.rows("SELECT * FROM records ORDER BY id"),
        "entries": store.rows(
            "SELECT id, text, cues, project, pinned, forgotten, superseded_by FROM entries ORDER BY id"
        ),
        "projects": store.rows("SELECT * FROM projects ORDER BY id"),
        "topics": store.rows("SELECT * FROM topics ORDER BY id"),
        "sessions": store.rows(
            "SELECT agent, id, device, clock, kind, project, cwd, title, opening, turns FROM sessions ORDER BY 1, 2"
        ),
        "steps": store.rows(
            """SELECT s.id, t.id, t.role, t.text, t.failure, t.rewound
               FROM steps t JOIN sessions s ON s.number = t.session ORDER BY s.agent, s.id, t.number"""
        ),
        "recalls": store.rows(
            """SELECT id, device, session, project, item, score FROM recalls
               LEFT JOIN recall_items ON recall = number ORDER BY id, rank"""
        ),
    }


def state_of(user):
    with open_store(str(user.data)) as store:
        return shared_state(store)


def device_of(user):
    with open_store(str(user.data)) as store:
        return store.device


def ids(user, listing, *arguments, **options):
    return [each["id"] for each in user.json(listing, *arguments, **options)[listing]]


class LocalHub:
    """The hub's log and index without HTTP. Messages are still encoded and decoded."""

    def __init__(self, folder, url=None):
        self.folder, self.home, self.url = folder, folder / "hub-home", url
        self.replicas = []
        self.open()

    def open(self):
        self.database = opening.open_database(str(self.home), self.url)

    def close(self):
        self.database.close()
        for replica in self.replicas:
            replica.store.connection.close()

    def index(self):
        return Index(self.database, str(self.home))

    def replica(self, name, read_only=False):
        self.replicas.append(Replica(self, name, tokens.issue(self.database, name, read_only=read_only)))
        return self.replicas[-1]

    def ask(self, secret, request):
        request = _over_the_wire(request, protocol.ExchangeRequest, protocol.encode_changes(request.changes))
        reply = service.exchange(self.database, tokens.check(self.database, secret), request)
        return _over_the_wire(reply, protocol.ExchangeReply, reply.changes)

    def backup(self):
        self.database.close()
        return (self.home / "hub" / "log.db").read_bytes()

    def restore(self, backup):
        self.database.close()
        (self.home / "hub" / "log.db").write_bytes(backup)

    def wipe(self):
        change_log.wipe(self.database)

    def logged(self):
        with self.database.reading() as connection:
            return b"".join(body for (body,) in connection.rows("SELECT body FROM hub_changes"))

    def settle(self):
        """Syncs all replicas until none has anything to send or receive."""
        for _ in range(8):
            if not any([any(replica.sync()) for replica in self.replicas]):  # noqa: C419 (each must sync)
                return
        raise AssertionError("the replicas never came to rest")


def _over_the_wire(message, shape, encoded_changes):
    sent = protocol.encode(protocol.with_changes(message, encoded_changes))
    received = protocol.decode(sent, shape[msgspec.Raw])
    return protocol.with_changes(received, protocol.decode_changes(received.changes))


class Replica:
    def __init__(self, hub, name, token):
        self.hub, self.token, self.home = hub, token, hub.folder / name
        self.store = open_store(str(self.home), durable=False)
        self.requests = []

    def ask(self, request):
        self.requests.append(request)
        return self.hub.ask(self.token, request)

    def sync(self, ask=None):
        counts = exchange.run(self.store, ask or self.ask)
        own_backups.wipe_all(self.store)
        return counts

    def project(self, path, remote=None):
        return projects.of_directory(self.store, path, logged_remote=remote).id

    def remember(self, text, project=None, **draft):
        here = Scope(project) if project else EVERYWHERE
        return writing.remember(self.store, writing.Draft(text, **draft), here, force=True).entry.id

    def say(self, session, turns, **facts):
        """Stores the user's turns as reading a log would. `turns` has their texts by key."""
        new = [NewStep(turn_id(key), 1000, "user", None, None, text) for key, text in turns.items()]
        batch.save(self.store, [Pending("codex", session, 1000, facts, {step.id: step for step in new})])

    def dialogue(self, session):
        found = sessions.get(self.store, "codex", session)
        return found and [step.text for step in steps.of_session(self.store, found.number)]

    def stored_bytes(self):
        # By another process: closing a database's file here would drop this one's locks on it.
        return subprocess.run(
            ["/bin/cat", *self.home.glob("backstory.db*")], capture_output=True, check=True
        ).stdout


def turn_id(key):
    return step_id("trn", "codex", key)
