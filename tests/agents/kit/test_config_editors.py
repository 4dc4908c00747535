import copy
import io
import json

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from backstory.agents.kit.config import Add, Put, editing
from backstory.agents.kit.config.document import Document
from backstory.errors import InvalidInputError

HOOK = {"command": "'/a b/记/backstory' recall --hook x", "timeout": 12}
SERVER = {"command": "/a b/backstory", "args": ["mcp"]}
EDITS = [
    Add("hooks", ("hooks", "start"), HOOK, "recall --hook x"),
    Put("mcp", ("servers", "backstory"), SERVER),
]

words = st.text("ab 记#/*,:-\"'{]\\\n", max_size=6)
values = st.recursive(
    words | st.integers(0, 9) | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)
hooks = st.lists(st.fixed_dictionaries({"command": words}), max_size=2)
settings = st.fixed_dictionaries(
    {},
    optional={
        "first": values,
        "hooks": st.fixed_dictionaries({}, optional={"start": hooks, "stop": hooks}),
        "servers": st.fixed_dictionaries({}, optional={"other": values}),
        "last": values,
    },
)


def as_yaml(data, flow=False, offset=0):
    yaml, stream = YAML(), io.StringIO()
    yaml.default_flow_style = flow
    yaml.indent(mapping=2 + offset, sequence=2 + offset, offset=offset)
    yaml.dump(data, stream)
    return "# mine\n" + stream.getvalue()


def with_comments(data):
    return "/* { */\n" + json.dumps(data, indent=2).replace("\n", ' // a, "b" ]\n')


WRITERS = [
    ("json", json.dumps),
    ("json", lambda data: json.dumps(data, indent="\t") + "\n"),
    ("jsonc", with_comments),
    ("toml", lambda data: "# mine\n" + tomlkit.dumps(data)),
    ("yaml", as_yaml),
    ("yaml", lambda data: as_yaml(data, offset=2)),
    ("yaml", lambda data: as_yaml(data, flow=True)),
]


def connected(text, format):
    document = Document(text, format)
    for edit in EDITS:
        editing.make(document, edit)
    return document


def disconnected(text, format, original):
    document = Document(text, format)
    for edit in reversed(EDITS):
        editing.undo(document, edit, Document(original, format).data)
    return document


@pytest.mark.parametrize(("format", "write"), WRITERS)
@given(data=settings, windows=st.booleans())
def test_edits_add_only_their_own_data_and_come_out_again(format, write, data, windows):
    text = "\ufeff" + write(data).replace("\n", "\r\n") if windows else write(data)
    data = Document(text, format).data
    expected = copy.deepcopy(data)
    expected.setdefault("hooks", {}).setdefault("start", []).append(HOOK)
    expected.setdefault("servers", {})["backstory"] = SERVER
    after = connected(text, format).text
    assert Document(after, format).data == expected
    assert connected(after, format).text == after
    assert after.startswith("\ufeff") == windows
    assert after.count("\r\n") == (after.count("\n") if "\r\n" in text else 0)
    undone = disconnected(after, format, text)
    assert undone.data == data
    for comment in ("# mine", '// a, "b" ]'):
        assert text.count(comment) == after.count(comment) == undone.text.count(comment)


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("json", '{\n    "z": [1,2],\n    "hooks": {\n        "start": [{"command": "mine"}]\n    }\n}\n'),
        ("jsonc", '{\n  // why\n  "url": "http://x", /* b */\n  "a": 1, // last\n}\n'),
        ("jsonc", '{\n  "a": 1 // last\n}'),
        ("yaml", "# top\nhooks:\n    start:\n      -   command: mine   # why\n\n# next\nz:   ~\n"),
        ("yaml", "hooks:\nservers: {}\nnote: |\n  text\n\n# end\n"),
        ("yaml", "base: &b\n  x: 1\nother: *b\n"),
        ("yaml", "# only a comment\n"),
    ],
)
def test_undoing_without_the_backup_keeps_the_layout(format, text):
    assert disconnected(connected(text, format).text, format, text).text == text


@pytest.mark.parametrize(
    "below", ["# my profile\n[profile]\nb = 2\n", "# one\n\n# two\n\n[p]\n\n[q]\n", "# end\n"]
)
@pytest.mark.parametrize("text", ["a = 1\n", "", "[servers.other]\nx = 1 # why\n# closing\n"])
def test_a_toml_comment_added_below_the_server_survives(text, below):
    undone = disconnected(connected(text, "toml").text + "\n" + below, "toml", text).text
    assert undone.split() == (text + below).split()


@pytest.mark.parametrize(
    ("format", "text", "cause"),
    [
        ("json", '{"a": 1,}', "not valid JSON"),
        ("jsonc", "{} /* open", "not valid JSONC"),
        ("json", "[]", "top level"),
        ("json", '{"hooks": []}', "hooks is not a table"),
        ("json", "[" * 100_000, "nested more than 64"),
        ("toml", "a = ", "not valid TOML"),
        ("yaml", "a: [1\nb: 2", "line 2"),
        ("yaml", "base: &b\n  x: 1\nservers: *b\n", "without changing other settings"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_edited_is_refused(format, text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        connected(text, format)
