"""Recall at tool calls in each real agent, in one run each. `assert_carries_on` covers a broken Backstory."""

import pytest
from support.memory import save
from support.real_agents import ClaudeCode, Codex, say, text_of
from support.real_copilot import Copilot
from support.real_gemini import Gemini
from support.real_hermes import Hermes
from support.real_opencode import OpenCode, OpenCode2
from support.real_pi import Pi

from backstory.model import Triggers

BROUGHT, HELD, WARNED = "Okapis graze at dawn", "Zebras must be counted first", "Lemurs dislike new files"


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini, Copilot, OpenCode, OpenCode2, Pi, Hermes])
def test_text_reaches_the_model_a_hold_refuses_once_and_no_check_is_skipped(user, kind):
    agent, project = kind(user).connect(), user.repository("acme")
    for text, triggers in (
        (BROUGHT, Triggers(on_path=("plain.txt",))),
        (HELD, Triggers(("cat held*",), hold=True)),
        (WARNED, Triggers(("touch",))),
    ):
        save(user, project, text, days_old=9, triggers=triggers)
    save(user, project, *(f"Server number {number} is in rack {number}" for number in range(10)))
    for name in ("plain", "held"):
        (project / f"{name}.txt").write_text(f"Inside the {name} file\n")
    commands = ("cat plain.txt", "cat held.txt", "cat held.txt plain.txt", "touch made")
    run = agent.ask("Go on", project, *map(agent.shell, commands), say("Done."))
    start, after_plain, after_hold, after_retry = map(text_of, run.requests[:4])

    assert not any(text in start for text in (BROUGHT, HELD))
    assert "Inside the plain file" in after_plain
    assert (HELD in after_hold, "Inside the held file" in after_hold) == (True, False)
    assert "Inside the held file" in after_retry
    assert (project / "made").exists() == (kind in (Pi, Hermes)), "only those two ask nobody"
    assert after_plain.count(BROUGHT) == after_retry.count(BROUGHT) == 1


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini, Copilot, OpenCode, OpenCode2, Pi, Hermes])
def test_a_fix_from_one_session_reaches_the_model_in_the_next(user, kind):
    agent, project = kind(user).connect(), user.repository("acme")
    wrong, right = agent.shell("git log --date=okapi"), agent.shell("git log --date=short")
    agent.ask("Go on", project, wrong, right, say("There is no okapi format, so I used another."))
    run = agent.ask("Go on", project, wrong, wrong, say("Done."))
    start, after_failure, after_another = map(text_of, run.requests[:3])

    fix = "then passed: `git log --date=short`"
    assert [each.count(fix) for each in (start, after_failure, after_another)] == [0, 1, 1]
    assert "There is no okapi format" in next(block for block in run.blocks if fix in block)
