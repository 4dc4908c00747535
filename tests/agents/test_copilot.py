import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.expected import assert_matches_expected, dialogue, synced
from support.readers import assert_public_logs_read, said_in_pieces, stored, write_lines
from support.user import SAMPLES

from backstory.agents.copilot import hooks, logs, wiring
from backstory.errors import InvalidInputError
from backstory.store.archive import sessions
from backstory.text.fence import fence

SAMPLE_LOGS = sorted((SAMPLES / "copilot" / "home").rglob("events.jsonl"))
RECALLS = [f"rcl_{number:012}" for number in range(3)]


def event(key, kind, **data):
    return {"type": kind, "data": data, "id": key, "timestamp": "2026-01-05T10:00:00Z"}


START = event("e0", "session.start", sessionId="s1", context={"cwd": "/srv/shop"})
REWIND = event("e9", "session.info", infoType="rewind")


def log(user, *records):
    return write_lines(user.home / ".copilot" / "session-state" / "s1" / "events.jsonl", *records)


def turn(number):
    context = {"additionalContext": fence(RECALLS[number], "Memory", ["- A note"])}
    return [
        event(f"h{number}", "hook.end", hookType="userPromptSubmitted", output=context),
        event(
            f"u{number}",
            "user.message",
            content=f"Prompt {number}",
            transformedContent=context["additionalContext"],
        ),
        event(f"a{number}", "assistant.message", content=f"Reply {number}"),
    ]


def payload(name, agent="copilot"):
    return json.loads((SAMPLES / agent / "hooks" / f"{name}.json").read_text())


def test_the_sample_reads_as_expected(user):
    user.add_sample("copilot")
    assert_matches_expected(user, "copilot")


def test_the_public_logs_read(user):
    found = assert_public_logs_read(user, "copilot", "irrlicht")
    assert len(found) > 36
    assert all(session.cwd for session in found)
    assert {session.kind for session in found} == {"interactive", "subagent"}


@given(st.sampled_from(SAMPLE_LOGS), st.lists(st.integers(0, 60_000), max_size=6))
def test_reading_a_growing_log_gives_what_reading_it_whole_does(tmp_path_factory, sample, cuts):
    path = tmp_path_factory.mktemp("copilot") / "events.jsonl"
    assert said_in_pieces(logs.read, path, sample.read_bytes(), cuts) == said_in_pieces(
        logs.read, path, sample.read_bytes(), []
    )


def test_a_rewind_takes_back_the_stored_turns_and_their_recalls(user):
    log(user, START, *turn(0), *turn(1))
    assert len(stored(user, "copilot", "s1")) == 6
    rewound = [START, *turn(0), turn(1)[0], REWIND]
    prompt = payload("userPromptSubmitted") | {"sessionId": "s1"}
    log(user, *rewound)
    assert hooks.DIALECT.parse(prompt, user.env).holds == (RECALLS[0],)
    log(user, *rewound, *turn(2))
    assert hooks.DIALECT.parse(prompt, user.env).holds is None
    texts = [step.text for step in stored(user, "copilot", "s1")]
    assert texts == ["Prompt 0", RECALLS[0], "Reply 0", "Prompt 2", RECALLS[2], "Reply 2"]


def test_a_fork_holds_its_origins_recalls_and_stores_only_its_own_turns(user):
    origin = "ffffffff-57c4-4991-82c6-c74b7ab115dd"
    path = user.home / ".copilot" / "session-state" / "z" / "events.jsonl"  # read after its fork
    write_lines(path, event("e0", "session.start", sessionId=origin), *turn(0))
    notice = event("e8", "session.info", infoType="fork", message=f'Forked from "A" ({origin}) as "B" (s1).')
    log(user, START, *turn(0), notice)
    prompt = payload("userPromptSubmitted") | {"sessionId": "s1"}
    assert hooks.DIALECT.parse(prompt, user.env).holds == (RECALLS[0],)
    log(user, START, *turn(0), notice, *turn(1))
    with synced(user) as store:
        fork = sessions.get(store, "copilot", "s1")
        assert (fork.forked_from, dialogue(store, fork)) == (
            origin,
            [("user", "Prompt 1"), ("assistant", "Reply 1")],
        )


def test_a_file_cut_short_without_a_rewind_loses_nothing(user):
    log(user, START, *turn(0), *turn(1))
    before = stored(user, "copilot", "s1")
    log(user, START, *turn(0))
    assert stored(user, "copilot", "s1") == before


def test_what_the_program_wrote_is_not_the_users(user):
    log(
        user,
        event("e1", "user.message", content="Skill text", source="skill-review"),
        event("e2", "user.message", content="Go on", isAutopilotContinuation=True),
        event("e3", "user.message", content="Mine", transformedContent="<current_datetime> Mine"),
        event("e4", "session.compaction_complete", success=False),
    )
    assert [step.text for step in stored(user, "copilot", "s1")] == ["Mine"]


