"""Writing and correcting entries, in a real browser."""
# ruff: noqa: F811  # fixtures are imported

import re

from playwright.sync_api import expect
from support.browser import browser, press, signed_in  # noqa: F401  # a fixture
from support.pages import double_click, hook, page, served_here  # noqa: F401  # a fixture
from support.talk import talk

from backstory.memory.entries import MAX_TEXT_CHARS, Draft, remember
from backstory.model import DAY, EVERYWHERE, LEARNT, Triggers
from backstory.store.archive import sessions, steps
from backstory.store.memory import entries
from backstory.text import times
from backstory.web.templating import address

TUESDAYS = "Deploy the billing service to staging only on Tuesday mornings"


def save(store, text, scope=EVERYWHERE, **fields):
    return remember(store, Draft(text, **fields), scope, keep_similar=True).entry


def active(store):
    return entries.listed(store, None, limit=99)


def test_a_pinned_entry_leads_the_brief_of_a_project_with_many(page, store, user, shop):
    here = talk(store, user, shop, "s1", "hello")
    old = save(store, "The ledger service owns all invoices", here, at=times.now() - 400 * DAY)
    for number in range(60):
        save(store, f"Never touch module {number} without a review by its owners", here, kind="boundary")
        save(store, f"Module {number} is built by a job of its own", here)
    page.goto(address(old))
    press(page, "Pin")
    page.goto("/try")
    assert re.search(r"ent_\w+", page.locator("#answer pre").inner_text())[0] == old.id


