"""The shipped JavaScript under Node, with a stand-in agent and a Backstory that misbehaves."""

import json
import os
import shutil
import subprocess

import pytest
from support.user import IN_CI, ORIGINAL_PATH

from backstory.agents.kit import plugin

NODE = shutil.which("node", path=ORIGINAL_PATH)
pytestmark = pytest.mark.skipif(not NODE and not IN_CI, reason="Node.js is not installed")

BLOCK = "<backstory>Backstory recall rcl_0123456789ab. Saved.\n- 上次 a note\n</backstory>"
OTHER = BLOCK.replace("0123456789ab", "ba9876543210")

# Each sends `input.prompt` through the plugin's handler, and prints what was added for the model.
DRIVERS = {
    "pi": """
        const on = {};
        plugin({ on: (name, handler) => (on[name] = handler) });
        const sessionManager = {
          getSessionId: () => "s", getSessionFile() {}, buildContextEntries: () => input.history,
        };
        if (input.typed) on.input(input.typed);
        added = (await on.before_agent_start(input, { cwd: "/srv", sessionManager }))?.message.content;
    """,
    "opencode 1": """
        const session = {
          get: async () => ({ data: { id: "s", revert: input.revert } }),
          messages: async () => ({ data: input.history }),
        };
        const hooks = await plugin.server({ client: { session }, directory: "/srv" });
        const parts = [{ id: "prt_1", type: "text", text: input.prompt }];
        const send = () => hooks["chat.message"]({ sessionID: "s" }, { message: { id: "m" }, parts });
        await send();
        added = parts[1]?.text;
        const event = { type: input.event, properties: { sessionID: "s" } };
        if (input.event) await hooks.event({ event }).then(send);
    """,
    "opencode 2": """
        const on = {};
        const session = {
          hook: (name, handler) => (on[name] = handler),
          get: async () => ({ revert: input.revert }),
          context: async () => input.history,
        };
        await plugin.setup({ session, location: { directory: "/srv" } });
        const event = { sessionID: "s", prompt: { text: input.prompt } };
        await on.prompt(event);
        const messages = [{ role: "user", metadata: event.metadata, content: [] }];
        await on.context({ messages });
        await on.context({ messages });
        added = messages[0].content.map((part) => part.text.trim()).join("");
    """,
}
each_driver = pytest.mark.parametrize("driver", DRIVERS)


def answers(text):
    return f"cat > \"$HOME/event\"; printf %s '{json.dumps({'context': text}, ensure_ascii=False)}'"


def run(user, driver, script, seconds=60, **fields):
    launcher = user.home / 'a "記憶" $folder' / "backstory"
    launcher.parent.mkdir(exist_ok=True)
    if script:
        launcher.write_text(f'#!/bin/sh\necho "$@" > "$HOME/arguments"\n{script}\n')
        launcher.chmod(0o700)
    (user.home / "plugin.mjs").write_text(plugin.source(driver.split()[0], str(launcher), seconds))
    program = f"""
        import plugin from "./plugin.mjs";
        import {{ readFileSync }} from "node:fs";
        const input = JSON.parse(readFileSync(0));
        let added;
        {DRIVERS[driver]}
        process.stdout.write(added ?? "");
    """
    result = subprocess.run(
        [NODE, "--input-type=module", "--eval", program],
        input=json.dumps({"prompt": "上次 we said?", "history": [], **fields}),
        env=user.env | {"PATH": os.defpath},
        capture_output=True,
        encoding="utf-8",
        timeout=50,
        check=False,
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def sent(user):
    return json.loads((user.home / "event").read_text())


@each_driver
def test_the_prompt_goes_on_stdin_and_the_block_comes_back(user, driver):
    assert run(user, driver, answers(BLOCK)) == BLOCK
    event = plugin.DIALECT.parse(sent(user), {})
    assert (event.kind, event.session, event.cwd, event.prompt) == ("prompt", "s", "/srv", "上次 we said?")
    assert (user.home / "arguments").read_text() == f"recall --hook {driver.split()[0]}\n"


@each_driver
@pytest.mark.parametrize(
    "script",
    [None, "echo oops >&2; exit 2", "echo '{\"context\": '", answers("Not fenced"), "exec yes"],
    ids=["gone", "fails unread", "broken reply", "no fence", "endless reply"],
)
def test_a_faulty_backstory_adds_nothing_and_throws_nothing(user, driver, script):
    assert run(user, driver, script, prompt="long " * 100_000) == ""


@each_driver
def test_a_hung_backstory_is_ended(user, driver):
    assert run(user, driver, 'echo $$ > "$HOME/pid"; exec sleep 100', seconds=2) == ""
    with pytest.raises(ProcessLookupError):
        os.kill(int((user.home / "pid").read_text()), 0)


@each_driver
def test_an_agent_whose_interface_has_changed_gets_no_error(user, driver):
    assert run(user, driver, answers(BLOCK), history=None) == ""


def test_pi_passes_on_what_was_typed_and_by_whom(user):
    history = [{"customType": "backstory", "content": OTHER}, {"type": "message", "content": BLOCK}]
    run(user, "pi", answers(""), typed={"text": "/skill:deploy", "source": "extension"}, history=history)
    event = plugin.DIALECT.parse(sent(user), {})
    assert (event.prompt, event.machine_made, event.holds) == ("/skill:deploy", True, ("rcl_ba9876543210",))


def test_undone_turns_hold_nothing(user):
    blocks = {"kept": BLOCK, "undone": OTHER}
    histories = {
        "opencode 1": [
            {"info": {"id": key}, "parts": [{"synthetic": True, "text": blocks[key]}]} for key in blocks
        ],
        "opencode 2": [{"id": key, "metadata": {"backstory": blocks[key]}} for key in blocks],
    }
    for driver, history in histories.items():
        run(user, driver, answers(""), history=history, revert={"messageID": "undone"})
        assert sent(user)["holds"] == ["rcl_0123456789ab"]


@pytest.mark.parametrize(
    ("event", "holds"),
    [("session.status", ["rcl_0123456789ab"]), ("session.compacted", []), ("message.removed", [])],
)
def test_a_running_opencode_1_remembers_its_recalls_until_turns_go(user, event, holds):
    run(user, "opencode 1", answers(BLOCK), event=event)
    assert sent(user)["holds"] == holds
