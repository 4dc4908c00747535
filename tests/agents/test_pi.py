import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.expected import assert_matches_expected, synced
from support.opencode_store import read_back
from support.user import PUBLIC, User

from backstory.agents.kit.events import Restated, Said
from backstory.agents.pi import LAYOUT, logs
from backstory.store.archive import sessions, sources, steps

SESSIONS = ".pi/agent/sessions"
OLD = "8a2a6b87-ca6f-48f0-a330-477cc73cddfc"


class Log:
    def __init__(self, user, session="s", **header):
        self.path = user.home / SESSIONS / "--srv--" / f"2026_{session}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text(json.dumps({"type": "session", "id": session, "cwd": "/srv", **header}) + "\n")
        self.leaf, self._count = None, 0
        self.add("model_change")

    def add(self, kind, **fields):
        self._count += 1
        entry = {"type": kind, "id": f"e{self._count}", "parentId": self.leaf, **fields}
        with open(self.path, "a") as file:
            file.write(json.dumps(entry | {"timestamp": "2026-05-01T10:00:00.000Z"}) + "\n")
        self.leaf = entry["id"]
        return self.leaf

    def say(self, content, role="user", **fields):
        return self.add("message", message={"role": role, "content": content, **fields})


def said(user, session="s"):
    return read_back(user, "pi", session)


def test_the_sample_reads_as_expected(user):
    user.add_sample("pi")
    assert_matches_expected(user, "pi")


def test_a_fork_that_was_read_first_hands_the_turns_back_to_its_origin(user):
    user.add_sample("pi")
    (origin,) = (user.home / SESSIONS).glob("*/*621a*")
    origin.rename(aside := user.home / "aside")
    assert "Show the README" in said(user, "01a2ae0d-18c2-7036-b510-e3b69cc57f13")
    aside.rename(origin)
    assert_matches_expected(user, "pi")


@pytest.mark.skipif(not PUBLIC.exists(), reason="the public logs are not here")
def test_real_logs_are_read_whole(user):
    shutil.copytree(PUBLIC / "logs/irrlicht/home/.pi", user.home / ".pi")
    entries = [
        json.loads(line) for path in user.home.rglob("*.jsonl") for line in path.read_bytes().splitlines()
    ]
    prompts = {entry["id"] for entry in entries if entry.get("message", {}).get("role") == "user"}
    with synced(user) as store:
        assert sources.troubled(store) == []
        forms = [step.form for step in steps.select(store, "WHERE role = 'user'", ())]
        assert (len(forms), forms.count("shell")) == (len(prompts) + 1, 1)
        assert steps.select(store, "WHERE failure != ''", ())


def test_turns_keep_their_ids_when_pi_upgrades_a_version_1_file(user):
    user.add_sample("pi")
    before = said(user, OLD)
    (path,) = (user.home / SESSIONS).glob("*/*099ed97e*")
    header, *entries = map(json.loads, path.read_bytes().splitlines())
    linked = [
        each | {"id": f"n{n}", "parentId": f"n{n - 1}" if n else None} for n, each in enumerate(entries)
    ]
    path.write_text("".join(json.dumps(each) + "\n" for each in [header | {"version": 3}, *linked]))
    assert said(user, OLD) == before


def test_an_origin_is_known_by_its_header_not_its_name(user):
    user.add_sample("pi")
    (origin,) = (user.home / SESSIONS).glob("*/*099ed97e*")
    Log(user, parentSession=str(origin))
    with synced(user) as store:
        assert sessions.get(store, "pi", "s").forked_from == OLD


@given(st.lists(st.tuples(st.none() | st.integers(0, 20), st.booleans()), min_size=1, max_size=8))
def test_the_dialogue_is_the_path_to_the_last_entry_whenever_it_is_synced(tmp_path_factory, moves):
    user = User(tmp_path_factory.mktemp("tree") / "home")
    log = Log(user)
    paths = {None: [], log.leaf: []}
    for number, (jump, sync) in enumerate(moves):
        log.leaf = parent = log.leaf if jump is None else list(paths)[jump % len(paths)]
        paths[log.say(f"prompt {number}")] = [*paths[parent], f"prompt {number}"]
        assert not sync or said(user) == paths[log.leaf]
    assert said(user) == paths[log.leaf]


def test_an_append_to_a_branched_log_reads_only_the_append(user):
    log = Log(user)
    root = log.leaf
    log.say("abandoned")
    log.leaf = root
    log.say("kept")
    *events, checkpoint = logs.read(str(log.path), None)
    assert isinstance(events[-1], Restated)
    log.say("new")
    *events, _ = logs.read(str(log.path), checkpoint.cursor)
    assert [(type(each), each.text) for each in events] == [(Said, "new")]


def test_a_damaged_line_does_not_cut_off_what_came_before_it(user):
    log = Log(user)
    for prompt in ("before", "damaged", "after"):
        log.say(prompt)
    log.path.write_text(log.path.read_text().replace('"damaged"', '"dam'))
    assert said(user) == ["before", "after"]


def test_skills_titles_actions_and_own_results(user):
    log = Log(user)
    log.say('<skill name="deploy" location="/s/SKILL.md">\nLong instructions\n</skill>\n\nto staging')
    calls = [
        {"type": "toolCall", "id": "1", "name": "bash", "arguments": {"command": "make deploy"}},
        {"type": "toolCall", "id": "2", "name": "mcp__backstory__brief", "arguments": {}},
    ]
    log.say(calls, "assistant")
    log.say("error: no such host", "toolResult", toolCallId="1", toolName="bash", isError=True)
    brief = "<backstory>Backstory recall rcl_0123456789ab. Saved.\n- a note\n</backstory>"
    log.say(brief, "toolResult", toolCallId="2", toolName="mcp__backstory__brief")
    log.add("compaction", summary="The story so far")
    log.add("session_info", name="Staging deploy")
    with synced(user) as store:
        session = sessions.get(store, "pi", "s")
        found = steps.of_session(store, session.number, [*steps.TURNS, "action", "recall"])
    assert session.title == "Staging deploy"
    assert [(step.role, step.text, step.failure) for step in found] == [
        ("user", "/skill:deploy to staging", None),
        ("action", "make deploy", "error: no such host"),
        ("action", "", None),
        ("recall", "rcl_0123456789ab", None),
        ("marker", "Context compacted", None),
        ("assistant", "The story so far", None),
    ]


def test_moved_folders(user):
    names = ["own/sessions/--srv--/a.jsonl", "set/b.jsonl", "flat/c.jsonl"]
    for name in names:
        (user.home / name).parent.mkdir(parents=True)
        (user.home / name).touch()
    (user.home / "own/settings.json").write_text('\ufeff{"sessionDir": "~/set/"}')
    env = user.env | {"PI_CODING_AGENT_DIR": "~/own", "PI_CODING_AGENT_SESSION_DIR": str(user.home / "flat")}
    assert [each.path for each in LAYOUT.logs(env)] == [str(user.home / name) for name in names]


def test_connecting_is_undone(user):
    user.run("agents", "connect", "pi", "--yes")
    server = json.loads((user.home / ".pi/agent/mcp.json").read_text())["mcpServers"]["backstory"]
    assert server["exposure"] == "direct"
    user.run("agents", "disconnect", "pi", "--yes")
    assert not (user.home / ".pi").exists()
