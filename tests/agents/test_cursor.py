"""Cursor's readers, hooks and wiring, against its described formats. The real program is never run."""

import json
import os
import re
import subprocess
from contextlib import closing
from pathlib import Path

import apsw
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.expected import assert_matches_expected, dialogue, synced
from support.timeline import disowned, timeline, unknown
from support.user import SAMPLES

from backstory.agents.cursor import bubbles, editor_roots, hooks, logs
from backstory.agents.kit.events import Said
from backstory.app.connect.launcher import launcher
from backstory.store.archive import sessions, sources, steps

ENTRY = "Invoice webhooks from Paddlewick are retried with an idempotency key from ledger_outbox"
PROMPT = "Why are the Paddlewick invoice webhooks retried with that idempotency key?"


class Editor:
    def __init__(self, user):
        self.path = Path(editor_roots(user.env)[0]) / "globalStorage" / "state.vscdb"
        self.path.parent.mkdir(parents=True)
        self.db = apsw.Connection(str(self.path))
        self.db.execute((SAMPLES / "cursor" / "editor.sql").read_text())

    def put(self, key, value):
        value = json.dumps(value) if isinstance(value, dict) else value
        self.db.execute("INSERT INTO cursorDiskKV VALUES (?, ?)", (key, value))

    def chat(self, chat, texts, **fields):
        """`texts` maps bubble ids to texts; an id that starts with "u" is the user's."""
        headers = [{"bubbleId": name, "type": 1 if name[0] == "u" else 2} for name in texts]
        for header in headers:
            self.put(f"bubbleId:{chat}:{header['bubbleId']}", header | {"text": texts[header["bubbleId"]]})
        self.put(f"composerData:{chat}", {"fullConversationHeadersOnly": headers, **fields})


@pytest.fixture
def editor(user):
    made = Editor(user)
    yield made
    made.db.close()


def stored(user, chat, roles=steps.TURNS):
    with synced(user) as store:
        return steps.of_session(store, sessions.get(store, "cursor", chat).number, roles)


def texts(user, chat):
    return [step.text for step in stored(user, chat)]


def transcript(user, project, chat, *turns):
    path = user.home / ".cursor" / "projects" / project / "agent-transcripts" / chat / f"{chat}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "a") as file:
        for role, text in turns:
            print(json.dumps({"role": role, "message": {"content": text}}), file=file)
    return path


def test_the_sample_reads_as_expected(user, editor):
    user.add_sample("cursor")
    assert_matches_expected(user, "cursor")
    assert [(step.text, step.paths, step.failure) for step in stored(user, "c1", ["action"])] == [
        ("make bench", (), "make: no such target"),
        ("", ("/srv/shop/export.py",), None),
        ("", (), None),
    ]
    assert [step.paths for step in stored(user, "early-1", ["action"])] == [("/srv/shop/roles.yaml",)]
    assert {step.at for step in stored(user, "cli-1")} == {1_789_999_980_000}
    for never in (b"plum-orchard", b"tool output", b"Saved words", b"file body", b"secret plans"):
        assert never not in user.stored_bytes()


