"""What is particular to the real Codex: the trust that hooks need, and logs that it rewrites."""

import json
import sys

from support.expected import assert_matches_expected
from support.real_agents import Codex, say

from backstory.agents.codex import trust


def test_doctor_agrees_with_codex_on_which_hooks_are_trusted(user):
    codex = Codex(user).connect()
    codex.trust = ()
    assert not codex.ask("Say hello", user.home).blocks
    assert "not trusted" in user.run("doctor", check=False).stdout

    hooks = user.home / ".codex" / "hooks.json"
    with open(user.home / ".codex" / "config.toml", "a") as config:  # as Codex does when the user accepts
        for key, digest in trust.wanted(str(hooks), json.loads(hooks.read_text())):
            config.write(f'\n[hooks.state."{key}"]\ntrusted_hash = "{digest}"\n')
    user.remember("Okapis graze at dawn", "--on-command", "cat", "--hold")
    run = codex.ask("Say hello", user.home, codex.shell("cat note"), say("Done."))
    assert ("This call was not run" in run.seen, len(run.blocks)) == (True, 2)
    assert "not trusted" not in user.run("doctor", check=False).stdout


def test_logs_that_codex_migrates_in_place_read_as_before(user):
    user.add_sample("codex")
    assert_matches_expected(user, "codex")
    next(user.home.rglob("rollout-*-b29e4d21-*")).unlink()  # the oldest format, which Codex no longer reads
    logs = sorted((user.home / ".codex").rglob("rollout-*.jsonl"))
    before = [log.read_bytes() for log in logs]
    Codex(user).isolated(["codex", "migrate-rollouts", "--apply"], user.home)
    assert [log.read_bytes() for log in logs] != before
    assert_matches_expected(user, "codex")


def test_the_tools_are_in_the_first_request_however_slowly_the_server_starts(user):
    codex = Codex(user).connect()
    launcher = user.data / "bin" / "backstory"
    late = f'\n[ "$1" = mcp ] && "{sys.executable}" -c "import time; time.sleep(1)"\npython='
    launcher.write_text(launcher.read_text().replace("\npython=", late))
    assert "mcp__backstory" in json.dumps(codex.ask("Say hello", user.home).requests[0])
