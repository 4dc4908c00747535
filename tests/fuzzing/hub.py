"""Fuzzing a real hub on loopback: its routes, its forms, and the changes in its log.

A request may be refused. An answer of 500 or more is a fault, and so is a device that can no longer sync.
"""

import json
import random
from collections import Counter
from urllib.parse import quote, urlencode

import httpx2
import msgspec
from fuzzing.mutations import mutated
from support.hub import shared_state

from backstory.archive.search.finding import SearchRequest
from backstory.memory import entries
from backstory.model import EVERYWHERE
from backstory.replication import exchange
from backstory.replication.client import Client
from backstory.replication.membership import Membership
from backstory.server import admin
from backstory.store.database import open_store
from backstory.store.sync import set_aside
from backstory.system.compression import compress
from backstory.web.access import form_token

DEVICE = "dev_00000000000f"
_EDGES = (0, -1, 1, 1 << 31, 1 << 40, 1 << 53, 1 << 58, 1 << 62, (1 << 63) - 1, 1 - (1 << 63))
_PAGES = ("/", "/sessions", "/entries", "/recalls", "/suggestions", "/devices", "/search?q=kiln")
_BATCH = 100


def _records(n):
    """A sound target and body for every kind of record. `n` makes the ids."""
    entry, project = f"ent_{n}", f"prj_{n}"
    scope = {"project": project, "domain": None}
    text = {"text": "Fire the kiln slowly", "kind": "fact", "author": "user", "cues": ["kiln"]}
    saved = {"sources": [], "pinned": False, "imported_from": None, "supersedes": None, "lineage": entry}
    folder = {"path": f"/code/{n}", "remote": f"example.com/a/{n}", "root_commit": "abc"}
    return [
        ("entry", entry, text | scope | saved),
        ("amend", entry, scope | {"pinned": True, "add_cues": ["glaze"], "drop_cues": ["kiln"]}),
        ("checkout", project, folder),
        ("placement", project, folder | {"on": DEVICE, "went_to": f"prj_{n}b"}),
        ("merge", project, {"with": f"prj_{n}c"}),
        ("switch", project, {"paused": False, "text": "Notes"}),
        (
            "topic",
            f"top_{n}",
            {"project": project, "name": "a", "spec": "b", "review": False, "closed": False},
        ),
        ("topic", f"bnd_{n}", {"project": project, "name": "main", "binds": "branch", "topic": f"top_{n}"}),
        ("suggestion", f"sug_{n}", text | scope | {"gist": "g", "reason": "supersede", "entry": entry}),
        ("suggestion", f"sug_{n}", scope | {"gist": "g", "verdict": "rejected"}),
        (
            "feedback",
            f"rcl_{n}/{entry}",
            {"recall": f"rcl_{n}", "entry": entry, "project": project, "relevant": False, "marks": "ab"},
        ),
        ("redaction", f"trn_{n}", {"field": ["text"], "length": 20, "spans": [[0, 4]]}),
        ("purge", f"ent_{n}x", {"steps": [f"trn_{n}x"]}),
    ]


def _changes(n, clock):
    head = {"device": DEVICE, "clock": clock}
    timed, session = head | {"at": 1_780_000_000_000}, f"codex/s{n}"
    step = {"type": "step", **timed, "session": session}
    return [
        {"type": "session", "id": session, **head, "kind": "interactive", "project": f"prj_{n}"}
        | {"cwd": "/code", "title": "Kiln", "parent": "p", "forked_from": "f", "started_at": 1000},
        step | {"id": f"trn_{n}", "position": 1, "role": "user", "text": "Always fire the kiln slowly"},
        step
        | {"id": f"act_{n}", "position": 2, "role": "action", "text": "make kiln", "tool": "Bash"}
        | {"paths": "a.py", "failure": "failed"},
        {"type": "recall", "id": f"rcl_{n}", **timed, "kind": "prompt", "via": "hook", "agent": "codex"}
        | {"session": f"s{n}", "project": f"prj_{n}", "tokens": 9, "budget": 99, "prompt_hash": "ab"}
        | {"quiet": None, "resets": False, "inherits": ["s"], "items": [[f"ent_{n}", 0.5, "ab"]]},
        {"type": "picture", "id": f"pic_{n}", **head, "subject": session, "caption": "A kiln"},
        *(
            {"type": "record", "id": f"rec_{n}_{at}", **timed, "kind": kind, "target": target, "body": body}
            for at, (kind, target, body) in enumerate(_records(n))
        ),
    ]


