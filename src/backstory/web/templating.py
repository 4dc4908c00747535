"""The page templates, and the wording and addresses that they share."""

import os
import re
import time
from collections.abc import Sequence
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from backstory.agents import AGENTS
from backstory.archive import labels
from backstory.model import DAY, ENTRY_KINDS, LEARNT, USER, Entry, Recall, Session, Step
from backstory.text import times
from backstory.text.clean import counted, one_line
from backstory.text.phrasing.substance import plain
from backstory.web import markdown, marking

_TITLES = {USER: "You", LEARNT: "Learnt"} | {agent.name: agent.title for agent in AGENTS}


def environment(extra_folders: Sequence[str]) -> Environment:
    templates = Environment(
        loader=FileSystemLoader([os.path.join(os.path.dirname(__file__), "templates"), *extra_folders]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals |= {
        "freshness": lambda: None,  # until a server that follows the logs puts its own here
        "AGENT_TITLES": [(agent.name, agent.title) for agent in AGENTS],
        "KIND_TITLES": [(kind, kind.title()) for kind in ENTRY_KINDS],
    }
    templates.tests |= {
        "day": lambda text: re.fullmatch(r"(\d{4}-\d\d-\d\d)?", text),
        "entry": lambda thing: isinstance(thing, Entry),
        "typed": markdown.is_typed,
        "session": lambda thing: isinstance(thing, Session),
    }
    templates.filters |= {
        "address": address,
        "author": lambda name: _TITLES.get(name, name),
        "ago": ago,
        "counted": counted,
        "date": date,
        "iso": times.iso,
        "form": labels.of_form,
        "highlighted": marking.highlighted,
        "marked": marking.marked,
        "mark_query": marking.as_query,
        "line": markdown.render_line,
        "markdown": markdown.render,
        "minute": times.minute,
        "moment": moment,
        "number": "{:,}".format,
        "one_line": one_line,
        "plain": plain,
        "typed": markdown.as_typed,
    }
    return templates


def warm_up(templates: Environment) -> None:
    """Does the slow compiling in advance, so that no page waits for it when first opened."""
    for name in templates.list_templates(["html"]):
        templates.get_template(name)
    markdown.warm_up()


def address(thing: Entry | Session | Step | Recall) -> str:
    if isinstance(thing, Session):
        return f"/sessions/{quote(thing.agent, safe='')}/{quote(thing.id, safe='')}"
    folder = "entries" if isinstance(thing, Entry) else "recalls" if isinstance(thing, Recall) else "turns"
    return f"/{folder}/{quote(thing.id, safe='')}"


def moment(at: int) -> Markup:
    """A date and time, which the page's script puts into the reader's time zone."""
    return Markup('<time datetime="{}" data-shows="minute">{}</time>').format(times.iso(at), times.minute(at))


def date(at: int) -> str:
    then = time.localtime(at // 1000)
    year = "" if then.tm_year == time.localtime().tm_year else f" {then.tm_year}"
    return f"{then.tm_mday} {time.strftime('%b', then)}{year}"


def ago(at: int) -> str:
    return times.ago(at) if times.now() - at < 7 * DAY else date(at)