def test_failures_are_noted_also_where_calls_share_an_id(user):
    def call(key, **outcome):
        start = event(
            key, "tool.execution_start", toolCallId="0", toolName="bash", arguments={"command": key}
        )
        return start, event(f"{key}-end", "tool.execution_complete", toolCallId="0", **outcome)

    log(
        user,
        START,
        *call("ls", success=True, result={"content": "quokka\n<shellId: 0 completed with exit code 0>"}),
        *call("make", success=True, result={"content": "no rule\n<shellId: 1 completed with exit code 2>"}),
        *call("rm", success=False, error={"message": "Permission denied"}),
    )
    actions = [(step.text, step.failure) for step in stored(user, "copilot", "s1")]
    assert actions == [("ls", None), ("make", "no rule"), ("rm", "Permission denied")]
    assert b"quokka" not in user.stored_bytes()


def test_the_title_is_the_workspaces_name(user):
    log(user, START, *turn(0)).with_name("workspace.yaml").write_text("id: s1\nname: 'Billing: v2'\n")
    with synced(user) as store:
        assert sessions.get(store, "copilot", "s1").title == "Billing: v2"


def test_older_layouts_and_moved_homes(user):
    state, moved = user.home / "state" / ".copilot", user.home / "moved"
    timeline = [
        {"type": "user", "text": "Old"},
        {"type": "info", "text": "Hi"},
        {"type": "copilot", "text": "Yes"},
    ]
    for session in ("s1", "s2"):
        history = {"sessionId": session, "timeline": timeline}
        write_lines(moved / "history-session-state" / f"session_{session}_1760000000000.json", history)
    start = event("e0", "session.start", sessionId="s1")
    write_lines(state / "session-state" / "s1.jsonl", start, event("e1", "user.message", content="Converted"))
    with synced(user, {"COPILOT_HOME": str(moved), "XDG_STATE_HOME": str(state.parent)}) as store:
        assert dialogue(store, sessions.get(store, "copilot", "s1")) == [("user", "Converted")]
        assert dialogue(store, sessions.get(store, "copilot", "s2")) == [
            ("user", "Old"),
            ("assistant", "Yes"),
        ]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("userPromptSubmitted", "prompt"),
        ("userPromptSubmitted.subagent", "prompt"),
        ("claude-style.UserPromptSubmit", "prompt"),
        ("subagentStart", "subagent"),
        ("preCompact", "compacted"),
        ("agentStop", "stop"),
        ("agentStop.subagent", "stop"),
        ("subagentStop", "stop"),
        ("sessionEnd", "stop"),
        ("sessionStart", "launch"),
        ("postToolUse", "after_tool"),
    ],
)
def test_a_payloads_fields_tell_its_event(user, name, kind):
    parsed = hooks.DIALECT.parse(payload(name), user.env)
    assert (parsed.kind, parsed.cwd) == (kind, "/home/dev/code/acme")
    assert parsed.machine_made == (name == "userPromptSubmitted.subagent")


def test_a_payload_without_a_session_is_refused():
    with pytest.raises(InvalidInputError, match="sessionId"):
        hooks.DIALECT.parse({"prompt": "Hello"}, {})


def test_copilot_is_told_from_a_claude_code_that_it_started():
    is_caller, inside = hooks.DIALECT.is_caller, {"COPILOT_CLI": "1"}
    assert is_caller(payload("claude-style.UserPromptSubmit"), inside)
    assert not is_caller(payload("claude-style.UserPromptSubmit"), {})
    claude_code = [path.stem for path in (SAMPLES / "claude-code" / "hooks").iterdir()]
    assert {is_caller(payload(name, "claude-code"), inside) for name in claude_code} == {False}


def test_disconnecting_restores_the_folder(user):
    servers = user.home / ".copilot" / "mcp-config.json"
    servers.parent.mkdir()
    servers.write_text(before := '{\n  // mine\n  "mcpServers": {"db": {"command": "db"}}\n}\n')
    user.run("agents", "connect", "copilot", "--yes")
    assert json.loads((servers.parent / "hooks" / "backstory.json").read_text())["version"] == 1
    assert "// mine" in servers.read_text() != before
    user.run("agents", "disconnect", "copilot", "--yes")
    assert list(servers.parent.iterdir()) == [servers]
    assert servers.read_text() == before


def test_findings(user):
    assert wiring.findings(user.env) == []
    write_lines(user.home / ".copilot" / "settings.json", {"disableAllHooks": True, "memory": True})
    assert len(wiring.findings(user.env)) == 2