def test_the_table_of_sign_in_secrets_is_never_opened(user, editor):
    page = editor.db.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'ItemTable'").get
    size = editor.db.pragma("page_size")
    editor.db.close()
    with open(editor.path, "r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    with closing(apsw.Connection(str(editor.path))) as db, pytest.raises(apsw.CorruptError):
        db.execute("SELECT value FROM ItemTable").fetchall()
    before = editor.path.read_bytes()
    user.add_sample("cursor")
    assert_matches_expected(user, "cursor")
    assert (os.listdir(editor.path.parent), editor.path.read_bytes()) == (["state.vscdb"], before)


def test_a_reply_is_stored_once_it_has_finished_streaming(user, editor):
    editor.db.pragma("journal_mode", "wal")
    editor.chat("c", {"u1": "Go", "a1": "Half"}, generatingBubbleIds=["a1"])
    assert texts(user, "c") == ["Go"]
    editor.chat("c", {"u1": "Go", "a1": "Half and whole"})
    assert texts(user, "c") == ["Go", "Half and whole"]


def test_only_the_last_turn_of_a_changed_chat_is_read_again(editor):
    turns = {"u1": "One", "a1": "Two", "u2": "Three"}
    editor.chat("c", turns)
    cursor = list(logs.read(str(editor.path), None))[-1].cursor
    assert len(list(logs.read(str(editor.path), cursor))) == 1
    editor.chat("c", turns | {"a2": "Four"})
    assert [each.text for each in logs.read(str(editor.path), cursor) if isinstance(each, Said)] == [
        "Three",
        "Four",
    ]


def test_an_edited_prompt_takes_back_what_followed_but_a_deleted_chat_stays(user, editor):
    editor.chat("c", {"u1": "One", "a1": "Two", "u2": "Three", "a2": "Four"})
    assert len(texts(user, "c")) == 4
    editor.chat("c", {"u1": "Uno", "a3": "Dos"})
    assert texts(user, "c") == ["Uno", "Dos"]
    editor.db.execute("DELETE FROM cursorDiskKV")
    assert texts(user, "c") == ["Uno", "Dos"]


def test_a_duplicated_chat_is_stored_once(user, editor):
    shared = {"u" * 36: "One", "a" * 36: "Two"}
    editor.chat("a-copy", shared | {"u2": "Three"}, createdAt=1_790_000_002_000)
    editor.chat("z-origin", shared, createdAt=1_790_000_001_000)
    assert (texts(user, "z-origin"), texts(user, "a-copy")) == (["One", "Two"], ["Three"])


def test_broken_rows_are_reported_and_the_rest_is_read(user, editor):
    editor.chat("c", {"u1": "Half an emoji \ud83d", "a1": "Lost", "u2": "Next"})
    editor.put("bubbleId:c:a1", b'{"text": "\xff')
    editor.put("composerData:broken", "[")
    assert texts(user, "c") == ["Half an emoji ?", "A message could not be read", "Next"]
    with synced(user) as store:
        assert [(each.failed, each.bad_records) for each in sources.troubled(store)] == [(False, 2)]


def test_the_database_replaces_a_transcript_that_came_first(user, editor):
    transcript(user, "p", "c", ("user", "<user_query>One</user_query>"))
    assert texts(user, "c") == ["One"]
    editor.chat("c", {"u1": "One", "a1": "Two"})
    assert texts(user, "c") == ["One", "Two"]
    transcript(user, "p", "c", ("assistant", "Two"))
    assert texts(user, "c") == ["One", "Two"]


def test_a_transcript_written_anew_loses_nothing(user):
    stamp = "<timestamp>Monday, Sep 21, 2026, {} (UTC-5:30)</timestamp><user_query>{}</user_query>".format
    path = transcript(user, "p", "c", ("user", stamp("12:05 AM", "One")), ("assistant", "Two"))
    assert stored(user, "c")[0].at == 1_789_968_900_000
    path.unlink()
    transcript(user, "p", "c", ("user", stamp("12:05 PM", "Three")))
    assert texts(user, "c") == ["One", "Two", "Three"]


def test_a_folder_name_gives_the_directory_only_when_one_fits(user):
    for name in ("my_shop", "twin-a", "twin/a"):
        (user.home / name).mkdir(parents=True)
    for chat in ("my-shop", "twin-a"):
        transcript(user, re.sub(r"[\W_]+", "-", f"{user.home}/{chat}").strip("-"), chat, ("user", "Hello"))
    with synced(user) as store:
        assert sessions.get(store, "cursor", "my-shop").cwd == str(user.home / "my_shop")
        assert sessions.get(store, "cursor", "twin-a").cwd is None


def test_a_workspace_holds_old_chats_and_places_newer_ones(user, editor):
    editor.chat("c", {"u1": "One"})
    folder = Path(editor_roots(user.env)[0]) / "workspaceStorage" / "ab12"
    folder.mkdir(parents=True)
    (folder / "workspace.json").write_text('{"folder": "file:///c%3A/code/shop"}')
    tab = {"tabId": "t", "bubbles": [{"type": "user", "text": "Old?"}, {"type": "ai", "rawText": "Very."}]}
    with closing(apsw.Connection(str(folder / "state.vscdb"))) as db:
        db.execute(
            "CREATE TABLE ItemTable (key, value); INSERT INTO ItemTable VALUES "
            "('workbench.panel.aichat.view.aichat.chatdata', ?), ('composer.composerData', ?)",
            (json.dumps({"tabs": [tab]}), json.dumps({"allComposers": [{"composerId": "c"}]})),
        )
    with synced(user) as store:
        assert dialogue(store, sessions.get(store, "cursor", "t")) == [
            ("user", "Old?"),
            ("assistant", "Very."),
        ]
        assert {sessions.get(store, "cursor", chat).cwd for chat in "ct"} == {"c:/code/shop"}


@pytest.mark.parametrize(
    ("platform", "env", "base"),
    [
        ("darwin", {}, "/h/Library/Application Support"),
        ("win32", {"APPDATA": "/roaming"}, "/roaming"),
        ("linux", {"XDG_CONFIG_HOME": "/xdg"}, "/xdg"),
        (
            "linux",
            {"WSL_DISTRO_NAME": "d", "PATH": "/bin:/mnt/c/Users/u/AppData/Local/x"},
            "/mnt/c/Users/u/AppData/Roaming",
        ),
    ],
)
def test_the_editor_is_found_on_each_system(platform, env, base):
    assert os.path.abspath(editor_roots({"HOME": "/h", **env}, platform)[-1]) == os.path.abspath(
        f"{base}/Cursor/User"
    )


VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=5) | st.sampled_from(["error", "{", '{"exitCode":1}']),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["status", "toolName", "server", "path", "arguments"]), inner)
    ),
)


