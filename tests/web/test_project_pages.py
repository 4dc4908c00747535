"""A project's story, the correction of its recaps and fixes, and the overview's account, in a real browser."""

import itertools
import re

import pytest
from playwright.sync_api import expect
from support.browser import browser, press, signed_in  # noqa: F401  # a fixture
from support.claude_log import ClaudeLog
from support.pages import hook, page  # noqa: F401  # a fixture

from backstory.agents.kit.events import Did, Failed, Said
from backstory.app.health.overview import overview
from backstory.archive import profiles
from backstory.archive.fixes import known
from backstory.memory.entries import Draft, remember
from backstory.model import DAY, Scope, Triggers
from backstory.store.listings import project_work
from backstory.text import times

GOAL = "Move the zeppelin ballast calculation into __init__.py of the hydrostatics module"
OUTCOME = "The ballast calculation now lives in the hydrostatics module, and the trim tables come from it."
LEFT = "Next: regenerate the gondola mooring charts."
ERROR = "SchemaDrift: revision <b>gondola</b> is behind"
PULL = "https://git.example.com/acme/shop/pull/7"


@pytest.fixture
def held(archive, shop):
    """Stores a session of the shop. A step is a turn's role and text, or a call's tool, text and any failure."""
    keys = map(str, itertools.count())

    def held(title, *steps, days_ago=1, **facts):
        start, events = times.now() - round(days_ago * DAY), []
        for at, (what, text, *failure) in enumerate([("user", title), *steps], start):
            key, form = next(keys), what if what in ("commit", "pull_request") else None
            is_turn = what in ("user", "assistant")
            events += [(Said, key, what, text, at) if is_turn else (Did, key, what, text, (), at, form)]
            events += [(Failed, key, output) for output in failure]
        return archive(*events, **{"cwd": str(shop), "branch": "main", "title": title, "at": start} | facts)

    return held


def fixed(error=ERROR, remedy="make migrate"):
    return [("Bash", "make test", error), ("Bash", remedy), ("Bash", "make test"), ("assistant", OUTCOME)]


def at_failure(store, shop, session):
    call = {"tool_name": "Bash", "tool_input": {"command": "make test"}, "error": ERROR}
    return hook(store, "PostToolUseFailure", shop, session, **call)[0]


def test_a_projects_page_tells_its_story(page, user, store, shop, held):  # noqa: F811
    tested = [("Bash", "make test")] * 2
    made = [("Bash", "git switch -c ballast"), ("commit", "3fa9c1e Move the ballast"), ("pull_request", PULL)]
    project = held(
        GOAL, *made, *tested, ("assistant", f"{OUTCOME}\n\nNext: weigh the keel."), days_ago=4
    ).project
    held("Review the pull request", ("pull_request", PULL), *fixed(), days_ago=3)
    held("Finish the ballast", *tested, ("assistant", f"{OUTCOME}\n\n{LEFT}"), branch="ballast", days_ago=2)
    held("Paint the hull", ("Bash", "make lint", "hull.py:3:1: undefined name varnish"))
    held("An old errand", ("assistant", f"{OUTCOME}\n\nNext: order the helium cylinders."), days_ago=40)
    remember(store, Draft("Never vent the *aft* cell", "boundary"), Scope(project))
    remember(store, Draft("The trim lives in src/trim.py", at=1), Scope(project))
    (shop / "src").mkdir()
    (shop / "src" / "trim.py").write_text("trim = 1\n")
    for command in ("add .", "commit -m Add", "mv src/trim.py src/balance.py", "commit -m Move"):
        user.git(shop, *command.split())

    press(page, "Projects")
    expect(page.locator(".rows > li")).to_contain_text(
        re.compile("shop.*Paint the hull.*5 sessions", re.DOTALL)
    )
    press(page, "shop")
    pieces = page.locator("#work .rows > li")
    titles = [piece.locator(".title").all_inner_texts() for piece in pieces.all()]
    assert titles == [
        ["Paint the hull"],
        ["Finish the ballast", "Review the pull request", GOAL],
        ["An old errand"],
    ]
    expect(pieces.nth(1)).to_contain_text(re.compile(f"ballast.*#7.*{OUTCOME}.*3fa9c1e Move the", re.DOTALL))
    expect(page.locator("#open li")).to_contain_text(["undefined name varnish", LEFT])
    expect(page.locator("main")).not_to_contain_text("weigh the keel")
    expect(pieces.nth(2)).to_contain_text("order the helium")
    expect(page.locator("#card")).to_contain_text("make test")
    expect(page.locator("#rules")).to_contain_text("Never vent the *aft* cell")
    expect(page.locator("#stale")).to_contain_text("src/trim.py has moved to src/balance.py")
    expect(page.locator("#fixes li")).to_have_text(f"{ERROR} Ran make migrate")

    pieces.get_by_role("link", name="ballast", exact=True).click()
    expect(page.locator(".told .title")).to_have_text(["Finish the ballast", GOAL])
    expect(page.locator("main")).to_contain_text(f"Goal {GOAL}")
    for path in (
        "/projects/prj_unknown",
        f"/projects/{project}/branch?name=%22",
        "/fixes/act_0",
        "/recaps/codex/0",
    ):
        assert page.goto(path).status == 404


