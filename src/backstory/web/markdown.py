"""Rendering transcripts' Markdown, which is untrusted: no HTML, no images, and links to the web only."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name

from backstory.model import Step

# Longer text is shown as it was written: parsing and colouring it would keep the page waiting.
MAX_MARKDOWN_CHARS = 20_000
MAX_TABLE_CELLS = 5000
MAX_COLOURED_CHARS = 4000

_WEB = re.compile(r"https?://[^/\\\s]", re.IGNORECASE)
_CODE = re.compile(r"(```[\s\S]*?```|`[^`\n]+`)")
_ENTRY_ID = re.compile(r"ent_[0-9a-f]{12}")
# Some of Pygments' hundreds of lexers can be made to backtrack for minutes, so only these are used.
_LANGUAGES = {
    alias: names.split()[0]
    for names in (
        *("bash sh shell zsh", "css", "diff patch", "docker dockerfile", "go golang", "html xml", "ini"),
        *("java", "javascript js jsx mjs", "json jsonc", "kotlin kt", "python py", "ruby rb", "rust rs"),
        *("sql", "swift", "toml", "typescript ts tsx", "yaml yml"),
    )
    for alias in names.split()
}
_FORMATTER = HtmlFormatter(nowrap=True)


def render(text: str) -> Markup:
    if len(text) > MAX_MARKDOWN_CHARS or _most_cells(text) > MAX_TABLE_CELLS:
        return Markup('<pre class="plain">{}</pre>').format(text)
    return Markup(_BLOCKS.render(text))


def _most_cells(text: str) -> int:
    """The most table cells that the text could render, given that short rows are padded to the header's width."""
    paragraphs = (each.split("\n") for each in text.split("\n\n") if "|" in each)
    return sum(len(lines) * max(line.count("|") for line in lines) for lines in paragraphs)


def render_line(text: str) -> Markup:
    """Renders one line with only its `code` marked up, so that it can stand inside a link."""
    parts = re.split(r"`([^`]+)`", text)
    return Markup().join(Markup("<code>{}</code>").format(p) if i % 2 else p for i, p in enumerate(parts))


def is_typed(step: Step) -> bool:
    """Whether a step is to be shown character for character: all but what an agent wrote as Markdown."""
    return step.role in ("user", "action") and step.form not in ("plan", "summary")


def as_typed(text: str) -> Markup:
    """Shows every character of what a person wrote. What stands in backticks is set as code, with them."""
    parts = _CODE.split(text)
    code = Markup('<code class="ticked">{}</code>')
    return Markup().join(code.format(p) if i % 2 else p for i, p in enumerate(parts))


def warm_up() -> None:
    """Compiles the lexers, which takes up to 50 ms each."""
    for name in _LANGUAGES.values():
        _lexer(name)


@cache
def _lexer(name: str) -> Lexer:
    return get_lexer_by_name(name, stripnl=False)


def _coloured(code: str, language: str, _attributes: str) -> str:
    name = _LANGUAGES.get(language.lower())
    return highlight(code, _lexer(name), _FORMATTER) if name and len(code) <= MAX_COLOURED_CHARS else ""


def _link_open(_: RendererHTML, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """Opens a link. One to a file rather than the web keeps its label, and shows its target on hover."""
    target = str(tokens[index].attrGet("href"))
    if _WEB.match(target):
        return f'<a href="{escape(target)}" target="_blank" rel="noopener noreferrer nofollow">'
    return f'<a class="inert" title="{escape(target)}">'


def _image(_: RendererHTML, tokens: Sequence[Token], index: int, *__: Any) -> str:
    source, label = str(tokens[index].attrGet("src"))[:300], tokens[index].content
    return f'<span class="tag" title="{escape(source)}">Image not loaded{": " * bool(label)}{escape(label)}</span>'


def _code(_: RendererHTML, tokens: Sequence[Token], index: int, *__: Any) -> str:
    code = tokens[index].content
    html = f"<code>{escape(code)}</code>"
    return f'<a href="/entries/{code}">{html}</a>' if _ENTRY_ID.fullmatch(code) else html


def _cell_open(_: RendererHTML, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """Opens a table cell without the style attribute, which the content security policy forbids."""
    side = str(tokens[index].attrGet("style") or "left").removeprefix("text-align:")
    return f'<{tokens[index].tag} class="{escape(side)}">'


_BLOCKS = MarkdownIt("js-default", {"html": False, "breaks": True, "maxNesting": 20, "highlight": _coloured})
_BLOCKS.add_render_rule("link_open", _link_open)
_BLOCKS.add_render_rule("code_inline", _code)
_BLOCKS.add_render_rule("image", _image)
_BLOCKS.add_render_rule("th_open", _cell_open)
_BLOCKS.add_render_rule("td_open", _cell_open)
