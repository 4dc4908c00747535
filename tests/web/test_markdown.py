"""Whatever a transcript holds, its HTML has only harmless tags."""

import re
from html import unescape
from html.parser import HTMLParser

from hypothesis import given, settings
from hypothesis import strategies as st

from backstory.web import markdown
from backstory.web.marking import highlighted, marked

TAGS = {
    "a",
    "blockquote",
    "br",
    "code",
    "em",
    "hr",
    "li",
    "mark",
    "ol",
    "p",
    "pre",
    "s",
    "span",
    "strong",
    "ul",
}
TAGS |= {"table", "tbody", "td", "th", "thead", "tr", *(f"h{n}" for n in range(1, 7))}
PIECES = [
    *"<>\"'`*_[]()!\\|#&:\n\t ",
    *(
        "<script>",
        "<img src=x onerror=y>",
        "<!--",
        "&#106;",
        "](",
        "![a](",
        "[a](",
        "[a]: ",
        "[a]",
        "\n\n",
        "- ",
        "> ",
    ),
    *("javascript:x", "JaVa\tScript:x", "data:text/html,x", "//a.example", "/sign-out", "https://a.example/"),
    *("```python\n", '```"><b>', "\n```\n", "|a|\n|:-:|\n", "`ent_0123456789ab`", ' "title"', ' onclick="x"'),
]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


class Checker(HTMLParser):
    def handle_starttag(self, tag, attrs):
        assert tag in TAGS
        assert {name for name, _ in attrs} <= {"class", "href", "rel", "start", "target", "title"}
        assert (
            dict(attrs).get("href", "https://").lower().startswith(("https://", "http://", "/entries/ent_"))
        )


@settings(max_examples=500)
@given(texts)
def test_only_harmless_tags_come_out(text):
    for html in (markdown.render(text), markdown.render_line(text), highlighted(text, [(1, 4)])):
        Checker().feed(str(html))


def test_markdown_is_rendered():
    html = markdown.render(
        "**a** [b](https://b.example) [c](src/c.py)\n\n```py\nimport os\n```\n\n|x|\n|-:|\n|1|"
    )
    assert "<strong>a</strong>" in html
    assert '<a href="https://b.example" target="_blank" rel="noopener noreferrer nofollow">b</a>' in html
    assert '<a class="inert" title="src/c.py">c</a>' in html
    assert '<span class="kn">import</span>' in html
    assert '<td class="right">1</td>' in html


def test_what_would_take_long_is_shown_as_written():
    vast_table = "|a" * 500 + "\n" + "|-" * 500 + "\n" + "<b>\n" * 700
    for text in (vast_table, "<b>*a*" * markdown.MAX_MARKDOWN_CHARS):
        assert markdown.render(text) == f'<pre class="plain">{text.replace("<b>", "&lt;b&gt;")}</pre>'


def visible(html):
    return unescape(re.sub("<[^>]*>", "", str(html)))


@given(texts)
def test_typed_text_keeps_every_character(text):
    Checker().feed(str(markdown.as_typed(text)))
    assert visible(markdown.as_typed(text)) == text


@given(
    texts, st.lists(texts.map(lambda text: text[:4]) | st.sampled_from(["a", "amp", "lt", "code", "href"]))
)
def test_marking_words_changes_neither_text_nor_tags(text, words):
    html = markdown.render(text)
    result = marked(html, words)
    assert visible(result) == visible(html)
    assert [tag for tag in re.findall("<[^>]*>", result) if not tag.endswith("mark>")] == re.findall(
        "<[^>]*>", html
    )


def test_whole_words_are_marked_also_across_tags():
    html = marked(markdown.render("a **lock** timeout, an unlock timeout, 数据库锁"), ["lock timeout", "库"])
    assert re.findall("<mark>(.*?)</mark>", html) == ["lock", " timeout", "库"]