def test_a_long_turn_is_saved_whole_or_the_user_is_told(page, store, user):
    long, too_long = ("word " * count + "finale" for count in (1000, MAX_TEXT_CHARS // 5))
    talk(store, user, user.home, "s1", long, ("reply", too_long))
    first, second = steps.of_session(store, sessions.get(store, "claude-code", "s1").number)
    page.goto(f"/entries/new?source={first.id}")
    press(page, "Save entry")
    assert [each.text for each in active(store)] == [long]

    page.goto(f"/entries/new?source={second.id}")
    expect(page.get_by_role("alert")).to_contain_text("20,006 characters, and an entry holds at most 20,000")
    press(page, "Save entry")
    expect(page.get_by_role("alert")).to_contain_text("at most 20,000")
    expect(page.get_by_label("Text")).to_have_value(too_long)


def test_an_edit_that_resembles_another_entry_asks_first(page, store):
    other = save(store, TUESDAYS, cues=["ship it"], pinned=True, triggers=Triggers(("make deploy",)))
    edited = save(store, "Staging is quiet early in the week", cues=["release day"])
    before = active(store)
    page.goto(f"{address(edited)}/edit")
    for text, ways_on in ((TUESDAYS, ["Merge them"]), (f"{TUESDAYS}, please", ["Keep both", "Merge them"])):
        page.get_by_label("Text").fill(text)
        press(page, "Save entry")
        expect(page.get_by_role("alert")).to_contain_text(other.text)
        expect(page.locator("main button")).to_have_text(["Save entry", *ways_on])
        assert active(store) == before

    press(page, "Keep both")
    press(page, "Edit")
    page.get_by_label("Text").fill(f"{TUESDAYS}, please!")
    press(page, "Save entry")  # two that were kept are not asked about again
    assert len(active(store)) == 2

    press(page, "Edit")
    page.get_by_label("Text").fill(TUESDAYS)
    press(page, "Save entry")
    press(page, "Merge them")
    expect(page.get_by_role("status")).to_contain_text("Merged")
    assert active(store) == [other._replace(cues=("ship it", "release day"))]


def test_the_duplicate_warning_survives_back_and_reload_and_replacing_keeps_the_cues(page, store):
    old = save(store, TUESDAYS, cues=["ship it"])
    page.goto("/entries/new")
    page.get_by_label("Text").fill(f"{TUESDAYS}, please")
    page.get_by_label("Cues").fill("release day")
    page.get_by_label("Pin it").check()
    press(page, "Save entry")
    press(page, TUESDAYS)
    for again in (page.go_back, page.reload):
        again()
        expect(page.get_by_label("Text")).to_have_value(f"{TUESDAYS}, please")
    press(page, "Save entry")
    press(page, "Replace the old one")
    expect(page.locator(".cues li")).to_have_text(["ship it", "release day"])
    assert [(each.supersedes, each.pinned) for each in active(store)] == [(old.id, True)]


def test_an_edit_of_a_version_that_was_replaced_meanwhile_is_not_lost(page, store):
    old = save(store, "Deploy on Fridays")
    page.goto(f"{address(old)}/edit")
    save(store, "Deploy on Mondays", supersedes=old.id)
    page.get_by_label("Text").fill("Never deploy")
    press(page, "Save entry")
    expect(page.get_by_role("alert")).to_contain_text("changed meanwhile")
    press(page, "Save entry")
    assert [each.text for each in entries.versions(store, old.id)][1:] == [
        "Deploy on Mondays",
        "Never deploy",
    ]


def test_text_is_shown_as_typed_and_spacing_can_be_edited(page, store):
    first, rest = "Keep `__init__.py` empty, and *.pyc out", "    # not a heading\n* __all__ <b>too</b>"
    page.goto(f"{address(save(store, ' '.join([first, *rest.split()])))}/edit")
    page.get_by_label("Text").fill(f"{first}\n{rest}")
    press(page, "Save entry")
    assert [page.locator(each).inner_text() for each in ("h1", ".typed")] == [first, rest]
    press(page, "Entries")
    assert page.locator(".rows .title").inner_text() == first


def test_triggers_are_edited_listed_and_tried_and_a_stale_entry_says_why(page, store, user, shop):
    (shop / "db").mkdir()
    (shop / "db" / "schema.sql").write_text("-- tables\n")
    user.git(shop, "add", ".")
    user.git(shop, "commit", "-m", "Add the schema")
    here = talk(store, user, shop, "s1", "hello")
    rule = save(store, "Generate db/schema.sql, never edit it", here, at=times.now() - DAY)
    save(store, "Another entry", here)
    user.git(shop, "mv", "db/schema.sql", "db/tables.sql")
    user.git(shop, "commit", "-m", "Rename the schema")

    page.goto(f"{address(rule)}/edit")
    page.get_by_label("Hold: refuse").check()
    press(page, "Save entry")
    expect(page.get_by_role("alert")).to_have_text("A hold needs a command or a path to hold.")
    page.get_by_label("At these commands").fill("psql *")
    page.get_by_label("At these paths").fill("db/*.sql")
    press(page, "Save entry")
    expect(page.locator(".callout")).to_contain_text("db/schema.sql has moved to db/tables.sql")
    for only in ("triggers", "stale"):
        page.goto(f"/entries?only={only}")
        expect(page.locator(".rows > li")).to_have_text(
            [re.compile(r"Stale: db/schema.sql has moved.*Hold at psql \* db/\*.sql", re.DOTALL)]
        )

    press(page, "Try a prompt")
    for what, typed, expected in (
        ("Command", "cd db && psql -f x", r"would be held.*Its trigger “psql \*” matched"),
        ("Command", "ls", "would stay quiet.*did not bring their entry.*Generate db/schema.sql"),
        ("Path", "db/new.sql", r"would be held.*Its trigger “db/\*.sql” matched"),
        ("Path", "../elsewhere", "not a path within the repository"),
    ):
        page.get_by_role("radio", name=what).check()
        page.get_by_role("textbox", name=what).fill(typed)
        expect(page.locator("#answer")).to_contain_text(re.compile(expected, re.DOTALL))
    assert user.json("recalls", "--all", "--global")["recalls"] == []


def test_a_learnt_entry_is_confirmed_and_a_double_click_on_pin_does_not_unpin(page, store):
    save(store, "Another entry")
    save(store, TUESDAYS, cues=["ship it"], author=LEARNT)
    page.goto("/entries?only=learnt")
    expect(page.locator(".rows .title")).to_have_text([TUESDAYS])
    press(page, TUESDAYS)
    press(page, "Confirm")
    double_click(page, "Pin")
    page.reload()
    confirmed = active(store)[0]
    assert (confirmed.text, confirmed.author, confirmed.cues, confirmed.pinned) == (
        TUESDAYS,
        "user",
        ("ship it",),
        True,
    )
