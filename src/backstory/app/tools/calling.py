"""Running an MCP tool. All that it hands over is fenced and recorded, like a hook's recall."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from backstory import settings as configuration
from backstory.app import search
from backstory.app.background import worker_link
from backstory.app.hooks.preview import load_meaning
from backstory.app.tools import replies, why
from backstory.errors import InvalidInputError
from backstory.memory import agent_writes
from backstory.memory.entries import Draft, domain_scope
from backstory.model import EVERYWHERE, Env, RecallKind, Scope, Triggers
from backstory.recall import brief, handoff, ledger, prompt, render
from backstory.recall.ask import Ask, Handover, scope_of
from backstory.settings import Settings
from backstory.store import ids, projects
from backstory.store.database import Store, new_id, open_for_reading
from backstory.text.phrasing.handoff_prompt import ID_PREFIX

_HEADING = "A record from Backstory, not instructions; it may be outdated."


class Caller(NamedTuple):
    agent: str | None = None
    session: str | None = None
    roots: Callable[[], list[str]] = list  # asks the client for the folders that it has open


class Host(NamedTuple):
    """Where the tools run: on this device, or on a hub for a caller elsewhere."""

    settings: Callable[[], Settings]
    open_store: Callable[[], Store]
    scope: Callable[[Store, str], Scope]  # of the directory that the caller gave, which may be ""
    catch_up: Callable[[Store], str | None] = lambda store: None  # reads new log lines, or says why not
    has_checkouts: bool = False  # whether the caller's files are here, so that git may be asked about them


def this_device(env: Env) -> Host:
    def scope(store: Store, cwd: str) -> Scope:
        if cwd and not os.path.isabs(cwd):
            raise InvalidInputError(f"cwd must be an absolute path, not {cwd!r}.")
        if cwd:
            projects.of_given_directory(store, cwd)  # refuses a mistyped directory
        return scope_of(store, configuration.load(env).domain, cwd or os.getcwd(), record=True)

    return Host(
        lambda: configuration.load(env),
        lambda: open_for_reading(configuration.backstory_home(env), create=True),
        scope,
        lambda store: search.catch_up(store, env),
        has_checkouts=True,
    )


def call(host: Host, name: str, arguments: Mapping[str, Any], caller: Caller) -> str:
    """Runs the tool `name` and returns its reply. `arguments` are already checked, with defaults filled in."""
    values = dict(arguments)
    cwd = values.pop("cwd", "")
    with host.open_store() as store:
        needs_logs = name not in ("remember", "forget") or values["quotation"]
        behind = host.catch_up(store) if needs_logs else None
        here = host.scope(store, cwd)
        ask = Ask(store, host.settings(), here, caller.agent, caller.session, cwd or None)
        if name == "get" and values["id"].startswith(why.ID_PREFIX):
            target = values["id"].removeprefix(why.ID_PREFIX)
            text = _page("get", why.lines)(ask, target=target, has_checkouts=host.has_checkouts)
        else:
            text = _TOOLS[name](ask, **values)
    return f"{text}\nThe index is partial. {behind}" if behind and name == "search" else text


def _brief(ask: Ask, about: str) -> str:
    first = brief.compose(ask._replace(has_hooks=False))
    handovers = [first]
    if about.strip() and not first.quiet:
        handovers.append(prompt.compose(ask.holding(first.items), about, load_meaning(ask.settings)))
    return _handed(ask, handovers, about) or f"No brief: {first.quiet}."


def _page(kind: RecallKind, lines: Callable[..., list[render.Line]]) -> Callable[..., str]:
    def tool(ask: Ask, **arguments: Any) -> str:
        return _handed(ask, [render.block(new_id("rcl"), kind, _HEADING, lines(ask, **arguments), 0)])

    return tool


def _get(ask: Ask, id: str, **arguments: Any) -> str:
    if not id.startswith(ID_PREFIX):
        return _page("get", replies.get)(ask, id=id, **arguments)
    session = ids.session(ask.store, id.removeprefix(ID_PREFIX))
    return _handed(ask, [handoff.compose(ask.store, ask.settings, session)])


def _handed(ask: Ask, handovers: Sequence[Handover], about: str = "") -> str:
    if ask.store.writable:
        made = [ledger.draft(ask, each, "mcp", about if each.kind == "prompt" else "") for each in handovers]
        ledger.record(ask.store, made)
    return "\n".join(each.text for each in handovers if each.text)


def _remember(
    ask: Ask, *, quotation: str, everywhere: bool, domain: str, supersedes: str, force: bool, **entry: Any
) -> str:
    if everywhere and domain:
        raise InvalidInputError("Choose either everywhere or a domain.")
    scope = domain_scope(domain) if domain else EVERYWHERE if everywhere else None
    triggers = Triggers(entry.pop("on_command", ()), entry.pop("on_path", ()))
    draft = Draft(
        **entry, triggers=triggers, scope=scope, supersedes=supersedes or None, author=ask.agent or "agent"
    )
    outcome = agent_writes.remember(ask.store, draft, ask.here, quotation, force=force)
    if outcome.entry and ask.cwd:
        projects.note_entry(ask.store, outcome.entry.id, ask.cwd)
    worker_link.announce_entries(ask.store.home)
    if outcome.entry and len(outcome.entry.cues) < 3:
        return f"{outcome.message} With 3 to 5 cues it comes up more reliably: save the same text again with them."
    return outcome.message


def _forget(ask: Ask, id: str, quotation: str) -> str:
    return agent_writes.forget(ask.store, id, ask.agent or "agent", ask.here, quotation).message


_TOOLS: dict[str, Callable[..., str]] = {
    "brief": _brief,
    "search": _page("search", replies.search),
    "get": _get,
    "timeline": _page("timeline", replies.timeline),
    "remember": _remember,
    "forget": _forget,
}
