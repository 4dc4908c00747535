"""Terminal codes in what Backstory reads do nothing in what it prints."""

import json

from support.claude_log import ClaudeLog
from support.terminal import on_a_terminal

from backstory.cli.commands import COMMANDS

# Retitle the window, set the clipboard, clear the screen twice over, hide, ring, rub out and reverse text.
CODES = ("\x1b]0;x\x07", "\x1b]52;c;eA==\x1b\\", "\x1b[2J", "\x9b2J", "\x1b[8m", "\x07", "\x08", "\u202e")
EVIL = "zebra " + "".join(CODES)
# They print nothing that comes from a log, a file or an entry.
SILENT = {"worker", "mcp", "ui", "hub", "completion"}


def furnish(user):
    cwd = user.home / f"code {EVIL}"
    cwd.mkdir()
    log = ClaudeLog(user, "s1", cwd, gitBranch=EVIL).title(EVIL)
    log.talk(f"Never use {EVIL} here.", f"The {EVIL} is gone").call("Bash", command=EVIL)
    log.result(f"error: {EVIL}", failed=True).call(EVIL, file_path=f"/{EVIL}")
    log.call("Bash", command="git commit").result(f"[main abc1234] {EVIL}")
    ClaudeLog(user, f"s2{EVIL}", cwd).talk(EVIL).write(f"{EVIL}\n".encode())
    (memory := log.path.with_name("memory")).mkdir()
    (memory / "note.md").write_text(f"A note on {EVIL}")
    (memory / f"{EVIL}.md").write_bytes(b"\xff")
    (user.home / ".claude" / "settings.json").write_text('{"model": "zebra \x9b2J\u202e"}')
    lines = [{"text": f"Import {EVIL}", "cues": [EVIL], "cwd": "/gone zebra \x9b2J\u202e", EVIL: 1}]
    (cwd / "in.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return cwd


def test_no_command_passes_a_code_on(user):
    cwd = furnish(user)
    user.run("sync")
    prompt = f"How do we groom the {EVIL} with a currycomb?"
    entry = user.remember(f"Groom the {EVIL} with a currycomb\n{EVIL}", "--cue", prompt, cwd=cwd)
    assert entry in user.hook("UserPromptSubmit", cwd, session=EVIL, prompt=prompt)
    recall = user.json("recalls", cwd=cwd)["recalls"][0]["id"]
    turn = user.json("show", "s1")["turns"][0]["id"]
    shows_it = [
        *(["show", each] for each in (entry, "s1", turn, recall)),
        *(
            [name]
            for name in ("entries", "sessions", "projects", "suggestions", "status", "recall", "export")
        ),
        ["get", "s1", "--json"],
        ["status", "--json"],
        ["search", EVIL],
        ["search", EVIL, "--json"],
        ["context", "s1", "--grep", "zebra"],
        ["worklog", "s1"],
        ["recap", "s1"],
        ["why", "abc1234"],
        ["handoff", "s1"],
        ["learn", "next"],
        ["learn", "--yes", "--command", f"echo '{EVIL}'"],
        ["recall", "--prompt", prompt, "--explain"],
        ["export", "--session", "s1"],
        ["import", "in.jsonl"],
        ["topic", "new", EVIL, "--spec", EVIL, "--json"],
        ["topic", "list"],
        ["preamble", "--set", EVIL, "--json"],
        ["pause"],
        ["resume"],
        ["remember", f"Another {EVIL}"],
        ["purge", "s1"],
        ["agents", "connect", "claude-code"],
        ["setup"],
        ["show", EVIL],
    ]
    may_show_it = [
        *([name] for name in ("sync", "doctor", "recalls", "redact", "uninstall")),
        ["amend", entry, "--cue", EVIL],
        ["feedback", recall, entry],
        ["forget", entry],
        ["restore", entry],
        ["backup", str(cwd / "copy")],
    ]
    assert {each[0] for each in shows_it + may_show_it} == COMMANDS.keys() - SILENT
    faults = {}
    for arguments in shows_it + may_show_it:
        output = on_a_terminal(user, cwd, arguments)  # in a pipe, Click would strip some codes by itself
        leaked = [code for code in (*CODES, "\x1b]", "Traceback", "Usage:") if code in output]
        if leaked or (arguments in shows_it and "zebra" not in output):
            faults[ascii(arguments)] = leaked or output
    assert not faults