@given(
    st.dictionaries(
        st.sampled_from(["status", "rawArgs", "params", "additionalData", "error", "result"]), VALUES
    )
)
def test_any_tool_call_is_an_action_or_an_unreadable_message(fields):
    value = json.dumps({"type": 2, "toolFormerData": {"name": "grep", **fields}})
    if bubble := bubbles.decode(value, bubbles.Bubble):
        assert type(next(iter(list(bubbles.events("c", "k", bubble))))).__name__ == "Did"
    else:
        assert not isinstance(fields["status"], str)


def installed_hook(user, project, event, **fields):
    """Runs the command that `connect` wrote as Cursor does: in a shell, outside the project."""
    (hook,) = json.loads((user.home / ".cursor" / "hooks.json").read_text())["hooks"][event]
    payload = json.loads((SAMPLES / "cursor" / "hooks" / "beforeSubmitPrompt.json").read_text())
    payload |= {"hook_event_name": event, "workspace_roots": [str(project)], **fields}
    return subprocess.run(
        hook["command"],
        shell=True,
        cwd=user.home / ".cursor",
        env=user.env,
        input=json.dumps(payload).encode(),
        capture_output=True,
        check=False,
    )


def test_hooks_hand_over_the_brief_and_a_match_until_compaction(user):
    project = user.repository("acme")
    user.run("agents", "connect", "cursor", "--yes")
    user.remember("Write commit subjects in the imperative 命令形", "--kind", "preference", cwd=project)
    output = installed_hook(user, project, "sessionStart").stdout
    assert output.isascii()
    assert list(json.loads(output)) == ["additional_context"]
    assert "命令形" in json.loads(output)["additional_context"]

    user.remember(ENTRY, cwd=project)
    reply = json.loads(installed_hook(user, project, "beforeSubmitPrompt", prompt=PROMPT).stdout)
    assert reply["continue"] is True
    assert ENTRY in reply["additional_context"]
    assert installed_hook(user, project, "beforeSubmitPrompt", prompt=PROMPT).stdout == b""
    assert installed_hook(user, project, "preCompact").stdout == b""
    assert ENTRY.encode() in installed_hook(user, project, "beforeSubmitPrompt", prompt=PROMPT).stdout

    transcript(user, "p", "c", ("user", "A turn to store"))
    installed_hook(user, project, "stop")
    user.settle()
    assert b"A turn to store" in user.stored_bytes()

    os.remove(launcher(user.env).path)
    assert installed_hook(user, project, "beforeSubmitPrompt").returncode != 2, "2 blocks the prompt"


def test_claude_codes_hook_is_silent_when_cursor_runs_it(user):
    project = user.repository("acme")
    user.remember(ENTRY, cwd=project)
    cursors = {"cursor_version": "3.20.17", "conversation_id": "c1", "workspace_roots": [str(project)]}
    assert (
        user.hook("sessionStart", project, **cursors) == user.hook("SessionStart", project, **cursors) == ""
    )
    assert user.json("recalls", "--all", cwd=project)["recalls"] == []
    # Claude Code itself, started from Cursor's terminal.
    assert ENTRY in user.hook("SessionStart", project, env={"CURSOR_VERSION": "3.20.17"})


def test_the_directory_comes_from_the_payload_or_the_environment():
    assert hooks.DIALECT.parse(hooks.probe("/c:/code"), {}).cwd == "c:/code"
    empty = hooks.probe("") | {"workspace_roots": []}
    assert hooks.DIALECT.parse(empty, {"CURSOR_PROJECT_DIR": "/srv/shop"}).cwd == "/srv/shop"
    assert hooks.DIALECT.parse(empty, {}).cwd is None