def test_paging_shows_each_session_once_and_a_branch_that_goes_on_is_not_open(page, held):  # noqa: F811
    ending = ("assistant", f"{OUTCOME}\n\n{LEFT}")
    wanted = [held(f"Errand {n}", ending, branch="long", days_ago=n + 1) for n in range(30)]
    page.goto(f"/projects/{wanted[0].project}")
    expect(page.locator("#work")).to_contain_text("18 more sessions on this branch")
    seen = page.locator(".told .title").all_inner_texts()
    held("Begun meanwhile", days_ago=0)
    while page.locator("[rel=next]").count():
        press(page, "Next")
        seen += page.locator(".told .title").all_inner_texts()
        expect(page.locator("main")).not_to_contain_text(LEFT)
    assert seen == [session.title for session in wanted]


def test_known_fixes_are_those_that_agents_get_and_each_comes_once(store, held):
    names = ("keel", "rudder", "gondola", "keel")
    for days_ago, name in enumerate(names, 1):
        project = held(
            name, *fixed(f"{name}Drift: not built", f"make {name}{days_ago}"), days_ago=days_ago
        ).project
    held("Only a retry", *fixed("FlakyNet: socket hung up", "ls"))
    found, after = [], ()
    while (part := known.in_project(store, project, most=9, effort=1, after=after)).stopped_at:
        found, after = found + part.fixes, project_work.place_of(part.stopped_at)
    assert [fix.cures[0].words[1] for fix in found + part.fixes] == ["keel1", "rudder2", "gondola3"]


def test_a_recap_is_marked_rewritten_and_restored(page, user, store, shop, held):  # noqa: F811
    user.git(shop, "switch", "-c", "ballast")
    session = held(GOAL, ("assistant", f"{OUTCOME}\n\n{LEFT}"), branch="ballast")
    profiles.update(store)
    briefs = (hook(store, "SessionStart", shop, str(n))[0] for n in itertools.count())
    page.goto(story := f"/projects/{session.project}")
    assert OUTCOME in next(briefs)

    press(page, "Mark as wrong")
    assert page.url.endswith(story)
    expect(page.locator("main")).not_to_contain_text(re.compile(f"{OUTCOME}|{LEFT}"))
    assert "continues" not in next(briefs)

    press(page, "Rewrite")
    page.get_by_label("What is right").fill(too_long := "word " * 200)
    press(page, "Save correction")
    expect(page.get_by_role("alert")).to_contain_text("at most 500 characters")
    expect(page.get_by_label("What is right")).to_have_value(too_long)
    page.get_by_label("What is right").fill(words := "It was <i>reverted</i>: see *main*")
    press(page, "Save correction")
    page.goto(story)
    expect(page.locator(".told")).to_contain_text(words)
    assert [text in brief for brief in [next(briefs)] for text in (words, OUTCOME)] == [True, False]

    page.locator(".told .title").click()
    expect(page.locator(".recap")).to_contain_text(words)
    press(page, "Undo")
    expect(page.locator(".recap")).to_contain_text(OUTCOME)
    assert OUTCOME in next(briefs)


