"""What the hub's routes do for a caller whose token has been checked."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import blake2b
from typing import Annotated, Any

import msgspec

from backstory import log, settings
from backstory.app import search
from backstory.app.tools import calling
from backstory.app.views.json_forms import Json
from backstory.archive.search.finding import SearchRequest
from backstory.errors import InvalidInputError
from backstory.model import Env, Scope
from backstory.replication import protocol, relay
from backstory.replication.protocol import ExchangeReply, ExchangeRequest, Greeting, Question, Welcome
from backstory.server import change_log, service
from backstory.server.index import Index
from backstory.server.log_database import Database
from backstory.server.tokens import Token
from backstory.store.database import Store
from backstory.store.projects import UNSEEN
from backstory.store.records.erasures import ERASURES
from backstory.store.sync import remote_callers, replica
from backstory.store.sync.changes import RecordChange, Time

# How soon a purge that came through another hub process is carried out in this one's index.
_FOLLOW_SECONDS = 2
_Count = Annotated[int, msgspec.Meta(ge=0, le=1 << 31)]
_WRITING_TOOLS = ("remember", "forget")
_TOOLS = ("brief", "search", "get", "timeline", *_WRITING_TOOLS)
_NAME_THE_PROJECT = "The hub does not know that directory. Give the repository's git remote URL as `cwd`."


class Hub:
    def __init__(self, database: Database, env: Env) -> None:
        self.database = database
        self.env = env
        self.home = settings.backstory_home(env)
        self.index = Index(database, self.home)

    @contextmanager
    def following(self) -> Iterator[None]:
        """Keeps the hub's index up to date for the length of the `with` block."""
        stopped = threading.Event()

        def follow() -> None:
            while True:
                try:
                    self.index.follow()
                    self.index.finish_wiping()
                    self.index.upgrade(stopped.is_set)
                except Exception as error:  # the database may come back
                    log.write(self.home, "error", "hub", log.cause(error))
                if stopped.wait(_FOLLOW_SECONDS):
                    return

        threading.Thread(target=follow, daemon=True).start()
        try:
            yield
        finally:
            stopped.set()

    def join(self, token: Token, greeting: Greeting) -> Welcome:
        if greeting.relay:
            service.require_writing(token)
        service.identify(self.database, token, greeting.device, relay=greeting.relay)
        return Welcome(change_log.state(self.database).id, token.name, token.read_only)

    def exchange(self, token: Token, sent: ExchangeRequest[msgspec.Raw]) -> ExchangeReply[msgspec.Raw]:
        request = protocol.with_changes(sent, protocol.decode_changes(sent.changes))
        reply = service.exchange(self.database, token, request)
        if reply.accepted and any(
            isinstance(c, RecordChange) and c.kind in ERASURES for c in request.changes
        ):
            self.index.publish()  # so the device hears back only when the text is gone
            self.index.wipe_log()
        return reply

    def relay(self, token: Token, delivery: relay.Delivery) -> bool:
        service.require_writing(token)
        service.identify(self.database, token, delivery.device, relay=True)
        self.index.follow()
        with self.index.open() as store:
            relay.receive(store, delivery)
        self.index.publish()
        return True

    def search(self, token: Token, question: Question) -> Json:
        service.identify(self.database, token, question.device, relay=True)
        try:
            # Only the pages use `shown`, and release 0.1.0 does not send it.
            given = dict(question.arguments, shown=())
            request = SearchRequest(
                *msgspec.convert([given[name] for name in SearchRequest._fields], SearchRequest)
            )
            msgspec.convert([request.since, request.until], list[Time | None])
            msgspec.convert([request.limit, request.offset], list[_Count])
        except (KeyError, msgspec.ValidationError) as error:
            raise InvalidInputError(f"That is not a search as a relay sends it: {error}") from None
        self.index.follow()
        with self.index.open() as store:
            project = question.project and remote_callers.project(store, question.project)
            request = request._replace(project=project, cwd=request.cwd if project else None)
            return search.result_json(search.search(store, None, request))

    def tool(self, token: Token, question: Question) -> str:
        """Runs a tool for a relay, whose own version of the MCP server has checked the arguments."""
        try:
            return self._tool(token, question)
        except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
            log.write(self.home, "error", "hub", log.cause(error))
            raise InvalidInputError(
                f"The hub cannot run {question.name} with those arguments. Upgrade the older of hub and relay."
            ) from None

    def _tool(self, token: Token, question: Question) -> str:
        if question.name not in _TOOLS:
            raise InvalidInputError(f"There is no tool {question.name!r}.")
        if question.name in _WRITING_TOOLS:
            service.require_writing(token)
        service.identify(self.database, token, question.device, relay=True)
        self.index.follow()
        here = self._scope(question)
        is_placed = (
            any(map(question.arguments.get, ("everywhere", "domain", "supersedes"))) or here.project != UNSEEN
        )
        if question.name == "remember" and not is_placed:
            raise InvalidInputError(f"Nothing was saved. {_NAME_THE_PROJECT}")
        # There is no worker here to keep entries embedded, so prompts are matched on words.
        host = calling.Host(
            lambda: settings.load(self.env)._replace(worker=False),
            lambda: self._acting(question),
            lambda *_: here,
        )
        text = calling.call(
            host, question.name, question.arguments, calling.Caller(question.agent, question.session)
        )
        self.index.publish()
        is_lost = not is_placed and question.name in ("brief", "search", "timeline")
        return (
            f"{text}\n{_NAME_THE_PROJECT}" if is_lost and not question.arguments.get("all_projects") else text
        )

    def _acting(self, question: Question) -> Store:
        return replica.acting_as(self.index.open(), question.device)

    def _scope(self, question: Question) -> Scope:
        if question.domain:
            return Scope(domain=question.domain)
        with self._acting(question) as store:
            return Scope(
                remote_callers.project(store, question.project or "", record=question.name == "remember")
            )

    def call(
        self,
        token: Token,
        given: Mapping[str, str],
        name: str,
        arguments: Mapping[str, Any],
        caller: calling.Caller,
    ) -> str:
        """Runs a tool for an agent that speaks MCP to the hub itself. `given` is the query of its URL."""
        values = dict(arguments)
        cwd = values.pop("cwd", "")
        device = token.device or f"dev_{blake2b(token.name.encode(), digest_size=6).hexdigest()}"
        agent = given.get("agent", "")[:60].lower() or caller.agent
        domain = given.get("domain", "")[:64].lower() or None
        return self._tool(
            token, Question(device, name, values, given.get("project") or cwd, domain, agent, caller.session)
        )