def test_disconnecting_restores_the_users_hooks(user):
    path = user.home / "moved" / "hooks.json"
    path.parent.mkdir()
    path.write_text(theirs := '{\n\t"version": 1,\n\t"hooks": {"stop": [{"command": "./notify.sh"}]}\n}\n')
    env = {"CURSOR_CONFIG_DIR": str(path.parent)}
    user.run("agents", "connect", "cursor", "--yes", env=env)
    assert len(json.loads(path.read_text())["hooks"]["stop"]) == 2
    assert json.loads((path.parent / "mcp.json").read_text())["mcpServers"]["backstory"]["args"] == ["mcp"]
    assert (path.parent / "skills" / "backstory" / "SKILL.md").exists()
    user.run("agents", "disconnect", "cursor", "--yes", env=env)
    assert (path.read_text(), os.listdir(path.parent)) == (theirs, ["hooks.json"])


def test_the_version_stays_for_hooks_that_the_user_added_later(user):
    user.run("agents", "connect", "cursor", "--yes")
    path = user.home / ".cursor" / "hooks.json"
    config = json.loads(path.read_text())
    config["hooks"]["afterFileEdit"] = theirs = [{"command": "./format.sh"}]
    path.write_text(json.dumps(config))
    user.run("agents", "disconnect", "cursor", "--yes")
    assert json.loads(path.read_text()) == {"version": 1, "hooks": {"afterFileEdit": theirs}}


def test_reasoning_is_in_no_turn_and_later_turns_keep_their_keys(user):
    path = user.home / ".cursor/projects/shop/agent-transcripts/c9.txt"
    path.parent.mkdir(parents=True)
    path.write_text(
        "user:\nWhy?\nassistant:\n<think>\nFirst\n</think>\n[Tool call] Shell\n  command: ls\n"
        "assistant:\n<think>\nSecond\n</think>\nThe range.\n<think>\nThird\n</think>\nIt is reversed.\n"
    )
    assert texts(user, "c9") == ["Why?", "The range.\nIt is reversed."]
    assert disowned(logs.read, path) == ["c9/None/assistant/2"]
    assert [each.key for each in logs.read(str(path), None) if isinstance(each, Said)][
        -1
    ] == "c9/None/assistant/4"


def test_what_cursor_writes_in_the_users_name_is_not_the_users(user):
    notice = "<system_notification>done</system_notification><user_query>Briefly inform the user about the task result"
    path = transcript(
        *(user, "shop", "c9"),
        (
            "user",
            "<user_query>Cache it\n\nImplement the plan as specified, it is attached for your reference.",
        ),
        ("user", notice),
        ("user", "[Previous conversation summary]: v1 is gone"),
        ("hologram", ""),
    )
    assert timeline(user, "cursor", "c9") == [("plan", "Cache it"), ("summary", "v1 is gone")]
    assert unknown(logs.read, path) == ["hologram"]


def test_answers_plans_commits_and_summaries_stand_as_the_chat_grows(user, editor):
    question = {"id": "q", "prompt": "Which store?", "options": [{"id": "a", "label": "Files"}, {"id": "b"}]}
    answer = {"questionId": "q", "selectedOptionIds": ["a"], "freeformText": "as Parquet"}
    calls = {
        "a1": ("ask_question", {"questions": [question]}, {"answers": [answer]}),
        "a2": ("create_plan", {"plan": "Rewrite it"}, {}),
        "a3": ("run_terminal_cmd", {"command": "git commit"}, {"output": "[main 1a2b3c4] Drop v1"}),
    }

    def turns(names, **fields):
        editor.chat("c9", {name: name for name in names}, **fields)
        for name, (tool, params, result) in calls.items():
            data = {"name": tool, "params": json.dumps(params), "result": json.dumps(result)}
            editor.put(f"bubbleId:c9:{name}", {"type": 2, "toolFormerData": data})
        return [each for each in timeline(user, "cursor", "c9") if each[0] != "action"]

    summary = {"summary": {"summary": "v1 is gone", "truncationLastBubbleIdInclusive": "a3"}}
    first = turns(["u1", *calls, "u2"], latestConversationSummary=summary)
    assert first == [
        *(
            ("user", "u1"),
            ("question", "Which store?"),
            ("answer", "Files\nas Parquet"),
            ("plan", "Rewrite it"),
        ),
        *(
            ("commit", "1a2b3c4 Drop v1"),
            ("marker", "Context compacted"),
            ("summary", "v1 is gone"),
            ("user", "u2"),
        ),
    ]
    assert turns(["u1", *calls, "u2", "u3"]) == [*first, ("user", "u3")]
    assert ("answer", "Files\nas Parquet") not in turns(["u1"])
