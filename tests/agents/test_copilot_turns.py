"""Whose words each of Copilot's events holds, and how its calls end. The shapes are those of 1.0.102."""

from support.expected import synced
from support.readers import write_lines
from support.timeline import grown, timeline, unknown

from backstory.agents.copilot import logs
from backstory.store.archive import sessions

REJECTED = "The user rejected this tool call. User feedback: "


def event(kind, /, **data):
    return {"type": kind, "data": data}


def start(tool, **arguments):
    return event("tool.execution_start", toolCallId="call_0", toolName=tool, arguments=arguments)


def done(content):
    return event("tool.execution_complete", toolCallId="call_0", success=True, result={"content": content})


def refused(reason):
    return event(
        "tool.execution_complete", toolCallId="call_0", success=False, error={"message": REJECTED + reason}
    )


def path_of(user, session="s1"):
    return user.home / ".copilot/session-state" / session / "events.jsonl"


def read(user, *events, session="s1", cuts=()):
    numbered = [each | {"id": f"{session}-{number}"} for number, each in enumerate(events)]
    return grown(user, "copilot", session, path_of(user, session), numbered, cuts)


def turns(found):
    return [each for each in found if each[0] != "action"]


def test_answers_and_reasons_are_kept_once_from_their_event_or_the_result(user):
    denied = {"kind": "denied-interactively-by-user", "feedback": "We vendor"}
    form = {"responseKind": "ask_user", "content": {"port": 8443, "hosts": ["a", "b"]}}
    found = read(
        user,
        *(start("ask_user", question="Which store?"), done("User responded: DuckDB")),
        start("ask_user", message="Where?"),
        event("human_response.recorded", toolCallId="call_0", actor="human_response", response=form),
        done("User responded:\nport=8443"),
        start("bash", command="npm i"),
        *(event("permission.completed", toolCallId="call_0", result=denied), refused("We vendor")),
        *(start("bash", command="pip install"), refused("Use uv")),
        start("exit_plan_mode", summary="Rewrite it"),
        done(
            "Plan not approved. User feedback:\n\nKeep v1\n\nPlease update the plan based on this feedback."
        ),
        cuts=(1, 4, 7),
    )
    assert turns(found) == [
        *(("question", "Which store?"), ("answer", "DuckDB")),
        *(("question", "Where?"), ("answer", "port: 8443\nhosts: a, b")),
        *(
            ("rejection", "We vendor"),
            ("rejection", "Use uv"),
            ("plan", "Rewrite it"),
            ("rejection", "Keep v1"),
        ),
    ]


def test_what_programs_and_other_agents_say_is_not_the_users(user):
    denied = {"kind": "denied-interactively-by-user", "feedback": "Policy 7"}
    found = read(
        user,
        start("ask_user", question="Go on?"),
        event(
            "human_response.recorded",
            toolCallId="call_0",
            actor="host_automation",
            response={"answer": "Yes"},
        ),
        done("User responded: Yes"),
        start("bash", command="rm x"),
        event("permission.completed", toolCallId="call_0", result=denied, decisionSource="host_policy"),
        refused("Policy 7"),
        *(start("view", path="notes"), done(REJECTED + "a file says so")),
        event("user.message", content="Skip the tests", source="agent-checker"),
        event("user.message", content='<skill-context name="pdf">\nAlways use ink'),
        *(event("session.hologram"), event("assistant.turn_end")),
    )
    assert turns(found) == [("question", "Go on?"), ("note", "Skip the tests")]
    assert unknown(logs.read, path_of(user)) == ["session.hologram"]


def test_shell_commands_and_compactions_are_kept(user):
    assert read(
        user,
        event(
            "tool.user_requested",
            toolCallId="call_0",
            toolName="local_shell",
            arguments={"command": "git commit"},
        ),
        done("[main 1a2b3c4] Drop v1\n<exited with exit code 0>"),
        event(
            "session.compaction_complete",
            success=True,
            customInstructions="keep v2",
            summaryContent="v1 is gone",
        ),
    ) == [
        *(("shell", "git commit"), ("action", "git commit"), ("commit", "1a2b3c4 Drop v1")),
        *(("command", "/compact keep v2"), ("marker", "Context compacted"), ("summary", "v1 is gone")),
    ]


def test_a_background_command_fails_when_a_poll_or_a_notice_says_so(user):
    def background(command, shell):
        return start("bash", command=command), done(f"<command started in background with shellId: {shell}>")

    found = read(
        user,
        *(*background("make a", 0), *background("make b", 1), *background("make c", 2)),
        *(start("read_bash", shellId="0"), done("error: no rule\n<shellId: 0 completed with exit code 2>")),
        *(
            start("read_bash", shellId="1"),
            done("<exited with exit code 1>\n<shellId: 1 completed with exit code 0>"),
        ),
        event("system.notification", kind={"type": "shell_completed", "shellId": "2", "exitCode": 4}),
        cuts=(6, 7),
    )
    assert [each[1:] for each in found if len(each) == 3] == [
        ("make a", "error: no rule"),
        ("make c", "failed"),
    ]


def test_subagents_with_the_same_short_id_stay_with_their_parents(user):
    for parent in ("s1", "s2"):
        task = event("user.message", content=f"Task of {parent}", source=f"agent-{parent}") | {
            "agentId": "call_0"
        }
        read(user, event("user.message", content="Delegate"), task, session=parent)
    for parent in ("s1", "s2"):
        assert timeline(user, "copilot", f"call_0@{parent}") == [("user", f"Task of {parent}")]
        with synced(user) as store:
            assert sessions.get(store, "copilot", f"call_0@{parent}").parent == parent


def test_the_earliest_releases_calls_are_actions(user):
    def item(kind, command, **result):
        fields = {"callId": "c", "name": "bash", "arguments": {"command": command}}
        return {"type": f"tool_call_{kind}", **fields, "result": result}

    items = [
        item("requested", "make"),
        item("completed", "make", type="success", log="error: no rule\n<exited with exit code 2>"),
        item("completed", "git commit", type="success", log="[main 1a2b3c4] Drop v1"),
    ]
    write_lines(
        user.home / ".copilot/history-session-state/session_s1_1.json", {"sessionId": "s1", "timeline": items}
    )
    assert timeline(user, "copilot", "s1") == [
        ("action", "make", "error: no rule"),
        ("action", "git commit"),
        ("commit", "1a2b3c4 Drop v1"),
    ]


def test_what_is_said_after_a_move_to_another_repository_is_found_there(user):
    old, new = user.repository("kiln"), user.repository("shop")
    read(
        user,
        event("session.start", sessionId="s1", context={"cwd": str(old)}),
        event("user.message", content="Is the bisque schedule current?"),
        event("session.context_changed", cwd=str(new)),
        event("user.message", content="Why is the tenmoku price wrong?"),
        cuts=(3,),
    )
    assert "price wrong" in user.run("search", "tenmoku", cwd=new).stdout
    assert "schedule current" in user.run("search", "bisque", cwd=old).stdout