def test_a_fix_is_marked_restored_and_replaced_by_an_entry(page, store, shop, held):  # noqa: F811
    page.goto(f"/projects/{held(GOAL, *fixed()).project}/fixes")
    press(page, "Mark as wrong")
    expect(page.locator(".rows")).to_contain_text("Agents do not get this fix")
    assert at_failure(store, shop, "a") == ""
    press(page, "Undo")
    assert "make migrate" in at_failure(store, shop, "b")

    press(page, "Rewrite")
    page.get_by_label("What is right").fill("Run `make reset-db`, never a migration by hand")
    press(page, "Save as an entry instead")
    assert "/entries/" in page.url
    handed = at_failure(store, shop, "c")
    assert ("make reset-db" in handed, "make migrate" in handed) == (True, False)


def test_a_hub_tells_the_story_and_its_corrections_reach_a_device(browser, start_hub, tmp_path):  # noqa: F811
    hub = start_hub()
    laptop = hub.device(tmp_path / "laptop")
    ClaudeLog(laptop, "s", laptop.repository("shop"), gitBranch="ballast").talk(GOAL, OUTCOME)
    laptop.run("sync")
    with signed_in(browser, hub.user.run("hub", "link", hub.url).stdout.strip()) as on_hub:
        press(on_hub, "Projects")
        press(on_hub, "shop")
        expect(on_hub.locator("#work")).to_contain_text(OUTCOME)
        expect(on_hub.locator("#stale")).to_contain_text("Only a device with a checkout")
        press(on_hub, "Mark as wrong")
    assert any(laptop.run("sync") and laptop.json("recap", "s")["correction"] for _ in range(5))


def test_the_overview_says_what_was_handed_over_and_why(page, user, store, shop, held):  # noqa: F811
    user.git(shop, "switch", "-c", "ballast")
    project = held(GOAL, *fixed(), branch="ballast").project
    profiles.update(store)
    remember(store, Draft("Never vent", "boundary", triggers=Triggers(("vent",), (), True)), Scope(project))
    hook(store, "SessionStart", shop)
    hook(store, "UserPromptSubmit", shop, prompt="thanks")
    hook(store, "PreToolUse", shop, tool_name="Bash", tool_input={"command": "vent"})
    at_failure(store, shop, "another")
    page.reload()
    rows = {
        row.get_by_role("link").inner_text(): row.locator("td").all_inner_texts()[:4]
        for row in page.locator("#handed tbody tr").all()
    }
    assert rows == {
        "At the start": ["1", "1", "1", "–"],
        "At a tool call": ["1", "0", "0", "1"],
        "As a hold": ["1", "1", "–", "–"],
    }
    expect(page.locator("#silences li")).to_have_text([re.compile("1 time$")])
    page.locator("#silences a").click()
    expect(page.locator("main > .rows > li")).to_have_count(1)


def test_a_session_counts_on_each_day_on_which_it_was_active(store, archive):
    now = times.now()
    for days in ((20, 6, 4, 0), (1, 0)):
        turns = [(Said, f"{days} {day}", "user", "hello", now - day * DAY) for day in days]
        archive(*turns, at=now - days[0] * DAY)
    found = overview(store, None, 7)
    assert ([day.sessions for day in found.days], found.total.sessions) == ([1, 0, 1, 0, 0, 1, 2], 2)
