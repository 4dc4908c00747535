"""A session's page and the list of sessions, in a real browser."""

import json
import shlex

from playwright.sync_api import expect
from support.browser import browser, press  # noqa: F401  # a fixture
from support.pages import page  # noqa: F401  # a fixture

from backstory.agents.kit.events import Did, Failed, Said
from backstory.app.sync.reading import sync
from backstory.archive.ingest.cleaning import step_id
from backstory.model import Recall
from backstory.store import recalls
from backstory.text import times
from backstory.web.templating import address

# ruff: noqa: F811

AT = times.now() - 3_600_000
TYPED = "Rename __init__.py, pass **kwargs on and keep 2*3*4\n# not a heading\n\n    - `tick` <b>&amp; \\*\n1) [a](b.c)"


def filler(count, at=AT):
    roles = ("user", "assistant")
    return [(Said, f"filler{n}", roles[n % 2], f"Step {n} " + "blah " * 400, at) for n in range(count)]


def test_what_a_person_typed_is_shown_as_typed(page, archive):
    session = archive((Said, "1", "user", TYPED, AT), (Said, "2", "assistant", "It is **done**.", AT + 1))
    page.goto(address(session))
    assert page.locator(".turn.user .typed").inner_text() == TYPED
    expect(page.get_by_label("Recap")).to_contain_text("__init__.py, pass **kwargs on and keep 2*3*4")
    expect(page.locator(".turn strong")).to_have_text("done")
    page.goto(f"/turns/{page.locator('.turn.user').get_attribute('id')}?whole=1")
    assert page.locator(".typed").inner_text() == TYPED
    page.goto("/search?q=kwargs")
    assert page.locator(".passage").first.inner_text() == TYPED


def test_the_top_has_the_recap_and_commands_that_work(page, user, archive):
    archive((Said, "other", "user", "Some other work", AT), agent="claude-code")
    session = archive(
        (Said, "1", "user", "Make the kiln's exporter round totals to whole cents", AT),
        *filler(30),
        (Did, "edit", "apply_patch", "", ("/code/my kiln/src/export.py",), AT + 1),
        *((Did, f"c{n}", "git", f"3fa9c1{n} Round part {n}", (), AT + 2, "commit") for n in range(8)),
        (Did, "pr", "gh", "https://github.com/acme/kiln/pull/7", (), AT + 3, "pull_request"),
        (
            Said,
            "2",
            "assistant",
            "The exporter now rounds every total to whole cents, and the tests pass.",
            AT + 4,
        ),
        cwd="/code/my kiln",
        branch="round-totals",
    )
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(address(session))

    def copied(what):
        button = page.get_by_label(f"Copy the command to {what}")
        expect(button).to_be_in_viewport()
        button.click()
        expect(button).to_have_text("Copied")
        return shlex.split(page.evaluate("navigator.clipboard.readText()"))

    assert copied("resume") == ["cd", "/code/my kiln", "&&", "codex", "resume", session.id]
    expect(page.locator("#handoff")).to_contain_text("--to claude-code")
    page.get_by_label("Hand over to").select_option("as text")
    assert user.json(*copied("hand over")[1:])["session"] == session.id

    recap = page.get_by_label("Recap")
    for fact in ("round totals to whole cents", "round-totals", "src/export.py", "3 earlier", "Round part 0"):
        expect(recap).to_contain_text(fact)
    for quoted in ("now rounds every total", "Round part 7", "kiln/pull/7"):
        recap.get_by_role("link", name=quoted).click()
        expect(page.locator(":target")).to_contain_text(quoted)
        expect(page.locator(":target")).to_be_in_viewport()
        page.go_back()

    press(page, "Mark as wrong")
    expect(recap).not_to_contain_text("now rounds every total")
    press(page, "Undo")
    expect(recap).to_contain_text("now rounds every total")