def _messages(n):
    question = {"device": DEVICE, "project": f"example.com/a/{n}", "agent": "codex", "session": "s"}
    search = dict.fromkeys(SearchRequest._fields) | SearchRequest._field_defaults | {"query": "kiln"}
    step = [f"trn_r{n}", 1000, "user", None, None, "Relayed words"]
    relayed = {"agent": "codex", "session": f"r{n}", "at": 1000, "steps": {step[0]: step}}
    relayed["facts"] = {"cwd": "/code", "kind": "interactive", "title": "t", "at": 1000, "parent": "p"}
    witness = {"head": 0, "mark": "", "clock": 0, "seal": ""}
    listing = {"all_projects": True, "agent": "", "since": "7d", "until": "", "offset": 0}
    saving = {"everywhere": False, "domain": "", "supersedes": "", "force": False}
    tools = {
        "brief": {"about": "kiln"},
        "search": listing | {"query": "kiln", "file": "", "rank": "density", "limit": 3},
        "get": {"id": f"s{n}", "grep": "", "offset": 0},
        "timeline": listing | {"session": ""},
        "remember": saving
        | {"text": f"Kiln {n} is gas-fired", "kind": "fact", "cues": ["gas"], "quotation": ""},
        "forget": {"id": f"ent_{n}", "quotation": ""},
    }
    calls = [{"name": name, "arguments": arguments} for name, arguments in tools.items()]
    return [
        ("/api/v1/join", {"device": DEVICE, "relay": True}),
        ("/api/v1/exchange", {"device": DEVICE, "relay": True, "after": 1, "lost": witness, "moved": True}),
        *[("/api/v1/relay", {"device": DEVICE, "sessions": [relayed]})] * 4,
        *[("/api/v1/search", question | {"name": "search", "arguments": search})] * 2,
        *(("/api/v1/tool", question | call) for call in calls),
        *(
            (
                f"/mcp?project=example.com/a/{n}",
                {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
            )
            for call in calls
        ),
    ]


class Fuzzer:
    def __init__(self, hub, folder, seed):
        self.hub, self.rng, self.counts, self.faults = hub, random.Random(seed), Counter(), []
        self.database, self.token = hub.database(), hub.token("fuzzer")
        self.http = httpx2.Client(base_url=hub.url, trust_env=False, timeout=60)
        self.http.get(admin.new_link(self.database, hub.url))
        self.devices = [
            (open_store(str(folder / name), durable=False), Client(Membership(hub.url, hub.token(name))))
            for name in ("laptop", "desktop")
        ]
        self.number = 0

    def close(self):
        for store, client in self.devices:
            store.connection.close()
            client.__exit__()
        self.http.close()
        self.database.close()

    def refused_seeds(self):
        """The requests that are refused even unchanged, and so would be fuzzed in vain."""
        self._send([(each, json.dumps(each).encode()) for each in _changes(0, 1)])
        answers = (self._post(path, json.dumps(message).encode()) for path, message in _messages(0))
        return [each.text for each in answers if not each.is_success or b'"isError":true' in each.content]

    def round(self):
        """Sends a batch of changes, half of them past the hub's checks, then other requests. Devices then sync."""
        self._send(self._batch())
        self._put_into_log(self._batch())
        for _ in range(20):
            path, message = self.rng.choice(_messages(self._recent()))
            self._post(path, self._changed(message))
        self._browse()
        self._sync()

    def _recent(self):
        return self.number - self.rng.randrange(5)

    def _changed(self, value):
        if self.rng.random() < 0.2:
            value = json.loads(json.dumps(value), parse_int=self._number)
            return json.dumps(value).encode()
        return mutated(json.dumps(value).encode(), self.rng, self._flip)

    def _number(self, digits):
        return self.rng.choice(_EDGES) if self.rng.random() < 0.4 else int(digits)

    def _flip(self, data, most):
        at = self.rng.randint(0, len(data))
        return data[:at] + self.rng.randbytes(self.rng.randrange(3)) + data[at + self.rng.randrange(9) :]

    def _batch(self):
        batch = []
        while len(batch) < _BATCH:
            self.number += 1
            for change in _changes(self.number, self.number):
                is_changed = self.rng.random() < (0.3 if change["type"] == "session" else 0.6)
                self.counts["changes"] += is_changed
                batch.append((change, self._changed(change) if is_changed else json.dumps(change).encode()))
        return batch

    def _send(self, batch):
        with self.database.reading() as connection:
            ((head,),) = connection.rows("SELECT head FROM hub_state")
        # One that is no JSON, or is another device's, would have the whole request refused.
        listed = b",".join(data for _, data in batch if _is_own(data))
        request = json.dumps(
            {"device": DEVICE, "relay": True, "after": head, "tolerant": True, "changes": []}
        )
        body = request.encode().replace(b"[]", b"[" + listed + b"]")
        if self._post("/api/v1/exchange", body).status_code != 200:
            self.faults.append(("a batch with sound changes was refused", body[:200]))

    def _put_into_log(self, batch):
        with self.database.writing() as connection:
            for change, data in batch:
                seq = connection.rows("UPDATE hub_state SET head = head + 1 RETURNING head")[0][0]
                subject = change.get("target") or change.get("subject") or ""
                connection.insert("hub_changes", [(seq, f"raw_{seq}", subject, DEVICE, 1, 0, data)])
            connection.insert("hub_marks", [(seq, "mark")])
            connection.rows("UPDATE hub_state SET clock = ? WHERE clock < ?", (1 << 61, 1 << 61))

    def _post(self, path, body):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        headers["Accept"] = "application/json, text/event-stream"
        content = body if path.startswith("/mcp") else compress(body)
        return self._ask("POST", path, body, headers=headers, content=content)

    def _ask(self, method, path, given=b"", **options):
        response = self.http.request(
            method, path, headers=options.pop("headers") | {"Connection": "close"}, **options
        )
        self.counts["requests"] += 1
        self.counts[f"{response.status_code // 100}xx"] += 1
        if response.status_code >= 500:
            self.faults.append((f"{method} {path[:80]}", response.text[:160], given[:600]))
        return response

    def _browse(self):
        n = self._recent()
        for path in (*_PAGES, f"/entries/ent_{n}", f"/sessions/codex/s{n}", f"/recalls/rcl_{n}"):
            self._ask("GET", path, headers={})
        form = {"name": f"tablet{n}", "text": "A kiln", "kind": "fact", "q": "kiln", "page": "1", "back": "/"}
        form |= {"project": f"prj_{n}", "since": "7d", "prompt": "kiln", "token": "t", "agent": "codex"}
        posts = [
            "/devices",
            "/devices/revoke",
            "/entries/new",
            "/try",
            "/sign-in",
            f"/recalls/rcl_{n}/feedback",
        ]
        posts += [f"/entries/ent_{n}/{action}" for action in ("edit", "pin", "forget", "restore")]
        posts += [f"/suggestions/sug_{n}{action}" for action in ("", "/accept", "/reject")]
        for method, path in (
            ("GET", self.rng.choice(_PAGES).partition("?")[0]),
            *(("POST", each) for each in self.rng.sample(posts, 3)),
        ):
            name = self.rng.choice(list(form))
            given = urlencode(form | {name: self._changed(form[name]).strip(b'"') + self._flip(b"", 0)})
            csrf = form_token(self.http.cookies["backstory-hub"])
            options = {"content": f"{given}&csrf={csrf}"} if method == "POST" else {"params": given}
            self._ask(method, path, given.encode(), headers={"Origin": self.hub.url}, **options)
        self._ask("GET", "/" + quote(self._flip(b"sessions/codex/s1", 0)).lstrip("/"), headers={})

    def list_on_a_device(self, user):
        """What a device has taken in must not break its commands."""
        env = {"BACKSTORY_HOME": self.devices[-1][0].home}
        for command in ("search kiln", "sessions", "entries", "recalls", "suggestions", "worklog"):
            user.run(*command.split(), "--global", "--limit", 50, env=env)

    def _sync(self):
        (writer, _), (reader, _) = self.devices
        draft = entries.Draft(f"Written after round {self.number}")
        entry = entries.remember(writer, draft, EVERYWHERE, force=True).entry.id
        for store, client in self.devices:
            exchange.run(store, client.exchange)
        assert entry in [row[0] for row in shared_state(reader)["entries"]]
        self.counts["set aside"] = len(set_aside.listed(reader))


def _is_own(data):
    try:
        change = msgspec.json.decode(data)
    except (ValueError, RecursionError):
        return False
    return not isinstance(change, dict) or change.get("device") == DEVICE
