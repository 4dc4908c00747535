"""Whatever a transcript holds, its HTML has only harmless tags."""

from html.parser import HTMLParser

from hypothesis import given, settings
from hypothesis import strategies as st

from backstory.web import markdown
from backstory.web.templating import highlighted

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