def codex_log(user, *runs):
    """A Codex session of many turns, and then these commands with their exit codes and output."""
    records = [
        ("session_meta", {"id": "0199aaaa-0000-7000-8000-000000000001", "cwd": "/code/kiln", "source": "cli"})
    ]
    records += [("event_msg", {"type": "user_message", "message": each[3]}) for each in filler(30)]
    for n, (command, code, output) in enumerate(runs):
        call = {"name": "exec_command", "arguments": json.dumps({"cmd": command}), "call_id": f"call_{n}"}
        result = {
            "call_id": f"call_{n}",
            "output": f"Wall time: 1 seconds\nProcess exited with code {code}\nOutput:\n{output}",
        }
        records += [("response_item", {"type": "function_call"} | call)]
        records += [("response_item", {"type": "function_call_output"} | result)]
    path = (
        user.home / ".codex/sessions/2025/03/01" / f"rollout-2025-03-01T09-00-00-{records[0][1]['id']}.jsonl"
    )
    path.parent.mkdir(parents=True)
    lines = (
        {"timestamp": times.iso(AT + 1000 * n), "type": kind, "payload": payload}
        for n, (kind, payload) in enumerate(records)
    )
    path.write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))
    return f"/sessions/codex/{records[0][1]['id']}"


def test_failures_are_listed_with_their_fixes_and_lead_to_their_place(page, user, store):
    drift, denied = (
        "SchemaDriftError: the revision is behind",
        "fatal: permission denied for the glaze bucket",
    )
    path = codex_log(
        user,
        ("make test", 1, drift),
        ("make migrate", 0, ""),
        ("make test", 0, "ok"),
        ("./upload", 1, denied),
    )
    sync(store, user.env)
    page.goto(path)
    failures = page.get_by_label("Failures")
    page.keyboard.press("j")
    expect(page.locator(".turn .anchor").first).to_be_focused()
    failures.get_by_text("2 failures").click()
    expect(failures).to_contain_text("1 with a known fix")
    expect(failures.locator("li", has_text=drift)).to_contain_text("ran make migrate")
    for error in (drift, denied):  # after Back, the list is still open
        failures.get_by_role("link", name=error).click()
        expect(page.locator(":target .failure")).to_have_text(error)
        expect(page.locator(":target")).to_be_in_viewport()
        page.go_back()


def test_a_call_that_a_hold_refused_is_no_failure(client, store, archive):
    session = archive(
        (Said, "1", "user", "Push it", AT), (Did, "2", "Bash", "git push", (), AT), (Failed, "2", "")
    )
    assert "1 failure" in client.get(address(session)).text
    hold = Recall("rcl_0123456789ab", AT, "hold", "hook", "codex", session.id, session.project)
    recalls.add(store, hold._replace(action=step_id("act", "codex", "2")))
    shown = client.get(address(session)).text
    assert ("1 fail" in shown, "Refused by a hold" in shown) == (False, True)


def test_each_session_is_listed_once_although_agents_work_on_between_pages(page, archive):
    def work(number, at):
        archive((Said, f"{number}/{at}", "user", f"Task {number}", at), session=f"s{number}")

    def shown():
        links = page.locator(".rows a.title").evaluate_all("links => links.map(a => a.href)")
        return [int(each.rpartition("/s")[2]) for each in links]

    for number in range(125):
        work(number, AT + number // 50)  # ties that span pages
    page.goto("/sessions")
    pages = [shown()]
    for new, seen, unseen in ((200, 124, 3), (201, 60, 30), (202, 30, 1)):
        for number in (new, seen, unseen):
            work(number, AT + 1000 + new)
        press(page, "Next")
        pages.append(shown())
    assert [number for each in pages for number in each] == list(range(125))[::-1]
    expect(page.get_by_role("link", name="Next")).to_have_count(0)
    for earlier in (pages[2], pages[1]):
        press(page, "Previous")
        assert shown() == earlier
    press(page, "Previous")
    assert 202 in shown()
    assert page.goto("/sessions?page=2&after=1.x").status == 400


def test_nothing_of_a_long_step_is_left_out_unannounced(page, archive):
    paths = tuple(f"/code/acme/part{n}.py" for n in range(30))
    session = archive(
        (Said, "1", "user", "word " * 2000 + "finale", AT),
        (Did, "2", "apply_patch", "", paths, AT),
        (Failed, "2", ""),
        (Said, "3", "marker", "long " * 50 + "coda", AT),
    )
    page.goto(address(session))
    expect(page.locator(".actions")).to_contain_text(paths[-1])
    press(page, "Show all 10,006 characters")
    expect(page.locator(":target")).to_contain_text("finale")
    press(page, "Show all")
    expect(page.locator(".turn")).to_contain_text("coda")
